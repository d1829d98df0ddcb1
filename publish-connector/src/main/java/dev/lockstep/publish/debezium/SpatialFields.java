package dev.lockstep.publish.debezium;

import static dev.lockstep.publish.debezium.FieldType.named;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;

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
        point ? SpatialFields::pointSchema : SpatialFields::geometrySchema,
        value -> (StructValue) schema -> geometry(schema, (byte[]) value, point));
  }

  private static SchemaBuilder pointSchema() {
    return FieldType.struct("io.debezium.data.geometry.Point", 1)
        .doc("Geometry (POINT)")
        .field("x", Schema.FLOAT64_SCHEMA)
        .field("y", Schema.FLOAT64_SCHEMA)
        .field("wkb", Schema.OPTIONAL_BYTES_SCHEMA)
        .field("srid", Schema.OPTIONAL_INT32_SCHEMA);
  }

  /** As in Debezium, a geometry's field is optional even for a NOT NULL column. */
  private static SchemaBuilder geometrySchema() {
    return FieldType.struct("io.debezium.data.geometry.Geometry", 2)
        .doc("Geometry")
        .optional()
        .field("wkb", Schema.BYTES_SCHEMA)
        .field("srid", Schema.OPTIONAL_INT32_SCHEMA)
        .field(
            "extensions",
            SchemaBuilder.map(Schema.STRING_SCHEMA, Schema.STRING_SCHEMA).optional().build());
  }

  private static Struct geometry(Schema schema, byte[] stored, boolean point) {
    ByteBuffer bytes = ByteBuffer.wrap(stored).order(ByteOrder.LITTLE_ENDIAN);
    int srid = bytes.getInt(0);
    Struct struct =
        new Struct(schema)
            .put("wkb", Arrays.copyOfRange(stored, Integer.BYTES, stored.length))
            .put("srid", srid == 0 ? null : srid);
    return point
        ? struct
            .put("x", bytes.getDouble(POINT_X))
            .put("y", bytes.getDouble(POINT_X + Double.BYTES))
        : struct;
  }

  static FieldType vector() {
    return new FieldType(
        named(() -> SchemaBuilder.array(Schema.FLOAT32_SCHEMA), "data.FloatVector"),
        value -> {
          FloatBuffer floats =
              ByteBuffer.wrap((byte[]) value).order(ByteOrder.LITTLE_ENDIAN).asFloatBuffer();
          return IntStream.range(0, floats.limit()).mapToObj(floats::get).toList();
        });
  }
}
