package dev.lockstep.testbed;

import java.time.Duration;
import java.util.concurrent.Callable;
import org.awaitility.Awaitility;

/**
 * One wait for a condition. Tests share their cores with the servers that they wait for, so a
 * costly condition is asked less often than a cheap one.
 */
final class Polling {
  private static final long SHORTEST_PAUSE_NANOS = Duration.ofMillis(100).toNanos();
  private static final long LONGEST_PAUSE_NANOS = Duration.ofMillis(500).toNanos();
  private static final int PAUSE_PER_COST = 4;

  private final Callable<Boolean> condition;
  private long costNanos;

  private Polling(Callable<Boolean> condition) {
    this.condition = condition;
  }

  /** Throws Awaitility's timeout if the condition does not come to hold. */
  static void until(Callable<Boolean> condition, Duration patience) {
    Polling polling = new Polling(condition);
    Awaitility.await()
        .pollInSameThread()
        .dontCatchUncaughtExceptions()
        .pollDelay(Duration.ZERO)
        .pollInterval((count, previous) -> polling.pause())
        .atMost(patience)
        .until(polling::ask);
  }

  private boolean ask() throws Exception {
    long began = System.nanoTime();
    boolean holds = condition.call();
    costNanos = System.nanoTime() - began;
    return holds;
  }

  private Duration pause() {
    long wanted = Math.max(SHORTEST_PAUSE_NANOS, PAUSE_PER_COST * costNanos);
    return Duration.ofNanos(Math.min(LONGEST_PAUSE_NANOS, wanted));
  }
}
