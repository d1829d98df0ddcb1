package dev.lockstep.common.wire;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.lockstep.common.stream.Request;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.storage.Converter;
import org.jspecify.annotations.Nullable;

/** Reads a record's bytes outside Connect, whichever converter wrote them. */
public final class RecordValues {
  private static final ObjectMapper JSON = new ObjectMapper();

  private final String topic;
  private final Supplier<Converter> newAvroConverter;
  private @Nullable Converter avro;

  /** The converter is asked for at the first record in Avro. */
  public RecordValues(String topic, Supplier<Converter> newAvroConverter) {
    this.topic = topic;
    this.newAvroConverter = newAvroConverter;
  }

  /**
   * Gives maps that keep the columns' order. Throws {@link IllegalArgumentException} for a value
   * that is not a JSON or Avro object.
   */
  public Map<?, ?> read(byte @Nullable [] bytes) {
    if (bytes == null || bytes.length == 0) {
      throw new IllegalArgumentException("it has no value");
    }
    // Confluent's wire format opens with a zero byte, which no JSON text does.
    Object value = bytes[0] == 0 ? plain(avro().toConnectData(topic, bytes).value()) : json(bytes);
    if (!(value instanceof Map<?, ?> map)) {
      throw new IllegalArgumentException("its value is no object");
    }
    return map.get("payload") instanceof Map<?, ?> payload ? payload : map;
  }

  /** Reads a record of the requests topic. Returns null for a malformed one. */
  public static @Nullable Request request(byte @Nullable [] bytes) {
    try {
      return bytes == null ? null : Json.read(new ByteArrayInputStream(bytes), Request.class);
    } catch (IllegalArgumentException malformed) {
      return null;
    }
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
      avro = newAvroConverter.get();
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
