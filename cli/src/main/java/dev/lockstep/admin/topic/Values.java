package dev.lockstep.admin.topic;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Failure.Kind;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.avro.AvroConverter;
import dev.lockstep.common.wire.RecordValues;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.connect.storage.Converter;

/** Reads the records of a connector's topic, with its converter's settings if they are Avro. */
public final class Values {
  private static final String CONVERTER = "value.converter.";
  private static final String REGISTRY = "schema.registry.url";

  private Values() {}

  public static RecordValues of(Connector connector) {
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
