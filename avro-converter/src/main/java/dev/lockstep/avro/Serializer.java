package dev.lockstep.avro;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Map;
import org.apache.avro.io.BinaryEncoder;
import org.apache.avro.io.EncoderFactory;
import org.apache.kafka.connect.data.ConnectSchema;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.errors.DataException;
import org.jspecify.annotations.Nullable;

/** Turns values into records. Each schema is translated once, and registered once per topic. */
final class Serializer {
  private static final int MAX_CACHED = 10_000;
  private static final byte[] HEADER = {AvroConverter.MAGIC, 0, 0, 0, 0};

  private record Plan(
      String avro, @Nullable String recordName, ValueWriter writer, Map<String, Integer> ids) {}

  private final Registry registry;
  private final SubjectStrategy strategy;
  private final boolean isKey;
  private final Map<Schema, Plan> plans = new HashMap<>();

  // Caches plans by identity, because hashing or comparing a schema walks all of it, and most
  // connectors reuse one instance.
  private final IdentityHashMap<Schema, Plan> instances = new IdentityHashMap<>();
  private final ByteArrayOutputStream buffer = new ByteArrayOutputStream();
  private final BinaryEncoder encoder = EncoderFactory.get().binaryEncoder(buffer, null);

  Serializer(Registry registry, SubjectStrategy strategy, boolean isKey) {
    this.registry = registry;
    this.strategy = strategy;
    this.isKey = isKey;
  }

  byte[] serialize(String topic, @Nullable Schema schema, Object value) {
    Plan plan = planOf(schema == null ? infer(topic, value) : schema);
    Integer id = plan.ids().get(topic);
    if (id == null) {
      id = registry.idOf(strategy.subject(topic, isKey, plan.recordName()), plan.avro());
      plan.ids().put(topic, id);
    }
    try {
      // A value that failed halfway has left bytes in the encoder.
      encoder.flush();
      buffer.reset();
      encoder.writeFixed(HEADER);
      plan.writer().write(value, encoder);
      encoder.flush();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } catch (ClassCastException e) {
      throw new DataException(
          "A value for topic " + topic + " is not of the type that its schema gives.", e);
    }
    return ByteBuffer.wrap(buffer.toByteArray()).putInt(1, id).array();
  }

  private Plan planOf(Schema schema) {
    Plan plan = instances.get(schema);
    if (plan == null) {
      if (instances.size() >= MAX_CACHED) {
        instances.clear();
      }
      if (plans.size() >= MAX_CACHED) {
        plans.clear();
      }
      plan = plans.computeIfAbsent(schema, Serializer::plan);
      instances.put(schema, plan);
    }
    return plan;
  }

  private static Plan plan(Schema schema) {
    org.apache.avro.Schema avro = AvroSchemas.of(schema);
    boolean named = schema.type() == Schema.Type.STRUCT && schema.name() != null;
    return new Plan(
        avro.toString(),
        named ? avro.getFullName() : null,
        ValueWriter.of(schema),
        new HashMap<>());
  }

  private static Schema infer(String topic, Object value) {
    Schema.Type type = ConnectSchema.schemaType(value.getClass());
    if (type == null || !type.isPrimitive()) {
      throw new DataException(
          "A %s for topic %s has no schema, and Avro needs one. Have the connector or transform give schemas, or use JsonConverter."
              .formatted(value.getClass().getSimpleName(), topic));
    }
    return new ConnectSchema(type);
  }
}
