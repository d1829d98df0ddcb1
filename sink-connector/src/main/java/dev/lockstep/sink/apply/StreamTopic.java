package dev.lockstep.sink.apply;

import dev.lockstep.common.stream.Request;
import dev.lockstep.common.stream.TopicExtent;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** What the apply loop needs of Kafka, beside the records that Connect delivers. */
public interface StreamTopic {
  /** Asks the broker. Returns null if there is no such topic. */
  @Nullable TopicExtent extent() throws IOException, InterruptedException;

  /** The extent that a background thread has read since the last call, or null. Never blocks. */
  @Nullable TopicExtent takeLastSeen();

  void requireUncompacted() throws IOException, InterruptedException;

  /**
   * Queues a request to the source, replacing any unsent one. Never blocks, and delivery is not
   * guaranteed.
   */
  void request(Request request);
}
