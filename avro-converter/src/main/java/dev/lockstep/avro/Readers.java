package dev.lockstep.avro;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import org.apache.avro.JsonProperties;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.apache.avro.io.Decoder;
import org.apache.kafka.connect.data.Date;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.data.Time;
import org.apache.kafka.connect.data.Timestamp;
import org.apache.kafka.connect.errors.DataException;
import org.jspecify.annotations.Nullable;

/** Turns one Avro schema into a Connect schema, and a reader that builds its values directly. */
final class Readers {
  interface Reader {
    @Nullable Object read(Input in) throws IOException;
  }

  record Typed(org.apache.kafka.connect.data.Schema schema, Reader reader) {}

  private final Set<String> open = new HashSet<>();

  private Readers() {}

  static Typed of(Schema avro) {
    Typed typed = new Readers().translate(avro, false, null);
    // Top-level bytes have no length prefix.
    return avro.getType() == Schema.Type.BYTES
        ? new Typed(typed.schema(), in -> logical(typed.schema(), in.fixed(in.remaining())))
        : typed;
  }

  private Typed translate(Schema avro, boolean optional, @Nullable Object fallback) {
    if (avro.isUnion()) {
      return union(avro.getTypes(), fallback);
    }
    Draft draft = draft(avro);
    SchemaBuilder builder = draft.builder();
    annotate(avro, builder);
    if (optional || avro.getType() == Schema.Type.NULL) {
      builder.optional();
    }
    if (fallback != null && builder.type().isPrimitive()) {
      builder.defaultValue(logical(builder, narrow(builder.type(), fallback)));
    }
    org.apache.kafka.connect.data.Schema schema = builder.build();
    Reader reader = draft.reader().apply(schema);
    boolean converts = schema.name() != null && schema.type().isPrimitive();
    return new Typed(schema, converts ? in -> logical(schema, reader.read(in)) : reader);
  }

  /**
   * A schema still being built. Its reader is made later, since a struct's needs the built schema.
   */
  private record Draft(
      SchemaBuilder builder, Function<org.apache.kafka.connect.data.Schema, Reader> reader) {}

  private static Draft plain(SchemaBuilder builder, Reader reader) {
    return new Draft(builder, schema -> reader);
  }

  private Draft draft(Schema avro) {
    return switch (avro.getType()) {
      case NULL -> plain(SchemaBuilder.string(), in -> null);
      case BOOLEAN -> plain(SchemaBuilder.bool(), in -> in.decoder().readBoolean());
      case INT ->
          switch (String.valueOf(avro.getProp(Props.TYPE))) {
            case "int8" -> plain(SchemaBuilder.int8(), in -> (byte) in.decoder().readInt());
            case "int16" -> plain(SchemaBuilder.int16(), in -> (short) in.decoder().readInt());
            default -> plain(SchemaBuilder.int32(), in -> in.decoder().readInt());
          };
      case LONG -> plain(SchemaBuilder.int64(), in -> in.decoder().readLong());
      case FLOAT -> plain(SchemaBuilder.float32(), in -> in.decoder().readFloat());
      case DOUBLE -> plain(SchemaBuilder.float64(), in -> in.decoder().readDouble());
      case STRING -> plain(SchemaBuilder.string(), Input::string);
      case BYTES -> plain(SchemaBuilder.bytes(), Input::bytes);
      case FIXED -> plain(SchemaBuilder.bytes(), in -> in.fixed(avro.getFixedSize()));
      case ENUM ->
          plain(
              SchemaBuilder.string(),
              in -> avro.getEnumSymbols().get(in.choice(avro.getEnumSymbols().size())));
      case MAP -> map(Schema.create(Schema.Type.STRING), avro.getValueType());
      case ARRAY -> array(avro.getElementType());
      case RECORD -> struct(avro);
      case UNION -> throw new IllegalArgumentException("A union has no draft");
    };
  }

  private Draft array(Schema element) {
    if (element.getType() == Schema.Type.RECORD
        && (Props.MAP_ENTRY.equals(element.getProp(Props.INTERNAL_TYPE))
            || element.getFullName().equals("io.confluent.connect.avro." + Props.MAP_ENTRY))) {
      return map(element.getFields().get(0).schema(), element.getFields().get(1).schema());
    }
    Typed items = translate(element, false, null);
    return plain(
        SchemaBuilder.array(items.schema()),
        in -> {
          Decoder decoder = in.decoder();
          List<@Nullable Object> list = new ArrayList<>();
          for (long count = decoder.readArrayStart(); count > 0; count = decoder.arrayNext()) {
            for (long i = 0; i < count; i++) {
              list.add(items.reader().read(in));
            }
          }
          return list;
        });
  }

  private Draft map(Schema key, Schema value) {
    Typed keys = translate(key, false, null);
    Typed values = translate(value, false, null);
    return plain(
        SchemaBuilder.map(keys.schema(), values.schema()),
        in -> {
          Decoder decoder = in.decoder();
          Map<@Nullable Object, @Nullable Object> map = new LinkedHashMap<>();
          for (long count = decoder.readMapStart(); count > 0; count = decoder.mapNext()) {
            for (long i = 0; i < count; i++) {
              map.put(keys.reader().read(in), values.reader().read(in));
            }
          }
          return map;
        });
  }

