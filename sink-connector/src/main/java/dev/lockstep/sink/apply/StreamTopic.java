package dev.lockstep.sink.apply;

import dev.lockstep.common.stream.Request;
import dev.lockstep.common.stream.TopicExtent;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** What the apply loop needs of Kafka, beside the records that Connect delivers. */
public interface StreamTopic {
  /** Asks the broker. Returns null if there is no such topic. */
  @Nullable TopicExtent extent() throws IOException, InterruptedException;

  /** What a look in the background has found since the last call, or null. It never waits. */
  @Nullable TopicExtent takeLastSeen();

  void requireUncompacted() throws IOException, InterruptedException;

  /**
   * Sends a request to the source, in place of any that is not sent yet. It never waits, and may
   * lose it.
   */
  void request(Request request);
}
