package dev.lockstep.sink.mysql;

import dev.lockstep.common.mysql.Queries;
import java.sql.SQLException;
import java.time.Duration;

/** The task that has fenced this one. Only it shows, by working, which of the two is stale. */
public final class Successor {
  private static final Duration IDLE = Duration.ofSeconds(10);

  private Successor() {}

  /**
   * Returns once the successor has been gone or idle for a while. A live task commits a heartbeat
   * every few seconds, so a stale one waits here until Connect stops it.
   */
  public static void awaitGone(TargetConnections target) throws SQLException, InterruptedException {
    long lastSeen = System.nanoTime();
    while (System.nanoTime() - lastSeen < IDLE.toNanos()) {
      Thread.sleep(500);
      target.alive();
      if (isWorking(target)) {
        lastSeen = System.nanoTime();
      }
    }
  }

  /** A session that the account cannot see counts as working: it could not be ended either. */
  private static boolean isWorking(TargetConnections target) throws SQLException {
    for (String lock : target.sessionLocks()) {
      String holder = Queries.string(target.connection(), "SELECT IS_USED_LOCK(?)", lock);
      if (holder != null
          && Queries.string(
                  target.connection(),
                  "SELECT 1 FROM information_schema.processlist WHERE id = ? AND command = 'Sleep'"
                      + " AND time > 0",
                  holder)
              == null) {
        return true;
      }
    }
    return false;
  }
}
