package dev.lockstep.testbed.bench;

import dev.lockstep.testbed.kafka.ConnectWorker;
import dev.lockstep.testbed.kafka.DebeziumSource;
import dev.lockstep.testbed.kafka.KafkaBroker;
import dev.lockstep.testbed.process.Child;
import dev.lockstep.testbed.process.Directories;
import dev.lockstep.testbed.process.Ports;
import dev.lockstep.testbed.server.Account;
import dev.lockstep.testbed.server.MySqlServer;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Debezium's MySQL source and JDBC sink, at the fastest set-up found for them. */
final class Debezium extends OnConnect {
  /**
   * One for each topic. The sink reads a table's metadata anew for every poll, which takes most of
   * its time, so a topic that shares its task also waits for the other's queries.
   */
  static final int TASKS = 5;

  private final Sysbench data;

  Debezium(Source source, Sysbench data, Setup setup) {
    super(
        source.server,
        Servers.target(setup.targetOptions()),
        setup,
        Map.of("plugin.path", ConnectWorker.pluginPath() + "," + plugins()));
    this.data = data;
    // The same tables and indexes as the others make; its sink would leave the indexes out.
    target.execute(source.schema().toArray(String[]::new));
    prepare();
  }

  static Path plugins() {
    Path peers = Directories.project().resolve("testbed/peers");
    ProcessBuilder maven =
        new ProcessBuilder("mvn", "-B", "-q", "-f", peers.resolve("pom.xml").toString(), "package")
            .directory(Directories.project().toFile());
    Child.start("mvn", maven, Directories.fresh("peers").resolve("mvn.log")).awaitSuccess();
    return peers.resolve("target/plugins");
  }

  @Override
  List<String> topics() {
    return Stream.concat(data.tables().stream(), Stream.of("pulse"))
        .map(table -> String.join(".", TOPIC, Source.DATABASE, table))
        .toList();
  }

  /** The source with whole envelopes. */
  static Map<String, String> tunedSource(MySqlServer source, KafkaBroker kafka) {
    Map<String, String> config = DebeziumSource.config(source, kafka, TOPIC, Source.DATABASE);
    config.put("snapshot.max.threads", "2");
    // Debezium's default of 500 ms would be most of its latency.
    config.put("poll.interval.ms", "10");
    config.put("max.batch.size", "4096");
    config.put("max.queue.size", "16384");
    config.put("producer.override.compression.type", "lz4");
    config.put("producer.override.batch.size", "524288");
    return config;
  }

  @Override
  Map<String, String> sourceConfig() {
    Map<String, String> config = tunedSource(source, kafka);
    config.put("transforms", "flat");
    config.put("transforms.flat.type", "io.debezium.transforms.ExtractNewRecordState");
    config.put("transforms.flat.delete.tombstone.handling.mode", "delete-to-tombstone");
    return config;
  }

  @Override
  Map<String, String> sinkConfig() {
    Map<String, String> config = new HashMap<>();
    config.put("connector.class", "io.debezium.connector.jdbc.JdbcSinkConnector");
    config.put("tasks.max", String.valueOf(TASKS));
    config.put("topics", String.join(",", topics()));
    config.put(
        "connection.url",
        "jdbc:mysql://%s:%d/%s?rewriteBatchedStatements=true&useLocalSessionState=true&sessionVariables=foreign_key_checks=0"
            .formatted(Ports.HOST, targetPort(), Source.DATABASE));
    config.put("connection.username", Account.SINK.user());
    config.put("connection.password", Account.SINK.password());
    config.put("insert.mode", "upsert");
    config.put("primary.key.mode", "record_key");
    config.put("delete.enabled", "true");
    config.put("batch.size", "4000");
    config.put("use.reduction.buffer", "true");
    config.put("transforms", "table");
    config.put("transforms.table.type", "org.apache.kafka.connect.transforms.RegexRouter");
    config.put("transforms.table.regex", ".*\\.(.*)");
    config.put("transforms.table.replacement", "$1");
    config.put("consumer.override.max.poll.records", "4000");
    config.put(
        "consumer.override.partition.assignment.strategy",
        "org.apache.kafka.clients.consumer.RoundRobinAssignor");
    return config;
  }

  @Override
  public void awaitCopy() throws SQLException {
    // Counting rows is costly, so it begins only once each table has its last one.
    Await.row(this, "SELECT 1 FROM DUAL WHERE TRUE" + data.eachHas("id = " + data.rowsPerTable()));
    for (String table : data.tables()) {
      Await.row(
          this,
          "SELECT 1 FROM %s.%s HAVING COUNT(*) = %d"
              .formatted(Source.DATABASE, table, data.rowsPerTable()));
    }
  }
}
