package dev.lockstep.publish.kafka;

import dev.lockstep.avro.AvroConverter;
import dev.lockstep.common.Refusal;
import dev.lockstep.common.kafka.KafkaAccess;
import dev.lockstep.common.kafka.PartitionReader;
import dev.lockstep.common.sequence.CannotResume;
import dev.lockstep.common.sequence.StreamReader;
import dev.lockstep.common.wire.RecordDecoder;
import dev.lockstep.common.wire.RecordValues;
import dev.lockstep.publish.config.PublishConfig;
import dev.lockstep.publish.read.StreamCursor;
import java.time.Duration;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.connect.storage.Converter;
import org.jspecify.annotations.Nullable;

/** The stream's records, each decoded in whichever format it was written. */
final class KafkaCursor implements StreamCursor, AutoCloseable {
  private final PartitionReader reader;
  private final RecordValues values;
  private final RecordDecoder decoder = new RecordDecoder();

  KafkaCursor(PublishConfig config) {
    reader = new PartitionReader(KafkaAccess.clientConfig(config), config.topic());
    values = new RecordValues(config.topic(), () -> avro(config));
  }

  private static Converter avro(PublishConfig config) {
    if (config.getString(PublishConfig.REGISTRY).isEmpty()) {
      throw new Refusal(
          "Topic '%s' holds Avro. Set %s to the source's value.converter.schema.registry.url, then restart the task."
              .formatted(config.topic(), PublishConfig.REGISTRY));
    }
    Converter converter = new AvroConverter();
    converter.configure(config.originalsWithPrefix(PublishConfig.INPUT), false);
    return converter;
  }

  @Override
  public void seek(long offset) {
    reader.seek(offset);
  }

  @Override
  public StreamCursor.@Nullable Entry next(Duration wait) {
    ConsumerRecord<byte[], byte[]> record = next(reader, wait);
    if (record == null) {
      return null;
    }
    try {
      return new StreamCursor.Entry(record.offset(), decoder.decode(values.read(record.value())));
    } catch (IllegalArgumentException e) {
      throw StreamReader.unreadable(record.offset(), e);
    }
  }

  static @Nullable ConsumerRecord<byte[], byte[]> next(PartitionReader reader, Duration wait) {
    try {
      return reader.next(wait);
    } catch (OffsetOutOfRangeException e) {
      var missing = e.offsetOutOfRangePartitions().entrySet().iterator().next();
      throw CannotResume.inStream(
          "Topic '%s' no longer has offset %d: retention or an operator has trimmed it, or the broker has lost it."
              .formatted(missing.getKey().topic(), missing.getValue()));
    }
  }

  boolean hasReached(long offset) {
    return reader.hasReached(offset);
  }

  @Override
  public void close() {
    reader.close();
  }
}
