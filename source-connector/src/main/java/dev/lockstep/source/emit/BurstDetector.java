package dev.lockstep.source.emit;

import java.util.concurrent.TimeUnit;

/** Says when changes come so fast that a record for each would make Connect the slowest part. */
final class BurstDetector {
  static final int CHANGES_PER_SECOND = 2_000;
  private static final long SECOND = TimeUnit.SECONDS.toNanos(1);

  private long began;
  private long count;
  private boolean carriedOver;

  /** Counts a change at this {@link System#nanoTime}, and says whether it is part of a rush. */
  boolean includes(long now) {
    if (count == 0 || now - began > SECOND) {
      carriedOver = count > CHANGES_PER_SECOND && now - began < 2 * SECOND;
      began = now;
      count = 0;
    }
    return ++count > CHANGES_PER_SECOND || carriedOver;
  }
}
