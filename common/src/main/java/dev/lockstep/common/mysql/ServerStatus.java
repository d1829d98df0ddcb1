package dev.lockstep.common.mysql;

import java.sql.Connection;
import java.sql.SQLException;

/** A server's global status counters, which any account may read. */
public final class ServerStatus {
  private ServerStatus() {}

  public static long threadsRunning(Connection connection) throws SQLException {
    return counter(connection, "Threads_running");
  }

  /** How many pages InnoDB has had to wait for. */
  public static long pageReads(Connection connection) throws SQLException {
    return counter(connection, "Innodb_buffer_pool_reads");
  }

  private static long counter(Connection connection, String name) throws SQLException {
    return Queries.list(connection, "SHOW GLOBAL STATUS LIKE '" + name + "'", row -> row.getLong(2))
        .get(0);
  }
}
