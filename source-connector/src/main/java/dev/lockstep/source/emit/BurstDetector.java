package dev.lockstep.source.emit;

import java.util.concurrent.TimeUnit;

/** Detects change rates at which one record per change would make Connect the bottleneck. */
final class BurstDetector {
  static final int CHANGES_PER_SECOND = 2_000;

  /** A backlog's changes are late already, so the wait for a pack to fill costs them nothing. */
  static final int BACKLOG_CHANGES_PER_SECOND = 100;

  private static final long SECOND = TimeUnit.SECONDS.toNanos(1);

  private long began;
  private long count;
  private boolean carriedOver;

  /** Counts a change at this {@link System#nanoTime}, and says whether it is part of a burst. */
  boolean includes(long now, boolean backlog) {
    if (count == 0 || now - began > SECOND) {
      carriedOver = count > CHANGES_PER_SECOND && now - began < 2 * SECOND;
      began = now;
      count = 0;
    }
    return ++count > (backlog ? BACKLOG_CHANGES_PER_SECOND : CHANGES_PER_SECOND) || carriedOver;
  }
}
