package dev.lockstep.admin.topic;

import static java.util.Objects.requireNonNull;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Failure.Kind;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.common.kafka.KafkaAccess;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndTimestamp;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** Reads a stream's partition without a consumer group, so that it stores no offsets. */
public final class TopicReader implements AutoCloseable {
  private final KafkaConsumer<byte[], byte[]> consumer;
  private final TopicPartition partition;

  public TopicReader(Connector connector, String topic, Duration timeout) {
    Map<String, Object> config = KafkaAccess.readerConfig(connector.kafka());
    config.putIfAbsent("default.api.timeout.ms", Long.toString(timeout.toMillis()));
    partition = new TopicPartition(topic, 0);
    consumer =
        new KafkaConsumer<>(config, new ByteArrayDeserializer(), new ByteArrayDeserializer());
  }

  public long start() {
    if (consumer.partitionsFor(partition.topic()).isEmpty()) {
      throw new Failure(
          Kind.ERROR, "There is no topic '%s' yet. Its source creates it.", partition.topic());
    }
    consumer.assign(List.of(partition));
    return requireNonNull(consumer.beginningOffsets(List.of(partition)).get(partition));
  }

  public long end() {
    return requireNonNull(consumer.endOffsets(List.of(partition)).get(partition));
  }

  /** The first offset that was written at or after the time. */
  public long offsetAt(Instant time) {
    OffsetAndTimestamp found =
        consumer
            .offsetsForTimes(Map.of(partition, Math.max(0, time.toEpochMilli())))
            .get(partition);
    return found == null ? end() : found.offset();
  }

  public void seek(long offset) {
    consumer.seek(partition, offset);
  }

  public long position() {
    return consumer.position(partition);
  }

  public List<ConsumerRecord<byte[], byte[]>> poll() {
    return consumer.poll(Duration.ofMillis(500)).records(partition);
  }

  @Override
  public void close() {
    // A consumer does not close on an interrupted thread.
    boolean interrupted = Thread.interrupted();
    consumer.close(CloseOptions.timeout(Duration.ZERO));
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }
}
