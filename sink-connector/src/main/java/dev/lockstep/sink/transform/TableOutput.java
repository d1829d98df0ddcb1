package dev.lockstep.sink.transform;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.stream.Image;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.value.Row;
import dev.lockstep.sink.transform.TransformConfig.Deletes;
import org.apache.kafka.connect.connector.ConnectRecord;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;

/** Makes the records of one table with one layout. Null stands for no record. */
final class TableOutput {
  private static final String DELETED = "__deleted";
  private static final String OLD_KEY = "lockstep.old.key";
  private static final Schema SOURCE =
      SchemaBuilder.struct()
          .name("lockstep.Source")
          .field("db", Schema.STRING_SCHEMA)
          .field("table", Schema.STRING_SCHEMA)
          .field("ts_ms", Schema.OPTIONAL_INT64_SCHEMA)
          .build();

  private final Layout layout;
  private final boolean wanted;
  private final boolean flat;
  private final Deletes deletes;
  private final boolean passesKeyChanges;
  private final String topic;
  private final NaturalRows rows;
  private final Schema rowSchema;
  private final Schema valueSchema;

  TableOutput(Layout layout, String streamTopic, TransformConfig config) {
    this.layout = layout;
    wanted = config.takes(layout.table());
    flat = config.isFlat();
    deletes = config.deletes();
    passesKeyChanges = config.passesKeyChanges();
    topic = TopicNames.of(config.topicPattern(), streamTopic, layout.table());
    rows = new NaturalRows(layout, topic, config);
    SchemaBuilder row = rows.columns().name(topic + ".Value");
    if (wanted && flat && deletes == Deletes.RECORD) {
      if (row.field(DELETED) != null) {
        throw new Refusal(
            "%s has a column %s, which is the name that marks a deleted flat row. Change the transform's %s or %s."
                .formatted(
                    layout.table(), DELETED, TransformConfig.DELETES, TransformConfig.FORMAT));
      }
      row.field(DELETED, Schema.BOOLEAN_SCHEMA);
    }
    rowSchema = (flat ? row : row.optional()).build();
    valueSchema = flat ? rowSchema : envelopeSchema(topic, rowSchema);
  }

  private static Schema envelopeSchema(String topic, Schema row) {
    return SchemaBuilder.struct()
        .name(topic + ".Envelope")
        .field("before", row)
        .field("after", row)
        .field("source", SOURCE)
        .field("op", Schema.STRING_SCHEMA)
        .field("ts_ms", Schema.OPTIONAL_INT64_SCHEMA)
        .build();
  }

  <R extends ConnectRecord<R>> @Nullable R copied(R record, Image image) {
    if (!wanted) {
      return null;
    }
    Row row = image.row(layout);
    return output(record, row, value("r", null, row, null));
  }

  <R extends ConnectRecord<R>> @Nullable R change(R record, Message.Change change) {
    if (!wanted) {
      return null;
    }
    Row before = rowOf(change.before());
    Row after = rowOf(change.after());
    if (after == null) {
      return delete(record, requireNonNull(before), change.time());
    }
    R output =
        output(record, after, value(before == null ? "c" : "u", before, after, change.time()));
    if (before != null && !before.project(layout.key()).equals(after.project(layout.key()))) {
      if (!passesKeyChanges) {
        throw new Refusal(
            "An update changed the key of a row of %s from %s. A transform cannot add the delete of the old key, so a consumer that goes by key would keep both rows. Set the transform's %s=pass to go on, and remove the old row downstream."
                .formatted(layout.table(), rows.key(before), TransformConfig.KEY_CHANGES));
      }
      output.headers().add(OLD_KEY, rows.key(before), rows.keySchema());
    }
    return output;
  }

  private <R extends ConnectRecord<R>> @Nullable R delete(R record, Row row, long time) {
    if (deletes == Deletes.TOMBSTONE && layout.key().isEmpty()) {
      throw new Refusal(
          "A row of %s was deleted, and a tombstone cannot say which, since the table has no key. Set the transform's %s to record or drop."
              .formatted(layout.table(), TransformConfig.DELETES));
    }
    return switch (deletes) {
      case RECORD -> output(record, row, value("d", row, null, time));
      case TOMBSTONE -> output(record, row, null);
      case DROP -> null;
    };
  }

  private @Nullable Row rowOf(@Nullable Image image) {
    return image == null ? null : image.row(layout);
  }

  private Struct value(String op, @Nullable Row before, @Nullable Row after, @Nullable Long time) {
    if (flat) {
      Struct row = rows.struct(rowSchema, requireNonNull(after == null ? before : after));
      return deletes == Deletes.RECORD ? row.put(DELETED, after == null) : row;
    }
    Struct source =
        new Struct(SOURCE)
            .put("db", layout.table().database())
            .put("table", layout.table().name())
            .put("ts_ms", time);
    return new Struct(valueSchema)
        .put("before", before == null ? null : rows.struct(rowSchema, before))
        .put("after", after == null ? null : rows.struct(rowSchema, after))
        .put("source", source)
        .put("op", op)
        .put("ts_ms", time);
  }

  private <R extends ConnectRecord<R>> R output(R record, Row keyed, @Nullable Struct value) {
    return record.newRecord(
        topic,
        record.kafkaPartition(),
        rows.keySchema(),
        rows.key(keyed),
        value == null ? null : valueSchema,
        value,
        record.timestamp(),
        record.headers().duplicate());
  }
}
