package dev.lockstep.admin.objects;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.accounts.SuspendedPrivileges;
import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.mysql.BinlogStatus;
import dev.lockstep.common.mysql.Deadlocks;
import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.mysql.Failures;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.mysql.Sessions;
import dev.lockstep.common.table.NameCase;
import dev.lockstep.common.table.TableId;
import java.math.BigInteger;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * An admin's session on the source's or the target's server. It works beside a sink's DDL and may
 * hold a named lock, so whatever locks a table is repeated after a {@linkplain Deadlocks deadlock}.
 *
 * @param databases the databases that the sink takes, by this server's names
 */
public record AdminSession(Connection connection, Endpoint endpoint, List<String> databases)
    implements AutoCloseable {
  public static AdminSession open(Endpoint admin, List<String> databases) {
    try {
      Connection connection = admin.connect();
      new SuspendedPrivileges(connection).activate();
      return new AdminSession(connection, admin, databases);
    } catch (SQLException e) {
      throw Failure.error(
          "Cannot log in to %s as admin '%s': %s.%s",
          admin.address(),
          admin.user(),
          Failures.describe(e),
          Failures.isTransient(e)
              ? ""
              : " Check LOCKSTEP_SOURCE_ADMIN_USER, LOCKSTEP_TARGET_ADMIN_USER and their"
                  + " passwords.");
    }
  }

  /**
   * Takes a cut-over's named lock, and so waits for the end of an earlier session, whose last
   * statement could otherwise take effect after this one's. Closes this session if it cannot.
   */
  public AdminSession holding(String lock) throws SQLException {
    if (!"1".equals(Queries.string(connection, "SELECT GET_LOCK(?, 30)", lock))) {
      close();
      throw Failure.error(
          "A session of an earlier cut-over is still open on %s. KILL the one that SELECT"
              + " IS_USED_LOCK('%s') names, and run the command again.",
          address(), lock);
    }
    return this;
  }

  /** Opens a second session of the same account. */
  public AdminSession another() {
    return open(endpoint, databases);
  }

  public long id() throws SQLException {
    return Long.parseLong(value("CONNECTION_ID()"));
  }

  public String address() {
    return endpoint.address();
  }

  public ServerObjects objects() {
    return new ServerObjects(connection);
  }

  public void execute(String statement) throws SQLException {
    Deadlocks.retry(() -> Queries.execute(connection, statement));
  }

  public String value(String expression) throws SQLException {
    return String.valueOf(Queries.string(connection, "SELECT " + expression));
  }

  public boolean is(String condition) throws SQLException {
    return value(condition).equals("1");
  }

  /**
   * Whether SET PERSIST is sure to outlast a restart. Under {@code --no-defaults} it does not, and
   * the only sign of that is that no variable has come from a file.
   */
  public boolean loadsPersistedSettings() throws SQLException {
    return is(
        "@@persisted_globals_load AND EXISTS (SELECT 1 FROM performance_schema.variables_info WHERE"
            + " VARIABLE_SOURCE NOT IN ('COMPILED', 'COMMAND_LINE', 'DYNAMIC'))");
  }

  public long millis() throws SQLException {
    return Long.parseLong(value("FLOOR(UNIX_TIMESTAMP(NOW(3)) * 1000)"));
  }

  /** All that the server has committed, in the form that {@code start.position} takes. */
  public String position() throws SQLException {
    return !is("@@log_bin")
        ? ""
        : (is("@@gtid_mode = 'ON'")
                ? BinlogStatus.executed(connection)
                : BinlogStatus.end(connection))
            .toString();
  }

  /** The next id of each table that has a counter. */
  public Map<TableId, BigInteger> counters() throws SQLException {
    execute("SET SESSION information_schema_stats_expiry = 0");
    NameCase names = new Catalog(connection).nameCase();
    Map<TableId, BigInteger> counters = new HashMap<>();
    for (String database : databases) {
      Queries.list(
              connection,
              "SELECT TABLE_NAME, AUTO_INCREMENT FROM information_schema.TABLES WHERE TABLE_SCHEMA"
                  + " = ? AND AUTO_INCREMENT IS NOT NULL",
              row ->
                  Map.entry(
                      names.fold(new TableId(database, row.getString(1))),
                      new BigInteger(row.getString(2))),
              database)
          .forEach(counter -> counters.put(counter.getKey(), counter.getValue()));
    }
    return counters;
  }

  /** The locks last until {@code UNLOCK TABLES}, or the session's end. */
  public void lock(Stream<TableId> tables, String mode) throws SQLException {
    String list =
        tables.distinct().map(table -> table + " " + mode).collect(Collectors.joining(", "));
    if (!list.isEmpty()) {
      execute("LOCK TABLES " + list);
    }
  }

  @Override
  public void close() {
    Sessions.cut(connection);
  }
}
