package dev.lockstep.cli.topic;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.lockstep.avro.AvroConverter;
import dev.lockstep.cli.connect.Connector;
import dev.lockstep.cli.io.Exit;
import dev.lockstep.cli.io.Failure;
import java.io.IOException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.storage.Converter;
import org.jspecify.annotations.Nullable;

/** Turns a record's bytes into maps that keep the columns' order, whichever converter wrote it. */
public final class Values {
  private static final String CONVERTER = "value.converter.";
  private static final String REGISTRY = "schema.registry.url";
  private static final ObjectMapper JSON = new ObjectMapper();

  private final Connector connector;
  private @Nullable Converter avro;

  public Values(Connector connector) {
    this.connector = connector;
  }

  /** Throws {@link IllegalArgumentException} for a value that is not a JSON or Avro object. */
  public Map<?, ?> read(byte @Nullable [] bytes) {
    if (bytes == null || bytes.length == 0) {
      throw new IllegalArgumentException("it has no value");
    }
    // Confluent's wire format opens with a zero byte, which no JSON text does.
    Object value =
        bytes[0] == 0 ? plain(avro().toConnectData(connector.topic(), bytes).value()) : json(bytes);
    if (!(value instanceof Map<?, ?> map)) {
      throw new IllegalArgumentException("its value is no object");
    }
    return map.get("payload") instanceof Map<?, ?> payload ? payload : map;
  }

  private static @Nullable Object json(byte[] bytes) {
    try {
      return JSON.readValue(bytes, Object.class);
    } catch (IOException e) {
      throw new IllegalArgumentException("it is neither JSON nor Avro");
    }
  }

  private Converter avro() {
    if (avro == null) {
      Map<String, String> settings = new HashMap<>();
      connector
          .settings(CONVERTER)
          .forEach((key, value) -> settings.put(key.substring(CONVERTER.length()), value));
      if (!settings.containsKey(REGISTRY)) {
        throw new Failure(
            Exit.USAGE,
            "The topic holds Avro, and %s names no registry. Add --set %s=URL.",
            connector,
            CONVERTER + REGISTRY);
      }
      // The default suits a worker that waits out a registry outage; a command should fail fast.
      settings.put("schema.registry.retry.timeout.ms", "5000");
      avro = new AvroConverter();
      avro.configure(settings, false);
    }
    return avro;
  }

  private static @Nullable Object plain(@Nullable Object value) {
    if (value instanceof Struct struct) {
      Map<String, @Nullable Object> map = new LinkedHashMap<>();
      struct.schema().fields().forEach(field -> map.put(field.name(), plain(struct.get(field))));
      return map;
    }
    return value;
  }
}
