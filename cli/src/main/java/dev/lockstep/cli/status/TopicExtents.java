package dev.lockstep.cli.status;

import dev.lockstep.admin.connect.Connector;
import dev.lockstep.common.kafka.KafkaAccess;
import dev.lockstep.common.stream.TopicExtent;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;

/**
 * Asks Kafka what each topic holds. An answer or a failure is kept for a minute, so that neither
 * many sinks nor {@code --watch} wait for an unreachable broker again and again.
 */
final class TopicExtents {
  private static final Duration KEPT = Duration.ofMinutes(1);

  private record Answer(@Nullable TopicExtent extent, Instant time) {}

  private final Map<String, Answer> answers = new HashMap<>();

  /** Null if Kafka does not tell. */
  @Nullable TopicExtent of(Connector sink) throws InterruptedException {
    Answer answer = answers.get(sink.topic());
    if (answer == null || Instant.now().isAfter(answer.time().plus(KEPT))) {
      answer = new Answer(ask(sink.withoutPrompts()), Instant.now());
      answers.put(sink.topic(), answer);
    }
    return answer.extent();
  }

  private static @Nullable TopicExtent ask(Connector sink) throws InterruptedException {
    try (KafkaAccess kafka = new KafkaAccess(sink.kafka())) {
      TopicExtent extent = kafka.extent(sink.topic());
      // A topic that was deleted holds nothing.
      return extent == null ? new TopicExtent("", 0, 0) : extent;
    } catch (IOException | KafkaException e) {
      return null;
    }
  }
}
