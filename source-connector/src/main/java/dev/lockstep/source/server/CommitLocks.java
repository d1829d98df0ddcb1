package dev.lockstep.source.server;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.mysql.Grants;
import dev.lockstep.common.mysql.Problem;
import dev.lockstep.common.mysql.Queries;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/**
 * Waits for the commits in flight, where there are no GTIDs to say what has committed. Every
 * transaction, including one that a replica applies, holds the COMMIT metadata lock from before it
 * is written to the binlog until the engine has made it visible.
 */
final class CommitLocks {
  private static final Duration DRAIN_TIMEOUT = Duration.ofSeconds(60);
  private static final long LONGEST_PAUSE_MICROS = 20_000;
  private static final int TABLE_ACCESS_DENIED = 1142;
  private static final String OWN_LOCK = "own";

  /**
   * The query also selects its own lock on metadata_locks. If that row is missing, the server is
   * not recording locks.
   */
  static final String HOLDERS =
      """
      SELECT IF(OBJECT_TYPE = 'COMMIT',
        CONCAT_WS(' ', OWNER_THREAD_ID, OWNER_EVENT_ID, OBJECT_INSTANCE_BEGIN), 'own')
      FROM performance_schema.metadata_locks
      WHERE LOCK_STATUS = 'GRANTED'
        AND (OBJECT_TYPE = 'COMMIT' AND LOCK_TYPE = 'INTENTION_EXCLUSIVE'
          OR OBJECT_SCHEMA = 'performance_schema' AND OBJECT_NAME = 'metadata_locks')
      """;

  private static final String WHY =
      "With a file position, a copy needs performance_schema.metadata_locks to see which commits"
          + " are in flight. ";

  static final Problem NOT_RECORDED =
      new Problem(
          Endpoint.HOSTNAME,
          WHY + "Start the server with performance_schema=ON, and run:",
          "UPDATE performance_schema.setup_instruments SET ENABLED = 'YES' WHERE NAME ="
              + " 'wait/lock/metadata/sql/mdl';",
          "UPDATE performance_schema.setup_consumers SET ENABLED = 'YES' WHERE NAME ="
              + " 'global_instrumentation';");

  private CommitLocks() {}

  static Problem denied(Grants grants) {
    return new Problem(
        Endpoint.USER,
        WHY + "Run:",
        "GRANT SELECT ON performance_schema.metadata_locks TO %s;".formatted(grants.account()));
  }

  static void drain(Connection connection) throws SQLException, InterruptedException {
    long start = System.nanoTime();
    Set<String> waiting = holders(connection);
    for (long pause = 0;
        !waiting.isEmpty();
        pause = Math.min(2 * pause + 100, LONGEST_PAUSE_MICROS)) {
      if (System.nanoTime() - start > DRAIN_TIMEOUT.toNanos()) {
        throw new SQLTimeoutException(
            "A commit on the source has not finished in " + DRAIN_TIMEOUT.toSeconds() + " s");
      }
      // A query takes about as long as a commit, so the first few go without a pause.
      TimeUnit.MILLISECONDS.sleep(pause / 1000);
      waiting.retainAll(holders(connection));
    }
  }

  /**
   * @throws Refusal if the server does not show its locks
   */
  static Set<String> holders(Connection connection) throws SQLException {
    Set<String> holders;
    try {
      holders = new HashSet<>(Queries.list(connection, HOLDERS, row -> row.getString(1)));
    } catch (SQLException e) {
      if (e.getErrorCode() != TABLE_ACCESS_DENIED) {
        throw e;
      }
      throw new Refusal(denied(Grants.of(connection)).message(), e);
    }
    return withoutOwn(holders);
  }

  /**
   * @throws Refusal if this result of {@link #HOLDERS} shows that the server records no locks
   */
  static Set<String> withoutOwn(Set<String> holders) {
    if (!holders.remove(OWN_LOCK)) {
      throw new Refusal(NOT_RECORDED.message());
    }
    return holders;
  }
}
