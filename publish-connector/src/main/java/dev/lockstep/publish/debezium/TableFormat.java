package dev.lockstep.publish.debezium;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.table.ColumnFilter;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.value.Row;
import dev.lockstep.publish.config.NameAdjustment;
import dev.lockstep.publish.config.PublishConfig;
import dev.lockstep.publish.config.ValueModes;
import dev.lockstep.publish.tables.PublishedColumn;
import dev.lockstep.publish.tables.PublishedTable;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;

/** One table's topic, and its keys, rows and envelopes while its columns stay as they are. */
public final class TableFormat {
  private final String topic;
  private final Layout layout;
  private final List<FieldType> types;
  private final List<Integer> published;
  private final List<Integer> required;
  private final List<String> virtual;
  private final boolean convertsInexact;
  private final @Nullable Schema keySchema;
  private final Schema rowSchema;
  private final Schema envelopeSchema;

  public TableFormat(
      PublishedTable table, String topic, ColumnFilter filter, PublishConfig config) {
    this.topic = topic;
    this.layout = table.layout();
    this.convertsInexact = config.convertsInexactValues();
    ValueModes modes = config.valueModes();
    List<PublishedColumn> columns = table.columns();
    types = columns.stream().map(column -> FieldType.of(column, modes)).toList();
    published = positions(columns, column -> !filter.excludes(table.id(), column.name()));
    required = positions(columns, column -> !column.optional());
    virtual =
        published.stream()
            .map(columns::get)
            .filter(PublishedColumn::virtual)
            .map(PublishedColumn::name)
            .toList();
    String name = config.schemaNames().schema(topic);
    NameAdjustment names = config.fieldNames();
    keySchema =
        table.key().isEmpty()
            ? null
            : struct(columns, table.key(), names).name(name + ".Key").build();
    rowSchema = struct(columns, published, names).name(name + ".Value").optional().build();
    envelopeSchema =
        FieldType.struct(name + ".Envelope", 2)
            .field("before", rowSchema)
            .field("after", rowSchema)
            .field("source", SourceInfo.SCHEMA)
            .field("transaction", TransactionInfo.BLOCK)
            .field("op", Schema.STRING_SCHEMA)
            .field("ts_ms", Schema.OPTIONAL_INT64_SCHEMA)
            .field("ts_us", Schema.OPTIONAL_INT64_SCHEMA)
            .field("ts_ns", Schema.OPTIONAL_INT64_SCHEMA)
            .build();
  }

  private static List<Integer> positions(
      List<PublishedColumn> columns, Predicate<PublishedColumn> test) {
    return IntStream.range(0, columns.size())
        .filter(i -> test.test(columns.get(i)))
        .boxed()
        .toList();
  }

  private SchemaBuilder struct(
      List<PublishedColumn> columns, List<Integer> positions, NameAdjustment names) {
    SchemaBuilder struct = SchemaBuilder.struct();
    for (int position : positions) {
      PublishedColumn column = columns.get(position);
      String name = names.field(column.name());
      if (struct.field(name) != null) {
        throw layout.inColumn(
            position,
            new Refusal(
                "Its field would be called '%s', as another column's is. Set field.name.adjustment.mode=avro_unicode, or leave one out with column.exclude.list."
                    .formatted(name)));
      }
      struct.field(name, fieldSchema(column, types.get(position)));
    }
    return struct;
  }

  /** An optional field has no default, since converters would put it in place of NULL. */
  private static Schema fieldSchema(PublishedColumn column, FieldType type) {
    SchemaBuilder schema = type.schema().get();
    Object usual = column.defaultValue() == null ? null : column.defaultValue().get(0);
    if (column.optional()) {
      schema.optional();
    } else if (usual != null) {
      Object value = type.convert().apply(usual);
      schema.defaultValue(value instanceof FieldType.Inexact inexact ? inexact.nearest() : value);
    }
    return schema.build();
  }

  public String topic() {
    return topic;
  }

  public Layout layout() {
    return layout;
  }

  /** Whether the row has no NULL where the schema allows none. */
  public boolean admits(Row row) {
    for (int position : required) {
      if (row.get(position) == null) {
        return false;
      }
    }
    return true;
  }

  /** Refuses a published virtual column, for copied rows that have NULL in place of its values. */
  public void requireNoVirtualColumn() {
    if (!virtual.isEmpty() && !convertsInexact) {
      throw new Refusal(
          "MySQL fails to compute a virtual column of %s for some row, so the source's copy lacks the values of %s. Leave those out with column.exclude.list, or set %s=convert to publish null; then restart the task."
              .formatted(layout.table(), virtual, PublishConfig.INEXACT_VALUES));
    }
  }

  /** Null for a table without a key. */
  public @Nullable Struct key(Row row) {
    return keySchema == null ? null : values(keySchema, layout.key(), row);
  }

  public Struct envelope(
      String op,
      @Nullable Row before,
      @Nullable Row after,
      Struct source,
      @Nullable Struct transaction,
      Instant now) {
    long micros = TimeUnit.SECONDS.toMicros(now.getEpochSecond()) + now.getNano() / 1000;
    return new Struct(envelopeSchema)
        .put("before", before == null ? null : values(rowSchema, published, before))
        .put("after", after == null ? null : values(rowSchema, published, after))
        .put("source", source)
        .put("transaction", transaction)
        .put("op", op)
        .put("ts_ms", micros / 1000)
        .put("ts_us", micros)
        .put("ts_ns", micros * 1000);
  }

  private Struct values(Schema schema, List<Integer> positions, Row row) {
    Struct struct = new Struct(schema);
    List<Field> fields = schema.fields();
    for (int i = 0; i < positions.size(); i++) {
      Field field = fields.get(i);
      struct.put(field, value(field.schema(), positions.get(i), row));
    }
    return struct;
  }

  private @Nullable Object value(Schema schema, int position, Row row) {
    Object carried = row.get(position);
    Object value = carried == null ? null : types.get(position).convert().apply(carried);
    if (value instanceof SpatialFields.StructValue struct) {
      return struct.in(schema);
    } else if (!(value instanceof FieldType.Inexact inexact)) {
      return value;
    } else if (!convertsInexact) {
      throw layout.inColumn(position, refusal(inexact, row, layout.key().contains(position)));
    } else {
      return inexact.nullIfOptional() && schema.isOptional() ? null : inexact.nearest();
    }
  }

  private Refusal refusal(FieldType.Inexact inexact, Row row, boolean inKey) {
    return new Refusal(
        "%s holds %s, which Debezium's format would change. Set %s%s=convert to publish what Debezium does, or leave the %s.exclude.list; then restart the task."
            .formatted(
                keySchema == null ? "A row" : "The row " + layout.describeKey(layout.keyOf(row)),
                inexact.what(),
                inexact.remedy() == null ? "" : inexact.remedy() + " to keep it, set ",
                PublishConfig.INEXACT_VALUES,
                inKey ? "table out with table" : "column out with column"));
  }
}
