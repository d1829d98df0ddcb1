package dev.lockstep.avro;

import java.io.IOException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import org.apache.avro.io.Encoder;
import org.apache.kafka.connect.data.Date;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.data.Time;
import org.apache.kafka.connect.data.Timestamp;
import org.apache.kafka.connect.errors.DataException;
import org.jspecify.annotations.Nullable;

/** Writes a Connect value straight to Avro's encoder, as {@link AvroSchemas} describes it. */
interface ValueWriter {
  void write(Object value, Encoder out) throws IOException;

  /** A place that may hold null: a field, an element, a key or a value. */
  record Slot(String name, Schema schema, ValueWriter writer, int nullBranch) {
    private static final int REQUIRED = -1;

    static Slot of(String name, Schema schema) {
      int nullBranch = !schema.isOptional() ? REQUIRED : AvroSchemas.nullComesFirst(schema) ? 0 : 1;
      return new Slot(name, schema, required(schema), nullBranch);
    }

    void write(@Nullable Object value, Encoder out) throws IOException {
      if (nullBranch != REQUIRED) {
        out.writeIndex(value == null ? nullBranch : 1 - nullBranch);
      }
      if (value != null) {
        writer.write(value, out);
      } else if (nullBranch == REQUIRED) {
        if (schema.defaultValue() == null) {
          throw new DataException(name + " is null, but its schema is not optional.");
        }
        writer.write(schema.defaultValue(), out);
      }
    }
  }

  /** The writer of a top-level value. Top-level bytes get no length prefix, as in Confluent's. */
  static ValueWriter of(Schema schema) {
    if (schema.type() != Schema.Type.BYTES) {
      return required(schema);
    }
    return (value, out) ->
        out.writeFixed(
            value instanceof BigDecimal decimal
                ? Decimal.fromLogical(schema, decimal)
                : bytesOf(value));
  }

  static byte[] bytesOf(Object value) {
    if (value instanceof ByteBuffer buffer) {
      byte[] bytes = new byte[buffer.remaining()];
      buffer.duplicate().get(bytes);
      return bytes;
    }
    return (byte[]) value;
  }

  private static ValueWriter required(Schema schema) {
    return switch (String.valueOf(schema.name())) {
      case Decimal.LOGICAL_NAME ->
          (value, out) -> out.writeBytes(Decimal.fromLogical(schema, (BigDecimal) value));
      case Date.LOGICAL_NAME ->
          (value, out) -> out.writeInt(Date.fromLogical(schema, (java.util.Date) value));
      case Time.LOGICAL_NAME ->
          (value, out) -> out.writeInt(Time.fromLogical(schema, (java.util.Date) value));
      case Timestamp.LOGICAL_NAME ->
          (value, out) -> out.writeLong(Timestamp.fromLogical(schema, (java.util.Date) value));
      default -> physical(schema);
    };
  }

  private static ValueWriter physical(Schema schema) {
    return switch (schema.type()) {
      case BOOLEAN -> (value, out) -> out.writeBoolean((Boolean) value);
      case INT8 -> (value, out) -> out.writeInt((Byte) value);
      case INT16 -> (value, out) -> out.writeInt((Short) value);
      case INT32 -> (value, out) -> out.writeInt((Integer) value);
      case INT64 -> (value, out) -> out.writeLong((Long) value);
      case FLOAT32 -> (value, out) -> out.writeFloat((Float) value);
      case FLOAT64 -> (value, out) -> out.writeDouble((Double) value);
      case STRING -> (value, out) -> out.writeString((String) value);
      case BYTES -> (value, out) -> out.writeBytes(bytesOf(value));
      case ARRAY -> array(schema);
      case MAP -> map(schema);
      case STRUCT -> struct(schema);
    };
  }

  private static ValueWriter array(Schema schema) {
    Slot element = Slot.of("An array's element", schema.valueSchema());
    return (value, out) -> {
      List<?> list = (List<?>) value;
      out.writeArrayStart();
      out.setItemCount(list.size());
      for (Object item : list) {
        out.startItem();
        element.write(item, out);
      }
      out.writeArrayEnd();
    };
  }

  /**
   * Writes a map. This serves for maps with other keys than strings too, because in Avro a map and
   * an array of entries have the same binary form.
   */
  private static ValueWriter map(Schema schema) {
    Slot keys = Slot.of("A map's key", schema.keySchema());
    Slot values = Slot.of("A map's value", schema.valueSchema());
    return (value, out) -> {
      Map<?, ?> map = (Map<?, ?>) value;
      out.writeMapStart();
      out.setItemCount(map.size());
      for (Map.Entry<?, ?> entry : map.entrySet()) {
        out.startItem();
        keys.write(entry.getKey(), out);
        values.write(entry.getValue(), out);
      }
      out.writeMapEnd();
    };
  }

  private static ValueWriter struct(Schema schema) {
    Field[] fields = schema.fields().toArray(Field[]::new);
    Slot[] slots =
        schema.fields().stream()
            .map(field -> Slot.of("Field " + field.name(), field.schema()))
            .toArray(Slot[]::new);
    boolean defaults =
        schema.fields().stream().anyMatch(field -> field.schema().defaultValue() != null);
    return (value, out) -> {
      Struct struct = (Struct) value;
      if (!struct.schema().equals(schema) && !struct.schema().fields().equals(schema.fields())) {
        throw new DataException(
            "A struct has other fields than its schema " + schema.name() + " gives.");
      }
      for (int i = 0; i < fields.length; i++) {
        // Struct.get is quicker, but replaces a null with the field's default.
        slots[i].write(
            defaults ? struct.getWithoutDefault(fields[i].name()) : struct.get(fields[i]), out);
      }
    };
  }
}
