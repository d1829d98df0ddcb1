package dev.lockstep.sink.mysql.ddl;

import com.mysql.cj.exceptions.MysqlErrorNumbers;
import dev.lockstep.common.Refusal;
import dev.lockstep.common.mysql.Queries;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.Collectors;

/** Sets a session's variables for a statement. Closing it puts back those that were overridden. */
final class SessionVariables implements AutoCloseable {
  private final Connection connection;
  private final Map<String, Object> previous = new LinkedHashMap<>();

  SessionVariables(Connection connection) {
    this.connection = connection;
  }

  /**
   * Returns false if the account may not set the variable. Skips one that this server lacks or that
   * has the value already, since setting some takes a privilege. A switch is given as 0 or 1.
   */
  boolean tryOverride(String variable, Object value) throws SQLException {
    try {
      String current = Queries.string(connection, "SELECT @@SESSION." + variable);
      if (current != null && !current.equals(value.toString())) {
        assign(Map.of(variable, value));
        previous.putIfAbsent(
            variable, value instanceof Integer ? Integer.valueOf(current) : current);
      }
      return true;
    } catch (SQLException e) {
      return switch (e.getErrorCode()) {
        case MysqlErrorNumbers.ER_UNKNOWN_SYSTEM_VARIABLE -> true;
        case MysqlErrorNumbers.ER_SPECIFIC_ACCESS_DENIED_ERROR -> false;
        default -> throw e;
      };
    }
  }

  void override(String variable, Object value) throws SQLException {
    if (!tryOverride(variable, value)) {
      throw new Refusal(
          "The target's %1$s keeps a table from being created as it is on the source. Run SET PERSIST %1$s = %2$s on the target, or grant the connector's user SESSION_VARIABLES_ADMIN, then restart the task. %3$s"
              .formatted(variable, value, Refusal.IF_MANAGED));
    }
  }

  /** Sets the variables for good, in one statement and in the map's order. */
  void assign(Map<String, Object> values) throws SQLException {
    Queries.execute(
        connection,
        values.keySet().stream()
            .map(name -> "@@SESSION." + name + " = ?")
            .collect(Collectors.joining(", ", "SET ", "")),
        values.values().toArray());
  }

  @Override
  public void close() throws SQLException {
    if (!previous.isEmpty()) {
      assign(previous);
    }
  }
}
