package dev.lockstep.sink.mysql.write;

import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.table.TableId;
import java.sql.Connection;
import java.sql.SQLException;

/**
 * Makes a session's next statement use another instance of a table than its last did.
 *
 * <p>MySQL caches the instances that it opens, and STR_TO_DATE in a generated column keeps the
 * sql_mode of the session that opened its instance. An open HANDLER keeps one out of the cache.
 * Once none is left there, the server opens a new one, in the session's present mode. Unlike FLUSH
 * TABLES, this needs no further privilege and commits nothing.
 */
final class HeldInstances implements AutoCloseable {
  private final Connection connection;
  private final TableId table;
  private int held;

  HeldInstances(Connection connection, TableId table) {
    this.connection = connection;
    this.table = table;
  }

  void holdNext() throws SQLException {
    Queries.execute(connection, "HANDLER " + table + " OPEN AS lockstep_held" + held);
    held++;
  }

  @Override
  public void close() throws SQLException {
    while (held > 0 && !connection.isClosed()) {
      held--;
      Queries.execute(connection, "HANDLER lockstep_held" + held + " CLOSE");
    }
  }
}