  private Draft struct(Schema avro) {
    if (!open.add(avro.getFullName())) {
      throw new DataException(
          "Avro record %s contains itself, which this converter cannot read."
              .formatted(avro.getFullName()));
    }
    SchemaBuilder builder = SchemaBuilder.struct();
    Reader[] readers = new Reader[avro.getFields().size()];
    for (Schema.Field field : avro.getFields()) {
      Object fallback = field.defaultVal();
      Typed typed =
          translate(
              field.schema(), false, fallback instanceof JsonProperties.Null ? null : fallback);
      builder.field(
          Objects.requireNonNullElse(field.getProp(Props.FIELD_NAME), field.name()),
          typed.schema());
      readers[field.pos()] = typed.reader();
    }
    open.remove(avro.getFullName());
    Field[] fields = builder.fields().toArray(Field[]::new);
    return new Draft(
        builder,
        schema ->
            in -> {
              Struct struct = new Struct(schema);
              for (int i = 0; i < fields.length; i++) {
                Object value = readers[i].read(in);
                if (value != null) {
                  struct.put(fields[i], value);
                }
              }
              return struct;
            });
  }

  /**
   * A union of one type and null is an optional; one of several types is a struct with a field for
   * each.
   */
  private Typed union(List<Schema> branches, @Nullable Object fallback) {
    List<Schema> types =
        branches.stream().filter(type -> type.getType() != Schema.Type.NULL).toList();
    int count = branches.size();
    boolean optional = types.size() < count;
    if (types.size() == 1) {
      Typed only = translate(types.get(0), optional, fallback);
      Reader reader = only.reader();
      int present = branches.indexOf(types.get(0));
      return new Typed(only.schema(), in -> in.choice(count) == present ? reader.read(in) : null);
    }
    SchemaBuilder builder = SchemaBuilder.struct().name("io.confluent.connect.avro.Union");
    Map<String, Reader> readers = new HashMap<>();
    for (Schema type : types) {
      Typed typed = translate(type, true, null);
      builder.field(type.getFullName(), typed.schema());
      readers.put(type.getFullName(), typed.reader());
    }
    org.apache.kafka.connect.data.Schema schema = (optional ? builder.optional() : builder).build();
    return new Typed(
        schema,
        in -> {
          String name = branches.get(in.choice(count)).getFullName();
          Reader reader = readers.get(name);
          return reader == null ? null : new Struct(schema).put(name, reader.read(in));
        });
  }

  private static void annotate(Schema avro, SchemaBuilder builder) {
    if (avro.getObjectProp(Props.PARAMETERS) instanceof Map<?, ?> parameters) {
      parameters.forEach((key, value) -> builder.parameter(key.toString(), String.valueOf(value)));
    }
    if (avro.getObjectProp(Props.VERSION) instanceof Integer version) {
      builder.version(version);
    }
    if (avro.getProp(Props.DOC) != null) {
      builder.doc(avro.getProp(Props.DOC));
    }
    if (avro.getProp(Props.NAME) != null) {
      builder.name(avro.getProp(Props.NAME));
    } else if (avro.getType() == Schema.Type.RECORD) {
      builder.name(avro.getFullName().startsWith(Props.UNNAMED) ? null : avro.getFullName());
    } else if (avro.getLogicalType() instanceof LogicalTypes.Decimal decimal) {
      builder
          .name(Decimal.LOGICAL_NAME)
          .parameter(Decimal.SCALE_FIELD, Integer.toString(decimal.getScale()))
          .parameter(Props.PRECISION, Integer.toString(decimal.getPrecision()));
    } else if (avro.getLogicalType() instanceof LogicalTypes.Date) {
      builder.name(Date.LOGICAL_NAME);
    } else if (avro.getLogicalType() instanceof LogicalTypes.TimeMillis) {
      builder.name(Time.LOGICAL_NAME);
    } else if (avro.getLogicalType() instanceof LogicalTypes.TimestampMillis) {
      builder.name(Timestamp.LOGICAL_NAME);
    }
  }

  private static Object narrow(org.apache.kafka.connect.data.Schema.Type type, Object value) {
    return switch (type) {
      case INT8 -> (Object) ((Number) value).byteValue();
      case INT16 -> (Object) ((Number) value).shortValue();
      default -> value;
    };
  }

  private static @Nullable Object logical(
      org.apache.kafka.connect.data.Schema schema, @Nullable Object value) {
    if (value == null) {
      return null;
    }
    return switch (String.valueOf(schema.name())) {
      case Decimal.LOGICAL_NAME -> Decimal.toLogical(schema, (byte[]) value);
      case Date.LOGICAL_NAME -> Date.toLogical(schema, (Integer) value);
      case Time.LOGICAL_NAME -> Time.toLogical(schema, (Integer) value);
      case Timestamp.LOGICAL_NAME -> Timestamp.toLogical(schema, (Long) value);
      default -> value;
    };
  }
}
