package dev.lockstep.source;

import dev.lockstep.common.position.Position;
import org.jspecify.annotations.Nullable;

/**
 * Dates the stored offset, which holds no time, by an emitted position that it has reached. The
 * stream's own lag would overstate the margin while the worker cannot store offsets.
 */
final class StoredOffsetTime {
  private @Nullable Position awaited;
  private long awaitedTime;
  private long reachedTime;

  /**
   * A time up to which {@code stored} covers every commit, in epoch milliseconds; 0 if not known.
   *
   * @param emittedTime a time up to which {@code emitted} does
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
