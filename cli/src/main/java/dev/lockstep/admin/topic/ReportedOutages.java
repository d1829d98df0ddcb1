package dev.lockstep.admin.topic;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.admin.connect.Connector;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.stream.Request;
import dev.lockstep.common.stream.Wait;
import dev.lockstep.common.wire.Json;
import dev.lockstep.common.wire.RecordDecoder;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;

/**
 * Reads from Kafka what a task says that it is waiting out. If Kafka does not tell, there is
 * nothing to show.
 */
public final class ReportedOutages {
  private static final Duration TIMEOUT = Duration.ofSeconds(4);

  /** A waiting sink repeats its report every few seconds. */
  private static final Duration CURRENT = Duration.ofSeconds(20);

  /** With exactly-once, a transaction marker follows the last record. */
  private static final int LAST_OFFSETS = 2;

  private ReportedOutages() {}

  /** The notice of a source's outage stays the topic's last record until the outage ends. */
  public static Optional<Wait> ofSource(Connector source) {
    try (TopicReader topic = new TopicReader(source, source.topic(), TIMEOUT)) {
      List<ConsumerRecord<byte[], byte[]>> last =
          readFrom(topic, Math.max(topic.start(), topic.end() - LAST_OFFSETS));
      return last.isEmpty()
              || !(new RecordDecoder()
                      .decode(Values.of(source).read(last.get(last.size() - 1).value()))
                      .get(0)
                      .message()
                  instanceof Message.Notice notice)
          ? Optional.empty()
          : waitOf(notice.waiting());
    } catch (KafkaException | IllegalArgumentException e) {
      return Optional.empty();
    }
  }

  /**
   * {@code reader} is a connector whose Kafka account may read the requests topic, as the source's
   * may.
   */
  public static Optional<Wait> ofSink(Connector sink, Connector reader) {
    try (TopicReader topic = new TopicReader(reader, Request.topicFor(sink.topic()), TIMEOUT)) {
      Wait latest = null;
      for (ConsumerRecord<byte[], byte[]> record :
          readFrom(topic, Math.max(topic.start(), topic.offsetAt(Instant.now().minus(CURRENT))))) {
        Request request = requestOf(record);
        if (request != null
            && sink.name().equals(request.connector())
            && request.offset() != Request.OPERATOR) {
          latest = request.waiting();
        }
      }
      return waitOf(latest);
    } catch (KafkaException e) {
      return Optional.empty();
    }
  }

  /** Null for a malformed record, which the source skips too. */
  private static @Nullable Request requestOf(ConsumerRecord<byte[], byte[]> record) {
    try {
      return Json.read(
          new String(Objects.requireNonNullElse(record.value(), new byte[0]), UTF_8),
          Request.class);
    } catch (IllegalArgumentException e) {
      return null;
    }
  }

  private static List<ConsumerRecord<byte[], byte[]>> readFrom(TopicReader topic, long offset) {
    List<ConsumerRecord<byte[], byte[]>> records = new ArrayList<>();
    long end = topic.end();
    Instant deadline = Instant.now().plus(TIMEOUT);
    topic.seek(offset);
    while (topic.position() < end && Instant.now().isBefore(deadline)) {
      records.addAll(topic.poll());
    }
    return records;
  }

  private static Optional<Wait> waitOf(@Nullable Wait outage) {
    return Optional.ofNullable(outage)
        .map(it -> new Wait(it.what(), it.since().truncatedTo(ChronoUnit.SECONDS)));
  }
}
