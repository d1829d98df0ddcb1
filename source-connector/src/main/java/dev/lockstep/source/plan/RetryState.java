package dev.lockstep.source.plan;

import dev.lockstep.common.task.Backoff;
import java.time.Duration;
import java.time.InstantSource;

/** What a scan's failed and discarded reads mean for its next one: when it comes, and its mode. */
public final class RetryState {
  private static final int MAX_FAILURES = 4;
  private static final int DISCARDS_BEFORE_HOLDING = 3;
  private static final int MAX_DISCARDS = 1000;

  /** On a busy server, {@link #MAX_DISCARDS} would take too long to reach. */
  private static final long MAX_DISCARDING_MILLIS = 60_000;

  /** How a chunk is read. Each mode holds the stream up for longer than the one before. */
  public enum Mode {
    FLOWING,
    HELD,
    WHOLE_TABLE
  }

  private final InstantSource clock;
  private final Backoff backoff;
  private Mode mode = Mode.FLOWING;
  private Mode modeOfLastChunk = Mode.FLOWING;
  private int failures;
  private int discards;
  private long discardedSince;
  private long dueAt;
  private long cascadesSeen = -1;
  private boolean postponed;
  private boolean skipsVirtualColumns;

  RetryState(InstantSource clock) {
    this.clock = clock;
    this.backoff = new Backoff(Duration.ofSeconds(1), Duration.ofSeconds(8), 2, clock);
  }

  public Mode mode() {
    return mode;
  }

  /** Changes to this mode, unless the current one holds the stream up for longer. */
  public void fallBackTo(Mode fallback) {
    mode = fallback.compareTo(mode) > 0 ? fallback : mode;
  }

  /** Backs off. Returns whether so many reads in a row have failed that the scan should stall. */
  public boolean failed() {
    backoff.attempted();
    dueAt = backoff.dueAt().toEpochMilli();
    return ++failures >= MAX_FAILURES;
  }

  public boolean failedLast() {
    return failures > 0;
  }

  /** Returns whether so many chunks in a row were discarded that the scan should stall. */
  public boolean discarded(ChangeWindow.Conflict conflict) {
    long now = clock.millis();
    discardedSince = discards++ == 0 ? now : discardedSince;
    forgetFailures();
    if (conflict == ChangeWindow.Conflict.CASCADE
        || (conflict == ChangeWindow.Conflict.TOO_MANY_KEYS
            && discards >= DISCARDS_BEFORE_HOLDING)) {
      fallBackTo(Mode.HELD);
    }
    dueAt = now + Math.min(20, discards / 4);
    return discards > MAX_DISCARDS
        || (discards > 2 * DISCARDS_BEFORE_HOLDING && now - discardedSince > MAX_DISCARDING_MILLIS);
  }

  public boolean discardedLast() {
    return discards > 0;
  }

  /**
   * Whether the count of cascades that reach the table has risen since the last read began. While
   * it keeps rising, the scan goes on holding the stream, which saves reading each chunk twice.
   */
  public boolean reachedAgain(long cascades) {
    boolean again = cascadesSeen >= 0 && cascades > cascadesSeen;
    cascadesSeen = cascades;
    if (again) {
      fallBackTo(modeOfLastChunk);
    }
    return again;
  }

  /** Delays the next read. Does nothing, and returns false, if it has done so before. */
  public boolean postponeOnce(Duration delay) {
    if (postponed) {
      return false;
    }
    postponed = true;
    dueAt = clock.millis() + delay.toMillis();
    return true;
  }

  /** Makes the next reads give NULL for virtual columns. Returns false if they do already. */
  public boolean skipVirtualColumns() {
    boolean changes = !skipsVirtualColumns;
    skipsVirtualColumns = true;
    return changes;
  }

  public boolean skipsVirtualColumns() {
    return skipsVirtualColumns;
  }

  /** Hands the time of the next read over to the queue, where DDL can cancel it; 0 for at once. */
  long takeDueAt() {
    long time = dueAt;
    dueAt = 0;
    return time;
  }

  void succeeded() {
    forgetFailures();
    discards = 0;
    modeOfLastChunk = mode;
    mode = Mode.FLOWING;
  }

  /** The read after a stall is an ordinary one, but a single failure stalls the scan again. */
  void stalled() {
    discards = 0;
    dueAt = 0;
    cascadesSeen = -1;
    mode = Mode.FLOWING;
  }

  private void forgetFailures() {
    failures = 0;
    backoff.reset();
  }
}
