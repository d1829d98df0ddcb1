package dev.lockstep.source;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.common.kafka.KafkaAccess;
import dev.lockstep.common.kafka.RequestSender;
import dev.lockstep.common.stream.Request;
import dev.lockstep.common.wire.Json;
import dev.lockstep.common.wire.StoredDoubts;
import dev.lockstep.source.config.SourceConfig;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps a copy of the selection's doubts on the requests topic. The offset has them too, but many
 * refusals advise resetting it, and a renamed column must stay withheld after that.
 */
final class DoubtsBackup {
  private static final Logger LOG = LoggerFactory.getLogger(DoubtsBackup.class);
  private static final Duration LOOK = Duration.ofMillis(200);

  /** The copy is repeated so that the topic's retention never takes the last one. */
  private static final Duration REPEAT = Duration.ofMinutes(10);

  private static final Duration READ_LIMIT = Duration.ofMinutes(1);

  private final SourceConfig config;

  DoubtsBackup(SourceConfig config) {
    this.config = config;
  }

  /** Writes the doubts whenever they change, until the thread is interrupted. */
  void keep(Supplier<@Nullable String> current) throws InterruptedException {
    String written = "";
    Instant due = Instant.MIN;
    while (true) {
      String doubts = current.get();
      if (doubts != null && (!doubts.equals(written) || Instant.now().isAfter(due))) {
        written = doubts;
        due = Instant.now().plus(write(doubts) ? REPEAT : READ_LIMIT);
      }
      Thread.sleep(LOOK.toMillis());
    }
  }

  private boolean write(String doubts) throws InterruptedException {
    try (RequestSender sender =
        new RequestSender(KafkaAccess.clientConfig(config), config.topic())) {
      sender.send(Request.keeping(config.name(), doubts));
      return true;
    } catch (IOException | KafkaException e) {
      LOG.warn(
          "Could not note on topic '{}' which columns are in doubt, so a reset of the offsets would"
              + " forget them. The source needs to write to that topic. {}",
          Request.topicFor(config.topic()),
          e.getMessage());
      return false;
    }
  }

  /** The doubts that were written last; null if the topic has none. */
  @Nullable String recover() throws IOException {
    TopicPartition partition = new TopicPartition(Request.topicFor(config.topic()), 0);
    Instant deadline = Instant.now().plus(READ_LIMIT);
    String last = null;
    try (KafkaConsumer<byte[], byte[]> consumer =
        new KafkaConsumer<>(
            KafkaAccess.readerConfig(KafkaAccess.clientConfig(config)),
            new ByteArrayDeserializer(),
            new ByteArrayDeserializer())) {
      consumer.assign(List.of(partition));
      consumer.seekToBeginning(List.of(partition));
      long end = consumer.endOffsets(List.of(partition)).getOrDefault(partition, 0L);
      while (consumer.position(partition) < end) {
        if (Instant.now().isAfter(deadline)) {
          throw new TimeoutException();
        }
        for (ConsumerRecord<byte[], byte[]> record : consumer.poll(LOOK)) {
          String doubts = doubtsIn(record);
          last = doubts == null ? last : doubts;
        }
      }
    } catch (TimeoutException e) {
      throw new IOException("Topic '%s' could not be read in time".formatted(partition.topic()), e);
    }
    return last;
  }

  private static @Nullable String doubtsIn(ConsumerRecord<byte[], byte[]> record) {
    try {
      String doubts =
          record.value() == null
              ? null
              : Json.read(new String(record.value(), UTF_8), Request.class).doubts();
      return StoredDoubts.read(doubts) == null ? null : doubts;
    } catch (IllegalArgumentException malformed) {
      return null;
    }
  }
}
