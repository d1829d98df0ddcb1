package dev.lockstep.source.topic;

import dev.lockstep.common.mysql.Problem;
import dev.lockstep.common.wire.RecordEncoder;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The size limits of the topic and of the worker's producer. The worker's own {@code producer.*}
 * settings are not visible to a connector, so Kafka's defaults stand in for them.
 *
 * @param topicBytes the topic's {@code max.message.bytes}, which applies to a whole batch
 */
record SizeLimits(long topicBytes, long requestBytes, long batchBytes) {
  private static final String REQUEST_SIZE = "producer.override.max.request.size";
  private static final String BATCH_SIZE = "producer.override.batch.size";
  private static final int LEAST = 16_384;

  /** For a record's envelope, and the headers of the record and of its batch. */
  private static final int HEADROOM = 4096;

  static SizeLimits of(long topicBytes, Map<String, String> config) {
    return new SizeLimits(
        topicBytes,
        bytes(config.get(REQUEST_SIZE), 1_048_576),
        bytes(config.get(BATCH_SIZE), 16_384));
  }

  /** A value that is no number is left for Kafka to reject. */
  static long bytes(@Nullable String typed, long otherwise) {
    return typed != null && typed.strip().matches("[0-9]{1,18}")
        ? Long.parseLong(typed.strip())
        : otherwise;
  }

  int maxRecordBytes() {
    long limit = Math.max(LEAST, Math.min(topicBytes, requestBytes));
    // Compression makes random bytes a little larger.
    return (int) Math.min(RecordEncoder.MAX_RECORD_BYTES, limit - limit / 16 - HEADROOM);
  }

  List<Problem> problems(String topicKey) {
    List<Problem> problems = new ArrayList<>();
    if (topicBytes < LEAST) {
      problems.add(
          new Problem(
              topicKey,
              "The topic's max.message.bytes of %d is too small for a stream's records. Raise it to %d or more."
                  .formatted(topicBytes, LEAST)));
    } else if (batchBytes > topicBytes) {
      problems.add(
          new Problem(
              BATCH_SIZE,
              "The broker would reject batches of %d bytes, since the topic's max.message.bytes is %d. Set %s to %d or less."
                  .formatted(batchBytes, topicBytes, BATCH_SIZE, topicBytes)));
    }
    if (requestBytes < LEAST) {
      problems.add(
          new Problem(
              REQUEST_SIZE,
              "That is too small for a stream's records. Raise it to %d or more."
                  .formatted(LEAST)));
    }
    return problems;
  }
}
