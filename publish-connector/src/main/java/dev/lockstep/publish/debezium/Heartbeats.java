package dev.lockstep.publish.debezium;

import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;

/** The key and value of Debezium's heartbeats. */
public final class Heartbeats {
  private static final Schema KEY =
      FieldType.struct("io.debezium.connector.common.ServerNameKey", 1)
          .field("serverName", Schema.STRING_SCHEMA)
          .build();
  private static final Schema VALUE =
      FieldType.struct("io.debezium.connector.common.Heartbeat", 1)
          .field("ts_ms", Schema.INT64_SCHEMA)
          .build();

  private Heartbeats() {}

  public static Struct key(String prefix) {
    return new Struct(KEY).put("serverName", prefix);
  }

  public static Struct value(long millis) {
    return new Struct(VALUE).put("ts_ms", millis);
  }
}
