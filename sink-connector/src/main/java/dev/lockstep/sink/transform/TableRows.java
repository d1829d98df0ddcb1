package dev.lockstep.sink.transform;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.config.Settings;
import dev.lockstep.common.stream.Envelope;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.wire.Fields;
import dev.lockstep.common.wire.RecordDecoder;
import dev.lockstep.common.wire.TableSchemas;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.components.Versioned;
import org.apache.kafka.connect.connector.ConnectRecord;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.transforms.Transformation;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Drops control records, and gives each row its table's topic name, a key and natural types. It
 * goes by each record's own schema, so a consumer may start at any offset.
 */
public final class TableRows<R extends ConnectRecord<R>> implements Transformation<R>, Versioned {
  private static final Logger LOG = LoggerFactory.getLogger(TableRows.class);
  private static final int MAX_CACHED_TABLES = 10_000;

  /** A record's schema is named after its table and layout. */
  private record Kind(String topic, String schemaName) {}

  private final RecordDecoder decoder = new RecordDecoder();
  private final Map<Kind, TableOutput> outputs = new HashMap<>();
  private TransformConfig config = new TransformConfig(Map.of());

  @Override
  public String version() {
    return Settings.version();
  }

  @Override
  public ConfigDef config() {
    return TransformConfig.definition();
  }

  @Override
  public void configure(Map<String, ?> settings) {
    config = new TransformConfig(settings);
    outputs.clear();
  }

  @Override
  public @Nullable R apply(R record) {
    try {
      return convert(record);
    } catch (Refusal e) {
      throw new Refusal("At %s: %s".formatted(placeOf(record), e.getMessage()));
    }
  }

  private @Nullable R convert(R record) {
    if (record.value() instanceof Map<?, ?>) {
      throw new Refusal(
          "The record has no schema, and this transform takes the columns' types from it. Use Avro,"
              + " or value.converter.schemas.enable=true, on both the Lockstep source and this"
              + " connector.");
    }
    List<Envelope> envelopes = decode(record);
    Message message = envelopes.get(0).message();
    if (((Struct) record.value()).schema().field(Fields.CHANGES) != null) {
      envelopes.forEach(each -> refusePacked(((Message.Change) each.message()).table()));
    } else if (message instanceof Message.Change change) {
      return outputOf(record, change.table()).change(record, change);
    } else if (message instanceof Message.Rows rows) {
      if (rows.rows().size() == 1) {
        return outputOf(record, rows.table()).copied(record, rows.rows().get(0));
      }
      refusePacked(rows.table());
    } else if (message instanceof Message.Fragment fragment) {
      FragmentedRow.tableOf(fragment).ifPresent(table -> passOver(record, table));
    } else if (message instanceof Message.Unreadable unreadable
        && config.takes(unreadable.table())) {
      LOG.warn(
          "Changes to {} are missing at {}, until it is copied again. {}",
          unreadable.table(),
          placeOf(record),
          unreadable.reason());
    } else if (message instanceof Message.Ddl) {
      LOG.warn(
          "Passing over DDL at {}. Rows that it removed or changed stay as they are downstream.",
          placeOf(record));
    }
    return null;
  }

  private List<Envelope> decode(R record) {
    try {
      return decoder.decode(record.value());
    } catch (IllegalArgumentException e) {
      throw new Refusal(
          "The record is not one of Lockstep's: %s. Put this transform first, and give it only the source's topic."
              .formatted(e.getMessage()));
    }
  }

  private void refusePacked(TableId table) {
    if (config.takes(table)) {
      throw new Refusal(
          "The record is a pack of rows of %s, and a transform can give only one. Set rows.per.record=1 on the Lockstep source, move this connector's offset to the topic's end, and have the tables copied again."
              .formatted(table));
    }
  }

  private void passOver(R record, TableId table) {
    if (!config.takes(table)) {
      return;
    }
    if (!config.skipsLargeRows()) {
      throw new Refusal(
          "A row of %s was too large for one record and came in fragments, which a transform cannot join safely. Set the transform's %s=skip to go on without it, or leave the table out with its %s."
              .formatted(table, TransformConfig.LARGE_ROWS, Settings.TABLE_EXCLUDE));
    }
    LOG.warn("Skipping a row of {} that came in fragments, at {}.", table, placeOf(record));
  }

  private TableOutput outputOf(R record, TableId table) {
    Schema schema = ((Struct) record.value()).schema();
    if (outputs.size() > MAX_CACHED_TABLES) {
      outputs.clear();
    }
    return outputs.computeIfAbsent(
        new Kind(record.topic(), String.valueOf(schema.name())),
        kind -> {
          Layout layout = TableSchemas.layoutOf(table, schema);
          if (layout == null) {
            throw new Refusal(
                "The record's schema has lost the parameter that describes its columns. Put this"
                    + " transform first, and use a converter that keeps schema parameters.");
          }
          return new TableOutput(layout, kind.topic(), config);
        });
  }

  private static String placeOf(ConnectRecord<?> record) {
    return record instanceof SinkRecord sink
        ? "offset %d of topic %s".formatted(sink.kafkaOffset(), record.topic())
        : "topic " + record.topic();
  }

  @Override
  public void close() {}
}
