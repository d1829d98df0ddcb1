package dev.lockstep.publish.debezium;

import java.util.Arrays;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.util.stream.IntStream;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;

import static dev.lockstep.publish.debezium.FieldType.named;

/** Debezium's fields for geometries and vectors. */
final class SpatialFields {
  /** MySQL stores an SRID, then WKB, in which a point's x follows the byte order and the type. */
  private static final int POINT_X = Integer.BYTES + 1 + Integer.BYTES;

  private SpatialFields() {}

  /** A struct must have its field's very schema, which is known only once the field is built. */
  interface StructValue {
    Struct in(Schema schema);
  }

  static FieldType geometry(boolean point) {
    return new FieldType(
        () -> {
          SchemaBuilder struct =
              point
                  ? named(SchemaBuilder::struct, "data.geometry.Point").get()
                      .doc("Geometry (POINT)")
                      .field("x", Schema.FLOAT64_SCHEMA)
                      .field("y", Schema.FLOAT64_SCHEMA)
                      .field("wkb", Schema.OPTIONAL_BYTES_SCHEMA)
                  : named(SchemaBuilder::struct, "data.geometry.Geometry").get()
                      .doc("Geometry")
                      .optional()
                      .field("wkb", Schema.BYTES_SCHEMA);
          return struct.field("srid", Schema.OPTIONAL_INT32_SCHEMA);
        },
        value -> (StructValue) schema -> geometry(schema, (byte[]) value, point));
  }

  private static Struct geometry(Schema schema, byte[] stored, boolean point) {
    ByteBuffer bytes = ByteBuffer.wrap(stored).order(ByteOrder.LITTLE_ENDIAN);
    int srid = bytes.getInt(0);
    Struct struct =
        new Struct(schema)
            .put("wkb", Arrays.copyOfRange(stored, Integer.BYTES, stored.length))
            .put("srid", srid == 0 ? null : srid);
    return point
        ? struct.put("x", bytes.getDouble(POINT_X)).put("y", bytes.getDouble(POINT_X + Double.BYTES))
        : struct;
  }

  static FieldType vector() {
    return new FieldType(
        named(() -> SchemaBuilder.array(Schema.FLOAT32_SCHEMA), "data.FloatVector"),
        value -> {
          FloatBuffer floats = ByteBuffer.wrap((byte[]) value).order(ByteOrder.LITTLE_ENDIAN).asFloatBuffer();
          return IntStream.range(0, floats.limit()).mapToObj(floats::get).toList();
        });
  }
}
