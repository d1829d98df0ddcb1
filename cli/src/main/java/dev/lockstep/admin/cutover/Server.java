package dev.lockstep.admin.cutover;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.objects.Migration;
import dev.lockstep.admin.objects.ServerObjects;
import dev.lockstep.admin.objects.StoredObject;
import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.mysql.BinlogStatus;
import dev.lockstep.common.mysql.Deadlocks;
import dev.lockstep.common.mysql.Endpoint;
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
 * An admin's session on one side of a cut-over. It holds a named lock and works beside a sink's
 * DDL, so whatever locks a table or a stored object is repeated after a {@linkplain Deadlocks
 * deadlock}.
 */
record Server(Connection connection, String address) implements AutoCloseable {

  /**
   * Waits for the end of an earlier session, whose last statement could otherwise take effect after
   * this one's.
   */
  private static Server open(Endpoint admin, String lock) throws SQLException {
    Server server = new Server(Migration.connect(admin), admin.address());
    if (!"1".equals(Queries.string(server.connection, "SELECT GET_LOCK(?, 30)", lock))) {
      server.close();
      throw Failure.error(
          "A session of an earlier cut-over is still open on %s. KILL the one that SELECT"
              + " IS_USED_LOCK('%s') names, and run the command again.",
          admin.address(), lock);
    }
    return server;
  }

  static Server old(Migration migration) throws SQLException {
    return open(migration.sourceAdmin(), migration.sink().identity().privateName("old"));
  }

  static Server next(Migration migration) throws SQLException {
    return open(migration.targetAdmin(), migration.sink().identity().privateName("new"));
  }

  ServerObjects objects() {
    return new ServerObjects(connection);
  }

  List<StoredObject> objectsIn(String database) throws SQLException {
    return Deadlocks.retryQuery(() -> objects().read(database));
  }

  void create(StoredObject object) throws SQLException {
    Deadlocks.retry(() -> objects().create(object));
  }

  void drop(StoredObject object) throws SQLException {
    Deadlocks.retry(() -> objects().drop(object));
  }

  void setEnabled(StoredObject event, boolean enabled) throws SQLException {
    Deadlocks.retry(() -> objects().setEnabled(event, enabled));
  }

  void execute(String statement) throws SQLException {
    Deadlocks.retry(() -> Queries.execute(connection, statement));
  }

  String value(String expression) throws SQLException {
    return String.valueOf(Queries.string(connection, "SELECT " + expression));
  }

  boolean is(String condition) throws SQLException {
    return value(condition).equals("1");
  }

  long millis() throws SQLException {
    return Long.parseLong(value("FLOOR(UNIX_TIMESTAMP(NOW(3)) * 1000)"));
  }

  /** All that the server has committed, in the form that {@code start.position} takes. */
  String position() throws SQLException {
    return !is("@@log_bin")
        ? ""
        : (is("@@gtid_mode = 'ON'")
                ? BinlogStatus.executed(connection)
                : BinlogStatus.end(connection))
            .toString();
  }

  /** The next id of each table that has a counter. */
  Map<TableId, BigInteger> counters(List<String> databases) throws SQLException {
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
  void lock(Stream<TableId> tables, String mode) throws SQLException {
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

  record Session(long id, String account) {
    @Override
    public String toString() {
      return "connection " + id + " (" + account + ")";
    }
  }

  /** The sessions that wait for a table's lock. */
  List<Session> blockedSessions() throws SQLException {
    return Queries.list(
        connection,
        "SELECT id, CONCAT(user, '@', host) FROM information_schema.processlist WHERE state LIKE"
            + " 'Waiting for table % lock'",
        row -> new Session(row.getLong(1), row.getString(2)));
  }
}
