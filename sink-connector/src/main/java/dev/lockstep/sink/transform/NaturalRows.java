package dev.lockstep.sink.transform;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.value.Row;
import java.util.List;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;

/** One layout's rows and keys as structs, with the columns' own names and natural types. */
final class NaturalRows {
  private final Layout layout;
  private final List<NaturalType> types;
  private final boolean nullsInvalidValues;
  private final @Nullable Schema keySchema;

  NaturalRows(Layout layout, String name, TransformConfig config) {
    this.layout = layout;
    types =
        layout.columns().stream()
            .map(column -> NaturalType.of(column.type(), config.temporalsAsText()))
            .toList();
    nullsInvalidValues = config.nullsInvalidValues();
    SchemaBuilder key = SchemaBuilder.struct().name(name + ".Key");
    layout.key().forEach(column -> addField(key, column));
    keySchema = layout.key().isEmpty() ? null : key.build();
  }

  /** Null for a table without a key. */
  @Nullable Schema keySchema() {
    return keySchema;
  }

  SchemaBuilder columns() {
    SchemaBuilder struct = SchemaBuilder.struct();
    for (int column = 0; column < types.size(); column++) {
      addField(struct, column);
    }
    return struct;
  }

  // Only key columns are required, since a record does not say which others are NOT NULL.
  private void addField(SchemaBuilder struct, int column) {
    SchemaBuilder type = types.get(column).schema().get();
    struct.field(
        layout.columns().get(column).name(),
        (layout.key().contains(column) ? type : type.optional()).build());
  }

  @Nullable Struct key(Row row) {
    if (keySchema == null) {
      return null;
    }
    Struct key = new Struct(keySchema);
    for (int i = 0; i < layout.key().size(); i++) {
      key.put(keySchema.fields().get(i), value(row, layout.key().get(i)));
    }
    return key;
  }

  /** The schema begins with the {@link #columns}. */
  Struct struct(Schema schema, Row row) {
    Struct struct = new Struct(schema);
    for (int column = 0; column < types.size(); column++) {
      struct.put(schema.fields().get(column), value(row, column));
    }
    return struct;
  }

  private @Nullable Object value(Row row, int column) {
    Object carried = row.get(column);
    if (carried == null) {
      return null;
    }
    Object value = types.get(column).convert().apply(carried);
    if (value == null && (!nullsInvalidValues || layout.key().contains(column))) {
      throw layout.inColumn(
          column,
          new Refusal(
              "Its Connect type cannot hold a value: a zero or invalid date, a time outside one day, or a character that Java does not know. Set the transform's %s=text to keep dates and times as they are, or, outside a key, %s=null."
                  .formatted(TransformConfig.TEMPORALS, TransformConfig.INVALID_VALUES)));
    }
    return value;
  }
}
