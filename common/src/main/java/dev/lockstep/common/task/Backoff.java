package dev.lockstep.common.task;

import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.concurrent.ThreadLocalRandom;

/**
 * The growing pauses between attempts at one thing. A caller with other work asks {@link #isDue};
 * one without calls {@link #sleep}. It belongs to one thread.
 */
public final class Backoff {
  private final long firstMillis;
  private final long longestMillis;
  private final double growth;
  private final InstantSource clock;
  private long pauseMillis;
  private Instant dueAt = Instant.EPOCH;

  /** Each pause is {@code growth} times as long as the one before, up to {@code longest}. */
  public Backoff(Duration first, Duration longest, double growth, InstantSource clock) {
    this.firstMillis = first.toMillis();
    this.longestMillis = longest.toMillis();
    this.growth = growth;
    this.clock = clock;
    this.pauseMillis = firstMillis;
  }

  /** The pauses between attempts to reach a server. */
  public static Backoff forServer() {
    return new Backoff(Duration.ofMillis(100), Duration.ofSeconds(5), 2, InstantSource.system());
  }

  /** Begins the next pause. */
  public void attempted() {
    dueAt = clock.instant().plusMillis(takePause());
  }

  /** When the current pause ends; the epoch if none has begun since the last reset. */
  public Instant dueAt() {
    return dueAt;
  }

  public boolean isDue() {
    return !clock.instant().isBefore(dueAt);
  }

  /**
   * Sleeps for between half and all of the next pause, so that the tasks which lost one server do
   * not all come back at the same moment.
   */
  public void sleep() throws InterruptedException {
    long millis = takePause();
    Thread.sleep(ThreadLocalRandom.current().nextLong(millis / 2, millis + 1));
  }

  /** Makes an attempt due at once, and the pause after it the shortest. */
  public void reset() {
    pauseMillis = firstMillis;
    dueAt = Instant.EPOCH;
  }

  private long takePause() {
    long millis = pauseMillis;
    pauseMillis = Math.min(longestMillis, (long) (millis * growth));
    return millis;
  }
}
