package dev.lockstep.common.sequence;

import org.jspecify.annotations.Nullable;

/**
 * Where the topic has whole copies of a sink's tables. A new sink can rebuild an earlier state only
 * if it can read such a copy from its start.
 *
 * @param listed where a new sink must begin in order to see the last schema record of all tables
 * @param underWay the copy of all tables that has begun and not yet ended
 * @param whole the last one that has ended
 */
public record Copies(Start listed, @Nullable Start underWay, @Nullable Start whole) {
  /** A record at which a new sink can join the stream, and when it was written, in epoch millis. */
  public record Start(long offset, long time) {}
}
