package dev.lockstep.common.mysql;

import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;

/** The pauses between retries. For one thread. */
public final class Backoff {
  private static final long FIRST_MILLIS = 100;
  private static final long LONGEST_MILLIS = 5_000;

  private final Duration giveUpAfter;
  private boolean failing;
  private long failingSince;
  private long nextMillis;

  /** A negative limit is none. */
  public Backoff(Duration giveUpAfter) {
    this.giveUpAfter = giveUpAfter;
  }

  /** Sleeps after a failure. False, at once, when failures have lasted past the limit. */
  public boolean pause() throws InterruptedException {
    if (!failing) {
      failing = true;
      failingSince = System.nanoTime();
      nextMillis = FIRST_MILLIS;
    }
    if (!giveUpAfter.isNegative()
        && Duration.ofNanos(System.nanoTime() - failingSince).compareTo(giveUpAfter) >= 0) {
      return false;
    }
    // With jitter, the tasks that lost one server do not all come back at the same moment.
    Thread.sleep(ThreadLocalRandom.current().nextLong(nextMillis / 2, nextMillis + 1));
    nextMillis = Math.min(2 * nextMillis, LONGEST_MILLIS);
    return true;
  }

  /** Call after a success. */
  public void reset() {
    failing = false;
  }
}
