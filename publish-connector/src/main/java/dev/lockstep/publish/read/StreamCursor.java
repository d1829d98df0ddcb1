package dev.lockstep.publish.read;

import dev.lockstep.common.stream.Envelope;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads the stream's records in order. */
public interface StreamCursor {
  /** One record: a message, or a pack's changes. */
  record Entry(long offset, List<Envelope> envelopes) {}

  void seek(long offset);

  /** Returns null if no record comes in that time. */
  @Nullable Entry next(Duration wait);
}
