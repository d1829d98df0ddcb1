package dev.lockstep.sync.disk;

import java.time.Duration;

/**
 * A sink or a publisher, and how far it has come in its stream.
 *
 * @param durable the offset at which it would resume; 0 if it has not begun
 * @param read the next offset that it will fetch
 * @param unchangedFor how long {@code durable} has stood still
 * @param stalled whether it is a sink that has done nothing for a while, or has a long delay
 */
record Reader(
    String name,
    String topic,
    Condition condition,
    long durable,
    long read,
    Duration unchangedFor,
    boolean stalled) {

  /** What may keep a reader behind. */
  enum Condition {
    RUNNING(
        "does not answer or stands still",
        "to catch up (if its server is down, start that or leave it out of the command)"),
    DELAYED("is delayed", "to reach the end of its delay (lower apply.delay.ms, or raise --disk)"),
    HAS_STOP_POINT(
        "has a stop point",
        "to catch up, which it will not past its stop point (remove stop.before.*, or leave it out"
            + " of the command)"),
    PAUSED(
        "is paused", "to be resumed, as it is paused (resume it, or leave it out of the command)"),
    FAILED(
        "has failed",
        "to run again, as it has failed (see lockstep status, or leave it out of the command)"),
    /** Left out of the command, or released. Nothing waits for such a reader. */
    STOPPED("is stopped", "");

    /** The words that follow the reader's name when its backlog is dropped. */
    final String stall;

    /** The words that follow the reader's name in a wait. */
    final String awaited;

    Condition(String stall, String awaited) {
      this.stall = stall;
      this.awaited = awaited;
    }

    /** What becomes of a reader that has lost its backlog. */
    String wayOn(String name) {
      return this == DELAYED || this == HAS_STOP_POINT
          ? "The target stays as it is, and follows no more. To bring it to the source's present state, raise --disk and add --reset %s."
              .formatted(name)
          : "When it runs again, its tables are reconciled with the source's.";
    }
  }

  /** Longer than a commit takes to show, and shorter than a sink keeps half a transaction open. */
  private static final Duration COMMIT_TIME = Duration.ofSeconds(3);

  /** A new task may read again from before the offset that an earlier one has committed. */
  long firstNeeded() {
    return Math.min(durable, read);
  }

  /**
   * The offset by which the source is paced. A reader commits nothing before it has read a whole
   * transaction or a whole keyless table, which may be larger than the budget. So one whose commits
   * stand still is given more as long as it keeps reading.
   */
  long pace() {
    return unchangedFor.compareTo(COMMIT_TIME) < 0 ? firstNeeded() : read;
  }
}
