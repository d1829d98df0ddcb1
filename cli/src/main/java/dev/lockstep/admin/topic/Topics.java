package dev.lockstep.admin.topic;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Failure.Kind;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.avro.AvroConverter;
import dev.lockstep.common.kafka.PartitionReader;
import dev.lockstep.common.wire.RecordValues;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.connect.storage.Converter;

/**
 * Reads a connector's topics with its own settings for Kafka and, if they hold Avro, the registry.
 */
public final class Topics {
  private static final String CONVERTER = "value.converter.";
  private static final String REGISTRY = "schema.registry.url";

  private Topics() {}

  public static PartitionReader reader(Connector connector, String topic, Duration timeout) {
    Map<String, Object> config = new HashMap<>(connector.kafka());
    config.putIfAbsent("default.api.timeout.ms", Long.toString(timeout.toMillis()));
    return new PartitionReader(config, topic);
  }

  public static RecordValues values(Connector connector) {
    return new RecordValues(connector.topic(), () -> avro(connector));
  }

  private static Converter avro(Connector connector) {
    Map<String, String> settings = new HashMap<>();
    connector
        .settings(CONVERTER)
        .forEach((key, value) -> settings.put(key.substring(CONVERTER.length()), value));
    if (!settings.containsKey(REGISTRY)) {
      throw new Failure(
          Kind.INVALID,
          "The topic holds Avro, and %s names no registry. Add --set %s=URL.",
          connector,
          CONVERTER + REGISTRY);
    }
    // The default suits a worker that waits out a registry outage; a command should fail fast.
    settings.put("schema.registry.retry.timeout.ms", "5000");
    Converter avro = new AvroConverter();
    avro.configure(settings, false);
    return avro;
  }
}
