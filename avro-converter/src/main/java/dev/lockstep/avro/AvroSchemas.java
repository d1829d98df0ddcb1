package dev.lockstep.avro;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.avro.JsonProperties;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.apache.kafka.connect.data.Date;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Time;
import org.apache.kafka.connect.data.Timestamp;
import org.jspecify.annotations.Nullable;

/** Translates one Connect schema to Avro. {@link ValueWriter} writes what this describes. */
final class AvroSchemas {
  private static final int DEFAULT_PRECISION = 64;
  private static final Set<String> RESERVED =
      Set.of("null", "boolean", "int", "long", "float", "double", "bytes", "string");

  private final Map<org.apache.kafka.connect.data.Schema, Schema> records = new HashMap<>();
  private final Set<String> recordNames = new HashSet<>(RESERVED);

  private AvroSchemas() {}

  /** The result is never a union, since a top-level null is written as a null record. */
  static Schema of(org.apache.kafka.connect.data.Schema schema) {
    return new AvroSchemas().required(schema);
  }

  /**
   * Whether null is the first branch of the field's union. Avro requires a default to have the type
   * of the first branch.
   */
  static boolean nullComesFirst(org.apache.kafka.connect.data.Schema schema) {
    return defaultOf(schema) == null;
  }

  /** Avro's maps have string keys; a map with other keys becomes an array of entries. */
  static boolean hasStringKeys(org.apache.kafka.connect.data.Schema map) {
    return map.keySchema().type() == org.apache.kafka.connect.data.Schema.Type.STRING
        && !map.keySchema().isOptional();
  }

  private Schema translate(org.apache.kafka.connect.data.Schema schema) {
    Schema type = required(schema);
    if (!schema.isOptional()) {
      return type;
    }
    Schema nothing = Schema.create(Schema.Type.NULL);
    return nullComesFirst(schema)
        ? Schema.createUnion(nothing, type)
        : Schema.createUnion(type, nothing);
  }

  private Schema required(org.apache.kafka.connect.data.Schema schema) {
    Schema known = records.get(schema);
    if (known != null) {
      return known;
    }
    Schema avro =
        switch (schema.type()) {
          case BOOLEAN -> Schema.create(Schema.Type.BOOLEAN);
          case INT8, INT16 -> {
            Schema narrow = Schema.create(Schema.Type.INT);
            narrow.addProp(Props.TYPE, schema.type().getName());
            yield narrow;
          }
          case INT32 -> Schema.create(Schema.Type.INT);
          case INT64 -> Schema.create(Schema.Type.LONG);
          case FLOAT32 -> Schema.create(Schema.Type.FLOAT);
          case FLOAT64 -> Schema.create(Schema.Type.DOUBLE);
          case STRING -> Schema.create(Schema.Type.STRING);
          case BYTES -> Schema.create(Schema.Type.BYTES);
          case ARRAY -> Schema.createArray(translate(schema.valueSchema()));
          case MAP ->
              hasStringKeys(schema)
                  ? Schema.createMap(translate(schema.valueSchema()))
                  : Schema.createArray(entry(schema));
          case STRUCT -> record(schema);
        };
    annotate(schema, avro);
    return avro;
  }

  private Schema entry(org.apache.kafka.connect.data.Schema map) {
    Schema entry = newRecord("io.confluent.connect.avro." + Props.MAP_ENTRY);
    entry.addProp(Props.INTERNAL_TYPE, Props.MAP_ENTRY);
    entry.setFields(List.of(field("key", map.keySchema()), field("value", map.valueSchema())));
    return entry;
  }

