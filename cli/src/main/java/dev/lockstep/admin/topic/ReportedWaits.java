package dev.lockstep.admin.topic;

import dev.lockstep.admin.connect.Connector;
import dev.lockstep.common.kafka.PartitionReader;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.stream.Request;
import dev.lockstep.common.stream.Wait;
import dev.lockstep.common.wire.RecordDecoder;
import dev.lockstep.common.wire.RecordValues;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;

/**
 * Reads from Kafka what a task says that it is waiting out. If Kafka does not tell, there is
 * nothing to show.
 */
public final class ReportedWaits {
  private static final Duration TIMEOUT = Duration.ofSeconds(4);

  /** A waiting sink repeats its report every few seconds. */
  private static final Duration CURRENT = Duration.ofSeconds(20);

  /** With exactly-once, a transaction marker follows the last record. */
  private static final int LAST_OFFSETS = 2;

  private ReportedWaits() {}

  /** The notice of a source's wait stays the topic's last record until the wait ends. */
  public static Optional<Wait> ofSource(Connector source) {
    try (PartitionReader topic = Topics.reader(source, source.topic(), TIMEOUT)) {
      List<ConsumerRecord<byte[], byte[]>> last = new ArrayList<>();
      if (topic.exists()) {
        topic.readToEnd(Math.max(topic.start(), topic.end() - LAST_OFFSETS), TIMEOUT, last::add);
      }
      if (last.isEmpty()) {
        return Optional.empty();
      }
      Map<?, ?> value = Topics.values(source).read(last.get(last.size() - 1).value());
      return new RecordDecoder().decode(value).get(0).message() instanceof Message.Notice notice
          ? inSeconds(notice.waiting())
          : Optional.empty();
    } catch (KafkaException | IllegalArgumentException e) {
      return Optional.empty();
    }
  }

  /**
   * {@code reader} is a connector whose Kafka account may read the requests topic, as the source's
   * may.
   */
  public static Optional<Wait> ofSink(Connector sink, Connector reader) {
    try (PartitionReader topic = Topics.reader(reader, Request.topicFor(sink.topic()), TIMEOUT)) {
      List<ConsumerRecord<byte[], byte[]>> recent = new ArrayList<>();
      if (topic.exists()) {
        topic.readToEnd(topic.offsetAt(Instant.now().minus(CURRENT)), TIMEOUT, recent::add);
      }
      Wait latest = null;
      for (ConsumerRecord<byte[], byte[]> record : recent) {
        Request request = RecordValues.request(record.value());
        if (request != null
            && sink.name().equals(request.connector())
            && request.offset() != Request.OPERATOR) {
          latest = request.waiting();
        }
      }
      return inSeconds(latest);
    } catch (KafkaException e) {
      return Optional.empty();
    }
  }

  private static Optional<Wait> inSeconds(@Nullable Wait wait) {
    return Optional.ofNullable(wait)
        .map(it -> new Wait(it.what(), it.since().truncatedTo(ChronoUnit.SECONDS)));
  }
}
