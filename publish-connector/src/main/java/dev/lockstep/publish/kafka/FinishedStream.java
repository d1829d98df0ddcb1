package dev.lockstep.publish.kafka;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.kafka.KafkaAccess;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.sequence.StreamReader;
import dev.lockstep.common.stream.TopicExtent;
import dev.lockstep.common.table.RenameRules;
import dev.lockstep.common.task.Gauges;
import dev.lockstep.publish.config.PublishConfig;
import dev.lockstep.publish.events.PublishMetrics;
import dev.lockstep.publish.offset.PublishOffset;
import dev.lockstep.publish.read.Bookmark;
import dev.lockstep.publish.tables.TableHistory;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * What a publisher knows at the end of a topic whose source has stopped for good. With it, the
 * publisher goes on in the topic of the next primary, and publishes no row again.
 *
 * @param position how far the stream's changes are published; null if it had none
 */
public record FinishedStream(@Nullable Position position, List<TableHistory.Entry> state) {
  private static final Duration READ_LIMIT = Duration.ofMinutes(1);

  /**
   * Reads from a stopped publisher's offset to the topic's end, and publishes nothing. Connect
   * stores an offset only with an event, so the offset alone does not show that none is left.
   *
   * @return nothing if the publisher has events left to publish
   */
  public static Optional<FinishedStream> read(
      Map<String, String> settings, @Nullable Map<String, ?> stored, long topicEnd)
      throws IOException, InterruptedException {
    PublishConfig config = new PublishConfig(settings);
    PublishOffset from = stored == null ? null : PublishOffset.decode(stored);
    Instant giveUp = Instant.now().plus(READ_LIMIT);
    try (Gauges gauges = new Gauges("handover", config.name());
        KafkaPublisher publisher = new KafkaPublisher(config, from, PublishMetrics.in(gauges))) {
      do {
        if (Instant.now().isAfter(giveUp)
            || publisher.poll().stream()
                .anyMatch(event -> !event.topic().equals(config.heartbeatTopic()))) {
          return Optional.empty();
        }
      } while (!publisher.hasReached(topicEnd));
      return Optional.of(new FinishedStream(publisher.position(), publisher.state()));
    }
  }

  /**
   * Saves the state beside the new topic, and returns the offset of that topic's first record.
   *
   * @param settings the publisher's config for the new topic
   * @param patterns gives a pattern of a column list by the new primary's names
   * @param start where the new stream begins
   */
  public Map<String, ?> continueIn(
      Map<String, String> settings,
      RenameRules names,
      UnaryOperator<String> patterns,
      Position start)
      throws IOException, InterruptedException {
    PublishConfig config = new PublishConfig(settings);
    try (KafkaAccess kafka = new KafkaAccess(KafkaAccess.clientConfig(config));
        HistoryTopic history = new HistoryTopic(config, kafka)) {
      TopicExtent topic = StreamReader.requireTopic(config.topic(), kafka.extent(config.topic()));
      kafka.createIfMissing(
          HistoryTopic.describe(
              config.historyTopic(), requireNonNull(kafka.describe(config.topic()))));
      List<TableHistory.Entry> entries =
          state.stream().map(entry -> entry.on(names, patterns, start)).toList();
      TableHistory.Range range = entries.isEmpty() ? null : history.append(null, entries);
      // If retention has taken the first record, the publisher stops at the gap.
      return new PublishOffset(topic.topicId(), Bookmark.at(0), -1, range, "", 0, null).encode();
    }
  }
}
