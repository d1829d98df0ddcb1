package dev.lockstep.publish.debezium;

import dev.lockstep.common.position.FilePosition;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.table.TableId;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;

/** One transaction's metadata, which counts its events as they are published. */
public final class TransactionInfo {
  static final Schema BLOCK =
      FieldType.struct("event.block", 1)
          .optional()
          .field("id", Schema.STRING_SCHEMA)
          .field("total_order", Schema.INT64_SCHEMA)
          .field("data_collection_order", Schema.INT64_SCHEMA)
          .build();
  private static final Schema COLLECTION =
      FieldType.struct("event.collection", 1)
          .optional()
          .field("data_collection", Schema.STRING_SCHEMA)
          .field("event_count", Schema.INT64_SCHEMA)
          .build();
  private static final Schema KEY =
      FieldType.struct("io.debezium.connector.common.TransactionMetadataKey", 1)
          .field("id", Schema.STRING_SCHEMA)
          .build();
  private static final Schema VALUE =
      FieldType.struct("io.debezium.connector.common.TransactionMetadataValue", 1)
          .field("status", Schema.STRING_SCHEMA)
          .field("id", Schema.STRING_SCHEMA)
          .field("event_count", Schema.OPTIONAL_INT64_SCHEMA)
          .field("data_collections", SchemaBuilder.array(COLLECTION).optional().build())
          .field("ts_ms", Schema.INT64_SCHEMA)
          .build();

  private final String id;
  private final long millis;
  private final Map<TableId, Long> counts = new LinkedHashMap<>();
  private long total;

  public TransactionInfo(Position txn, long millis) {
    this.id =
        txn instanceof FilePosition at
            ? "file=" + at.file() + ",pos=" + at.offset()
            : txn.toString();
    this.millis = millis;
  }

  /** Counts an event, and gives its envelope's {@code transaction}. */
  public Struct count(TableId table) {
    total++;
    return new Struct(BLOCK)
        .put("id", id)
        .put("total_order", total)
        .put("data_collection_order", counts.merge(table, 1L, Long::sum));
  }

  public Struct key() {
    return new Struct(KEY).put("id", id);
  }

  public Struct begin() {
    return status("BEGIN");
  }

  public Struct end() {
    List<Struct> collections = new ArrayList<>();
    counts.forEach(
        (table, count) ->
            collections.add(
                new Struct(COLLECTION)
                    .put("data_collection", table.dotted())
                    .put("event_count", count)));
    return status("END").put("event_count", total).put("data_collections", collections);
  }

  private Struct status(String status) {
    return new Struct(VALUE).put("status", status).put("id", id).put("ts_ms", millis);
  }
}