  private Schema record(org.apache.kafka.connect.data.Schema struct) {
    Schema record = newRecord(Objects.requireNonNullElse(struct.name(), Props.UNNAMED));
    records.put(struct, record);
    Set<String> taken =
        struct.fields().stream().map(Field::name).collect(Collectors.toCollection(HashSet::new));
    List<Schema.Field> fields = new ArrayList<>();
    for (Field field : struct.fields()) {
      String legal = legal(field.name());
      if (legal.equals(field.name())) {
        fields.add(field(legal, field.schema()));
      } else {
        Schema.Field renamed = field(unique(legal, taken), field.schema());
        renamed.addProp(Props.FIELD_NAME, field.name());
        fields.add(renamed);
      }
    }
    record.setFields(fields);
    return record;
  }

  private Schema newRecord(String name) {
    List<String> parts = new ArrayList<>(List.of(name.split("\\.", -1)));
    parts.replaceAll(part -> legal(part));
    return Schema.createRecord(unique(String.join(".", parts), recordNames), null, null, false);
  }

  private Schema.Field field(String name, org.apache.kafka.connect.data.Schema schema) {
    Object fallback = defaultOf(schema);
    return new Schema.Field(
        name,
        translate(schema),
        null,
        fallback == null && schema.isOptional() ? JsonProperties.NULL_VALUE : fallback);
  }

  /** Only the defaults of primitive and logical types are carried. */
  private static @Nullable Object defaultOf(org.apache.kafka.connect.data.Schema schema) {
    Object value = schema.defaultValue();
    if (value == null || !schema.type().isPrimitive()) {
      return null;
    }
    if (value instanceof BigDecimal decimal) {
      return Decimal.fromLogical(schema, decimal);
    }
    if (value instanceof java.util.Date date) {
      return switch (String.valueOf(schema.name())) {
        case Date.LOGICAL_NAME -> (Object) Date.fromLogical(schema, date);
        case Time.LOGICAL_NAME -> (Object) Time.fromLogical(schema, date);
        default -> (Object) Timestamp.fromLogical(schema, date);
      };
    }
    return switch (schema.type()) {
      case INT8, INT16 -> (Object) ((Number) value).intValue();
      case BYTES -> ValueWriter.bytesOf(value);
      default -> value;
    };
  }

  private static void annotate(org.apache.kafka.connect.data.Schema schema, Schema avro) {
    if (schema.name() != null) {
      avro.addProp(Props.NAME, schema.name());
    }
    if (schema.version() != null) {
      avro.addProp(Props.VERSION, schema.version());
    }
    if (schema.doc() != null) {
      avro.addProp(Props.DOC, schema.doc());
    }
    Map<String, String> parameters = Objects.requireNonNullElse(schema.parameters(), Map.of());
    if (!parameters.isEmpty()) {
      avro.addProp(Props.PARAMETERS, new TreeMap<>(parameters));
    }
    switch (String.valueOf(schema.name())) {
      case Date.LOGICAL_NAME -> LogicalTypes.date().addToSchema(avro);
      case Time.LOGICAL_NAME -> LogicalTypes.timeMillis().addToSchema(avro);
      case Timestamp.LOGICAL_NAME -> LogicalTypes.timestampMillis().addToSchema(avro);
      case Decimal.LOGICAL_NAME -> {
        int scale = Integer.parseInt(parameters.getOrDefault(Decimal.SCALE_FIELD, "0"));
        String precision = parameters.get(Props.PRECISION);
        // Avro's decimal has no negative scale; the Connect parameters still carry it.
        if (scale >= 0) {
          int digits = precision == null ? DEFAULT_PRECISION : Integer.parseInt(precision);
          LogicalTypes.decimal(Math.max(digits, scale), scale).addToSchema(avro);
        }
      }
      default -> {}
    }
  }

  private static String legal(String name) {
    String scrubbed = name.replaceAll("[^A-Za-z0-9_]", "_");
    return scrubbed.isEmpty() || Character.isDigit(scrubbed.charAt(0)) ? "_" + scrubbed : scrubbed;
  }

  private static String unique(String name, Set<String> taken) {
    String candidate = name;
    for (int n = 2; !taken.add(candidate); n++) {
      candidate = name + n;
    }
    return candidate;
  }
}
