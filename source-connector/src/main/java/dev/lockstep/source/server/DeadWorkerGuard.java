package dev.lockstep.source.server;

import dev.lockstep.common.mysql.Queries;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.UUID;

/**
 * Has the server itself take a table's metadata lock from a worker that has fallen silent. A worker
 * whose machine or network fails closes no connection and can kill no session, so every state in
 * which a session holds such a lock needs its own limit:
 *
 * <ul>
 *   <li>While it sends a result, {@link #LIMIT_WRITES} applies. No read waits for Kafka.
 *   <li>While it is idle in a snapshot, {@link #LIMIT_IDLING} applies.
 *   <li>While it runs a statement that sends little or nothing, the statement's {@link #condition}
 *       checks that another session still holds a named lock. That session's idling is limited.
 * </ul>
 *
 * <p>A live worker that is silent for as long only has to read the chunk again.
 */
public final class DeadWorkerGuard {
  private static final int SILENCE_SECONDS = 3;
  private static final int WRONG_LOCK_NAME = 3057;

  static final String LIMIT_WRITES = "SET SESSION net_write_timeout = " + SILENCE_SECONDS;
  static final String LIMIT_IDLING = "SET SESSION wait_timeout = " + SILENCE_SECONDS;
  static final String ALLOW_IDLING = "SET SESSION wait_timeout = 28800";

  private final String lock = "'lockstep-alive-" + UUID.randomUUID() + "'";

  /**
   * SQL that is true for every row, or else fails the statement. It asks for the lock at one row in
   * sixteen, or at each if a row may take seconds to hash, and only once the statement has run for
   * a while, so that short reads need no {@link #showLife}. The last term fails on its empty lock
   * name. {@code LEFT('', RAND())} is that name, and keeps the server from evaluating a term only
   * once.
   */
  public String condition(boolean slowRows) {
    return ("(%sSYSDATE(3) < NOW(3) + INTERVAL %d SECOND"
            + " OR IS_USED_LOCK(CONCAT(%s, LEFT('', RAND()))) IS NOT NULL"
            + " OR IS_USED_LOCK(LEFT('', RAND())) IS NULL)")
        .formatted(slowRows ? "" : "RAND() > 0.0625 OR ", SILENCE_SECONDS, lock);
  }

  /** Whether the {@link #condition} has ended the statement. */
  public static boolean ended(SQLException failure) {
    return failure.getErrorCode() == WRONG_LOCK_NAME;
  }

  /** Lets long statements run on. It must be repeated at least every second until {@link #rest}. */
  public void showLife(ConnectionPool.Lease control) throws SQLException, IOException {
    Connection connection = control.connection();
    control.pin(true);
    Queries.execute(
        connection,
        LIMIT_IDLING + ", @alive = IS_USED_LOCK(%1$s) OR GET_LOCK(%1$s, 0)".formatted(lock));
  }

  /** Gives the session back to the pool as an ordinary one. */
  public void rest(ConnectionPool.Lease control) throws SQLException, IOException {
    Queries.execute(control.connection(), ALLOW_IDLING + ", @alive = RELEASE_LOCK(" + lock + ")");
    control.pin(false);
  }
}
