package dev.lockstep.avro;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import org.apache.avro.AvroRuntimeException;
import org.apache.avro.NameValidator;
import org.apache.avro.Schema;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.errors.DataException;

/** Turns records into values, each with its writer's schema, which is fetched once. */
final class Deserializer {
  private static final int MAX_CACHED = 10_000;

  private final Registry registry;
  private final Map<Integer, Readers.Typed> readers = new HashMap<>();
  private final Input input = new Input();

  Deserializer(Registry registry) {
    this.registry = registry;
  }

  SchemaAndValue deserialize(String topic, byte[] bytes) {
    if (bytes.length < AvroConverter.HEADER_BYTES || bytes[0] != AvroConverter.MAGIC) {
      throw new DataException(
          "A record in topic %s is not Avro in Confluent's wire format. Use the converter that the topic's writer uses."
              .formatted(topic));
    }
    int id = ByteBuffer.wrap(bytes).getInt(1);
    Readers.Typed typed = readerOf(id);
    try {
      input.open(bytes, AvroConverter.HEADER_BYTES);
      Object value = typed.reader().read(input);
      if (input.remaining() > 0) {
        throw new IOException("Bytes are left over");
      }
      return new SchemaAndValue(typed.schema(), value);
    } catch (IOException | AvroRuntimeException | UnsupportedOperationException e) {
      throw new DataException(
          "A record in topic %s does not fit its schema, id %d. Check that %s names the registry that the topic's writer used, and that the registry has kept its data."
              .formatted(topic, id, AvroConfig.URL),
          e);
    }
  }

  private Readers.Typed readerOf(int id) {
    Readers.Typed typed = readers.get(id);
    if (typed == null) {
      if (readers.size() >= MAX_CACHED) {
        readers.clear();
      }
      Schema.Parser parser =
          new Schema.Parser(NameValidator.NO_VALIDATION).setValidateDefaults(false);
      typed = Readers.of(parser.parse(registry.schemaOf(id)));
      readers.put(id, typed);
    }
    return typed;
  }
}
