package dev.lockstep.sync.disk;

import java.time.Duration;

/**
 * A sink or a publisher, and how far it has come in its stream.
 *
 * @param durable the offset at which it would resume; 0 if it has not begun
 * @param read the next offset that it will fetch
 * @param unchangedFor how long {@code durable} has stood still
 */
record Reader(
    String name,
    String topic,
    Condition condition,
    long durable,
    long read,
    Duration unchangedFor) {

  /** What may keep a reader behind, with the words that follow its name in a wait. */
  enum Condition {
    RUNNING("to catch up (if its server is down, start that or leave it out of the command)"),
    DELAYED("to reach the end of its delay (lower apply.delay.ms, or raise --disk)"),
    HAS_STOP_POINT(
        "to catch up, which it will not past its stop point (remove stop.before.*, or leave it out"
            + " of the command)"),
    PAUSED("to be resumed, as it is paused (resume it, or leave it out of the command)"),
    FAILED("to run again, as it has failed (see lockstep status, or leave it out of the command)"),
    /** Left out of the command, or released. Nothing waits for such a reader. */
    STOPPED("");

    final String awaited;

    Condition(String awaited) {
      this.awaited = awaited;
    }
  }

  /** Longer than a commit takes to show, and shorter than a sink keeps half a transaction open. */
  private static final Duration COMMIT_TIME = Duration.ofSeconds(3);

  /** Whether the source waits rather than have this reader lose its backlog. */
  boolean isAwaited() {
    return condition != Condition.STOPPED;
  }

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
