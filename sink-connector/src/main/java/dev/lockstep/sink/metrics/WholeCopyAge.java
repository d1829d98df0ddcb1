package dev.lockstep.sink.metrics;

import dev.lockstep.common.sequence.Copies;
import dev.lockstep.common.task.Gauges;
import org.jspecify.annotations.Nullable;

/** How far back a new sink could rebuild the tables from the last whole copy. */
public final class WholeCopyAge {
  private volatile Copies.@Nullable Start copy;
  private volatile long topicStart = -1;

  WholeCopyAge() {}

  public void taken(Copies.@Nullable Start last) {
    copy = last;
  }

  public void topicStartsAt(long offset) {
    topicStart = offset;
  }

  /** Infinity if the topic holds no whole copy; NaN until the topic has been looked at. */
  double seconds() {
    Copies.Start last = copy;
    if (topicStart < 0) {
      return Double.NaN;
    }
    return last == null || last.offset() < topicStart
        ? Double.POSITIVE_INFINITY
        : Gauges.secondsSince(last.time());
  }
}
