package dev.lockstep.common.mysql;

import java.sql.Connection;
import java.sql.SQLException;

/**
 * Repeats work that the server has chosen as a deadlock's victim.
 *
 * <p>No order of locks rules that out. {@code SHOW CREATE VIEW} locks a view before its tables, and
 * {@code ALTER TABLE} locks them the other way round. MySQL resolves that unnoticed, unless the
 * victim's session holds a named lock.
 */
public final class Deadlocks {
  private static final int DEADLOCK = 1213;

  /**
   * The tries need no pause between them, because each one waits for the locks of the session that
   * won the deadlock.
   */
  private static final int MAX_TRIES = 20;

  private Deadlocks() {}

  @FunctionalInterface
  public interface Query<T> {
    T get() throws SQLException;
  }

  @FunctionalInterface
  public interface Work {
    void run() throws SQLException;
  }

  /** Retries a query that runs outside a transaction. The query must be safe to run twice. */
  public static <T> T retryQuery(Query<T> query) throws SQLException {
    for (int tries = 1; ; tries++) {
      try {
        return query.get();
      } catch (SQLException e) {
        if (e.getErrorCode() != DEADLOCK || tries == MAX_TRIES) {
          throw e;
        }
      }
    }
  }

  /** As {@link #retryQuery}, without a result. */
  public static void retry(Work work) throws SQLException {
    retryQuery(
        () -> {
          work.run();
          return true;
        });
  }

  /** Runs the work as one transaction. A deadlock rolls all of it back, so all is repeated. */
  public static void retryTransaction(Connection connection, Work work) throws SQLException {
    retry(
        () -> {
          Queries.execute(connection, "START TRANSACTION");
          work.run();
          Queries.execute(connection, "COMMIT");
        });
  }
}
