package dev.lockstep.publish.kafka;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.kafka.KafkaAccess;
import dev.lockstep.common.sequence.CannotResume;
import java.time.Duration;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.jspecify.annotations.Nullable;

/** Reads partition 0 of a topic without a consumer group. It connects at its first seek. */
final class PartitionReader implements AutoCloseable {
  private final Map<String, Object> config;
  private final TopicPartition partition;
  private @Nullable KafkaConsumer<byte[], byte[]> consumer;
  private Iterator<ConsumerRecord<byte[], byte[]>> polled = Collections.emptyIterator();

  PartitionReader(Map<String, Object> clientConfig, String topic) {
    config = KafkaAccess.readerConfig(clientConfig);
    partition = new TopicPartition(topic, 0);
  }

  void seek(long offset) {
    if (consumer == null) {
      consumer =
          new KafkaConsumer<>(config, new ByteArrayDeserializer(), new ByteArrayDeserializer());
      consumer.assign(List.of(partition));
    }
    consumer.seek(partition, offset);
    polled = Collections.emptyIterator();
  }

  /** Returns null if no record comes in that time. */
  @Nullable ConsumerRecord<byte[], byte[]> next(Duration wait) {
    try {
      if (!polled.hasNext()) {
        polled = requireNonNull(consumer).poll(wait).iterator();
      }
    } catch (OffsetOutOfRangeException e) {
      throw CannotResume.inStream(
          "Topic '%s' no longer has offset %d: retention or an operator has trimmed it, or the broker has lost it."
              .formatted(partition.topic(), e.offsetOutOfRangePartitions().get(partition)));
    }
    return polled.hasNext() ? polled.next() : null;
  }

  @Override
  @SuppressWarnings("deprecation") // CloseOptions is missing on workers before Kafka 4.1.
  public void close() {
    if (consumer != null) {
      consumer.close(Duration.ZERO);
    }
  }
}
