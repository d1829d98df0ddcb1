package dev.lockstep.common.wire;

import dev.lockstep.common.stream.Image;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.LayoutText;
import dev.lockstep.common.value.Row;
import dev.lockstep.common.value.Sha256;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;

/**
 * The Connect schemas of one layout's records. Fields have no defaults, since converters put a
 * default in place of null. Each layout has its own schema name, since a registry refuses a field
 * whose type changes under the same name.
 */
final class TableSchemas {
  /** The schema parameter that tells consumers without a table definition what the columns are. */
  private static final String LAYOUT = "lockstep.layout";

  final Schema change;

  /** An upper bound on the bytes that JsonConverter adds to each record for the schema. */
  final long schemaBytes;

  /** An upper bound on the bytes of one row's field names in JSON. */
  final long namesBytes;

  private final Schema row;

  TableSchemas(Layout layout) {
    String described = Json.write(LayoutText.of(layout));
    String namespace = "lockstep.t" + hash(layout.table() + described);
    List<String> fields = Fields.of(layout);
    SchemaBuilder columns = SchemaBuilder.struct().name(namespace + ".Row").optional();
    for (int i = 0; i < fields.size(); i++) {
      columns.field(
          fields.get(i),
          switch (layout.columns().get(i).type().wireType()) {
            case LONG -> Schema.OPTIONAL_INT64_SCHEMA;
            case STRING -> Schema.OPTIONAL_STRING_SCHEMA;
            case BYTES -> Schema.OPTIONAL_BYTES_SCHEMA;
          });
    }
    row = columns.build();
    change =
        ofTable(namespace + ".Change")
            .parameter(LAYOUT, described)
            .field(Fields.TIME, Schema.OPTIONAL_INT64_SCHEMA)
            .field(Fields.TXN, Schema.OPTIONAL_STRING_SCHEMA)
            .field(Fields.POSITION, Schema.OPTIONAL_STRING_SCHEMA)
            .field(Fields.CASCADES, Schema.BOOLEAN_SCHEMA)
            .field(Fields.BEFORE, row)
            .field(Fields.AFTER, row)
            .build();

    namesBytes = fields.stream().mapToLong(field -> field.length() + 4).sum();
    schemaBytes = 4096 + 3L * described.length() + 2 * (namesBytes + 48L * fields.size());
  }

  @Nullable Struct struct(@Nullable Image image) {
    if (image == null) {
      return null;
    }
    Row values = ((Image.Plain) image).row();
    Struct struct = new Struct(row);
    List<Field> fields = row.fields();
    for (int i = 0; i < values.size(); i++) {
      struct.put(fields.get(i), values.get(i));
    }
    return struct;
  }

  static SchemaBuilder envelope(String name) {
    return SchemaBuilder.struct()
        .name(name)
        .field(Fields.VERSION, Schema.INT32_SCHEMA)
        .field(Fields.STREAM, Schema.STRING_SCHEMA)
        .field(Fields.RUN, Schema.STRING_SCHEMA)
        .field(Fields.SEQ, Schema.INT64_SCHEMA)
        .field(Fields.OP, Schema.STRING_SCHEMA);
  }

  static SchemaBuilder ofTable(String name) {
    return envelope(name)
        .field(Fields.DATABASE, Schema.STRING_SCHEMA)
        .field(Fields.TABLE, Schema.STRING_SCHEMA)
        .field(Fields.FINGERPRINT, Schema.STRING_SCHEMA);
  }

  private static String hash(String text) {
    return Sha256.hex(text.getBytes(StandardCharsets.UTF_8)).substring(0, 16);
  }
}
