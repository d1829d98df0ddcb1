package dev.lockstep.publish.debezium;

import dev.lockstep.common.config.Settings;
import dev.lockstep.common.table.TableId;
import dev.lockstep.publish.config.PublishConfig;
import dev.lockstep.publish.read.Place;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;

/**
 * An envelope's {@code source}. The stream has no binlog coordinates for a row, so {@code file},
 * {@code pos} and {@code row} give its place in the stream, which rises and never changes.
 */
public final class SourceInfo {
  static final Schema SCHEMA =
      FieldType.struct("io.debezium.connector.mysql.Source", 1)
          .field("version", Schema.STRING_SCHEMA)
          .field("connector", Schema.STRING_SCHEMA)
          .field("name", Schema.STRING_SCHEMA)
          .field("ts_ms", Schema.INT64_SCHEMA)
          .field(
              "snapshot",
              FieldType.named(SchemaBuilder::string, "data.Enum")
                  .get()
                  .parameter(
                      "allowed",
                      "true,first,first_in_data_collection,last_in_data_collection,last,false,incremental")
                  .optional()
                  .defaultValue("false")
                  .build())
          .field("db", Schema.STRING_SCHEMA)
          .field("sequence", Schema.OPTIONAL_STRING_SCHEMA)
          .field("ts_us", Schema.OPTIONAL_INT64_SCHEMA)
          .field("ts_ns", Schema.OPTIONAL_INT64_SCHEMA)
          .field("table", Schema.OPTIONAL_STRING_SCHEMA)
          .field("server_id", Schema.INT64_SCHEMA)
          .field("gtid", Schema.OPTIONAL_STRING_SCHEMA)
          .field("file", Schema.STRING_SCHEMA)
          .field("pos", Schema.INT64_SCHEMA)
          .field("row", Schema.INT32_SCHEMA)
          .field("thread", Schema.OPTIONAL_INT64_SCHEMA)
          .field("query", Schema.OPTIONAL_STRING_SCHEMA)
          .build();

  private final String version = Settings.version();
  private final String name;
  private final String file;

  public SourceInfo(PublishConfig config) {
    name = config.prefix();
    file = config.topic();
  }

  public Struct of(TableId table, long millis, boolean copied, @Nullable String gtid, Place place) {
    return new Struct(SCHEMA)
        .put("version", version)
        .put("connector", "mysql")
        .put("name", name)
        .put("ts_ms", millis)
        .put("snapshot", copied ? "incremental" : null)
        .put("db", table.database())
        .put("ts_us", millis * 1000)
        .put("ts_ns", millis * 1_000_000)
        .put("table", table.name())
        .put("server_id", 0L)
        .put("gtid", gtid)
        .put("file", file)
        .put("pos", place.offset())
        .put("row", place.index());
  }
}
