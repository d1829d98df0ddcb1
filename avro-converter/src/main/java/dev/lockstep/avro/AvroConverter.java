package dev.lockstep.avro;

import java.util.Map;
import java.util.Objects;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.components.Versioned;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.storage.Converter;
import org.jspecify.annotations.Nullable;

/**
 * Writes and reads Confluent's wire format: a zero byte, the schema's id in four bytes, and the
 * value in Avro's binary encoding. A null value is a null record.
 */
public final class AvroConverter implements Converter, Versioned {
  static final byte MAGIC = 0;
  static final int HEADER_BYTES = 5;

  private @Nullable Serializer serializer;
  private @Nullable Deserializer deserializer;

  @Override
  public String version() {
    return Objects.requireNonNullElse(
        getClass().getPackage().getImplementationVersion(), "unknown");
  }

  @Override
  public ConfigDef config() {
    return AvroConfig.definition();
  }

  @Override
  public synchronized void configure(Map<String, ?> settings, boolean isKey) {
    AvroConfig config = new AvroConfig(settings);
    Registry registry = new Registry(config);
    serializer = new Serializer(registry, config.subjectStrategy(isKey), isKey);
    deserializer = new Deserializer(registry);
  }

  @Override
  public synchronized byte @Nullable [] fromConnectData(
      String topic, @Nullable Schema schema, @Nullable Object value) {
    return value == null ? null : configured(serializer).serialize(topic, schema, value);
  }

  @Override
  public synchronized SchemaAndValue toConnectData(String topic, byte @Nullable [] bytes) {
    return bytes == null ? SchemaAndValue.NULL : configured(deserializer).deserialize(topic, bytes);
  }

  private static <T> T configured(@Nullable T part) {
    return Objects.requireNonNull(part, "The converter has not been configured");
  }
}
