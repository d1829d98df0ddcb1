package dev.lockstep.sink.mysql.ddl;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.mysql.Queries;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.Map;

/** Session variables that are set for one statement and put back after it. */
public final class SessionVariables implements AutoCloseable {
  private static final int UNKNOWN_VARIABLE = 1193;
  private static final int PRIVILEGE_NEEDED = 1227;

  private final Connection connection;
  private final Map<String, Object> previous = new LinkedHashMap<>();

  public SessionVariables(Connection connection) {
    this.connection = connection;
  }

  /**
   * Skips a variable that this server lacks or that has the value already, since setting some takes
   * a privilege. A switch is given as 0 or 1.
   */
  public void set(String variable, Object value) throws SQLException {
    try {
      String current = Queries.string(connection, "SELECT @@SESSION." + variable);
      if (current != null && !current.equals(value.toString())) {
        assign(variable, value);
        previous.putIfAbsent(
            variable, value instanceof Integer ? Integer.valueOf(current) : current);
      }
    } catch (SQLException e) {
      if (e.getErrorCode() == PRIVILEGE_NEEDED) {
        throw new Refusal(
            ("The target's %1$s keeps a table from being created as it is on the source. Run SET"
                    + " PERSIST %1$s = %2$s on the target, or grant the connector's user"
                    + " SESSION_VARIABLES_ADMIN, then restart the task.")
                .formatted(variable, value),
            e);
      }
      if (e.getErrorCode() != UNKNOWN_VARIABLE) {
        throw e;
      }
    }
  }

  private void assign(String variable, Object value) throws SQLException {
    Queries.execute(connection, "SET SESSION " + variable + " = ?", value);
  }

  @Override
  public void close() throws SQLException {
    for (Map.Entry<String, Object> variable : previous.entrySet()) {
      assign(variable.getKey(), variable.getValue());
    }
  }
}
