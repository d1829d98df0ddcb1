package dev.lockstep.source;

import dev.lockstep.common.position.Position;
import org.jspecify.annotations.Nullable;

/**
 * Estimates the stored offset's age. An offset holds no time, so this remembers when a position was
 * emitted and waits for the stored offset to reach it. Using the stream's lag instead would
 * overstate the binlog margin while the worker cannot store offsets.
 */
final class StoredOffsetTime {
  private @Nullable Position awaited;
  private long awaitedTime;
  private long reachedTime;

  /**
   * A time up to which {@code stored} covers every commit, in epoch milliseconds; 0 if not known.
   *
   * @param emittedTime a time up to which {@code emitted} covers every commit
   */
  long update(Position stored, Position emitted, long emittedTime) {
    if (awaited != null && stored.contains(awaited)) {
      reachedTime = awaitedTime;
      awaited = null;
    }
    if (stored.contains(emitted)) {
      reachedTime = emittedTime;
    } else if (awaited == null) {
      awaited = emitted;
      awaitedTime = emittedTime;
    }
    return reachedTime;
  }
}
