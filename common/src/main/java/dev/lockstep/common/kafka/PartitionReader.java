package dev.lockstep.common.kafka;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndTimestamp;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.jspecify.annotations.Nullable;

/**
 * Reads partition 0 of a topic without a consumer group, so it stores no offsets. It never passes
 * over a missing record: Kafka's {@code OffsetOutOfRangeException} reaches the caller.
 */
public final class PartitionReader implements AutoCloseable {
  private static final Duration POLL = Duration.ofMillis(200);

  private final TopicPartition partition;
  private final KafkaConsumer<byte[], byte[]> consumer;
  private Iterator<ConsumerRecord<byte[], byte[]>> polled = Collections.emptyIterator();

  public PartitionReader(Map<String, ?> clientConfig, String topic) {
    Map<String, Object> config = new HashMap<>(clientConfig);
    config.remove("group.id");
    config.put("enable.auto.commit", "false");
    config.put("allow.auto.create.topics", "false");
    config.put("auto.offset.reset", "none");
    config.putIfAbsent("isolation.level", "read_committed");
    partition = new TopicPartition(topic, 0);
    consumer =
        new KafkaConsumer<>(config, new ByteArrayDeserializer(), new ByteArrayDeserializer());
    consumer.assign(List.of(partition));
  }

  public boolean exists() {
    return !consumer.partitionsFor(partition.topic()).isEmpty();
  }

  public long start() {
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
    polled = Collections.emptyIterator();
  }

  /** Whether {@link #next} has given every record before the offset. */
  public boolean hasReached(long offset) {
    return !polled.hasNext() && consumer.position(partition) >= offset;
  }

  /** Returns null if no record comes in that time. */
  public @Nullable ConsumerRecord<byte[], byte[]> next(Duration wait) {
    if (!polled.hasNext()) {
      polled = consumer.poll(wait).iterator();
    }
    return polled.hasNext() ? polled.next() : null;
  }

  /** Reads at least up to the present end, or throws {@link TimeoutException} after the limit. */
  public void readToEnd(long from, Duration limit, Consumer<ConsumerRecord<byte[], byte[]>> each) {
    Instant deadline = Instant.now().plus(limit);
    long end = end();
    seek(from);
    while (!hasReached(end)) {
      ConsumerRecord<byte[], byte[]> record = next(POLL);
      if (Instant.now().isAfter(deadline)) {
        throw new TimeoutException(
            "Topic '%s' could not be read in time".formatted(partition.topic()));
      } else if (record != null) {
        each.accept(record);
      }
    }
  }

  @Override
  @SuppressWarnings("deprecation") // CloseOptions is missing on workers before Kafka 4.1.
  public void close() {
    // A consumer does not close on an interrupted thread.
    boolean interrupted = Thread.interrupted();
    consumer.close(Duration.ZERO);
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }
}
