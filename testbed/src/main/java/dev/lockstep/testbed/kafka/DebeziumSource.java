package dev.lockstep.testbed.kafka;

import dev.lockstep.testbed.process.Ports;
import dev.lockstep.testbed.server.MySqlServer;
import java.util.HashMap;
import java.util.Map;

/** Debezium's MySQL source, which the benchmark and the publisher's tests compare with. */
public final class DebeziumSource {
  public static final String ARTIFACT = "io.debezium:debezium-connector-mysql:3.7.1.Final";

  private DebeziumSource() {}

  /** Returns the settings that the connector requires, in a map that the caller may change. */
  public static Map<String, String> config(
      MySqlServer source, KafkaBroker kafka, String prefix, String databases) {
    Map<String, String> config = new HashMap<>();
    config.put("connector.class", "io.debezium.connector.mysql.MySqlConnector");
    config.put("database.hostname", Ports.HOST);
    config.put("database.port", String.valueOf(source.port()));
    config.put("database.user", "root");
    config.put("database.password", "");
    config.put("database.server.id", String.valueOf(100_000 + Ports.free()));
    config.put("database.include.list", databases);
    config.put("topic.prefix", prefix);
    config.put("include.schema.changes", "false");
    config.put("schema.history.internal.kafka.bootstrap.servers", kafka.bootstrap());
    config.put("schema.history.internal.kafka.topic", prefix + "-history");
    return config;
  }
}
