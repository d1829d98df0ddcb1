package dev.lockstep.sink.mysql;

import dev.lockstep.common.mysql.Queries;
import java.sql.SQLException;
import java.time.Duration;

/**
 * The task that has fenced this one. A higher epoch does not prove which of the two is stale, so
 * the successor counts as live for as long as its sessions are active.
 */
final class Successor {
  private static final Duration IDLE = Duration.ofSeconds(10);

  private Successor() {}

  /**
   * Returns once the successor has been gone or idle for a while. A live task commits a heartbeat
   * every few seconds, so a stale one waits here until Connect stops it.
   */
  static void awaitGone(TargetConnections connections) throws SQLException, InterruptedException {
    long lastSeen = System.nanoTime();
    while (System.nanoTime() - lastSeen < IDLE.toNanos()) {
      Thread.sleep(500);
      connections.alive();
      if (isWorking(connections)) {
        lastSeen = System.nanoTime();
      }
    }
  }

  /**
   * A session that the account cannot see counts as working: the account could not kill it either.
   */
  private static boolean isWorking(TargetConnections connections) throws SQLException {
    for (String lock : connections.sessionLocks()) {
      String holder = Queries.string(connections.connection(), "SELECT IS_USED_LOCK(?)", lock);
      if (holder != null
          && Queries.string(
                  connections.connection(),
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
