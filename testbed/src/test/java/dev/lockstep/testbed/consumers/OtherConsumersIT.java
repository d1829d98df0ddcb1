package dev.lockstep.testbed.consumers;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Publisher;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.kafka.ConnectWorker;
import dev.lockstep.testbed.process.Archive;
import dev.lockstep.testbed.server.Account;
import dev.lockstep.testbed.server.MySqlServer;
import dev.lockstep.testbed.workload.Numbers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/** Readers that are not ours, on the publisher's topics. */
class OtherConsumersIT {
  private static final String JSON = "org.apache.kafka.connect.json.JsonConverter";
  private static final String JDBC_SINK =
      "io.debezium:debezium-connector-jdbc:3.6.0.Final:tar.gz:plugin";
  private static final List<String> ICEBERGS_ROWS =
      List.of(
          "Struct{id=1,unit price=9.90,size=small,note=née} I items",
          "Struct{id=2,unit price=0.05,size=large} I items",
          "Struct{id=1,unit price=10.90,size=small,note=née} U items",
          "Struct{id=2,unit price=0.05,size=large} D items",
          "null",
          "Struct{id=3,unit price=1.00,size=small,note=😀,stock=4294967295} I items");

  @TempDir Path directory;

  @Test
  void feedsKafkasFileSinkThroughIcebergsTransformInJsonAndAvro() throws IOException {
    try (ConnectWorker worker = workerWith(fileSink());
        Pipeline pipeline = history(on(worker))) {
      assertThat(throughFileSink(Publisher.of(pipeline, "json"), Map.of("value.converter", JSON)))
          .isEqualTo(ICEBERGS_ROWS);
      assertThat(
              throughFileSink(Publisher.of(pipeline, "avro"), Shared.registry().converterConfig()))
          .isEqualTo(ICEBERGS_ROWS);
    }
  }

  /**
   * A new key, a column that is added with a default, and a truncate, while a sink follows the
   * packed stream.
   */
  @Test
  @EnabledIfSystemProperty(named = "debezium", matches = "true")
  void debeziumsJdbcSinkReadsThePublishersTopic() {
    try (ConnectWorker worker = workerWith(Archive.unpacked(JDBC_SINK));
        MySqlServer warehouse = MySqlServer.start();
        Pipeline pipeline = on(worker)) {
      String database = warehouse.freshDatabase();
      pipeline.sql(
          "CREATE TABLE items (id INT PRIMARY KEY, price DECIMAL(6,2), at DATETIME(6), tags"
              + " SET('a','b'))");
      String values = "n, n / 100, '2024-02-29 23:59:59.000001' + INTERVAL n HOUR, n % 4";
      Numbers.fill(pipeline.source(), pipeline.database() + ".items", 100, values);
      Publisher publisher =
          Publisher.of(pipeline.start().awaitCopied(), "pub")
              .set("skipped.operations", "none")
              .start();
      pipeline.sql("TRUNCATE items");
      Numbers.fill(pipeline.source(), pipeline.database() + ".items", 20_000, values);
      pipeline.sql(
          "DELETE FROM items WHERE id < 200",
          "ALTER TABLE items ADD stock INT NOT NULL DEFAULT 7",
          "UPDATE items SET id = -id, stock = 1 WHERE id > 19990");
      Map<String, String> sink = jdbcSink(warehouse, database);
      sink.put("topics", publisher.topic("items"));
      sink.put("collection.name.format", "${source.table}");
      sink.put("truncate.enabled", "true");
      String rows = "SELECT * FROM %s.items ORDER BY id";
      var expected = pipeline.source().query(rows.formatted(pipeline.database()));
      publisher.await("items", "id:-20000");

      run(
          pipeline,
          sink,
          () ->
              warehouse.tables(database).contains("items")
                  && warehouse.query(rows.formatted(database)).equals(expected));

      pipeline.awaitEqual();
      assertThat(pipeline.records("changes")).as("packs").isNotEmpty();
    }
  }

  private static Map<String, String> jdbcSink(MySqlServer warehouse, String database) {
    Map<String, String> sink = new HashMap<>();
    sink.put("connector.class", "io.debezium.connector.jdbc.JdbcSinkConnector");
    sink.put(
        "connection.url", MySqlServer.url(warehouse.port()).replace("/?", "/" + database + "?"));
    sink.put("connection.username", Account.SINK.user());
    sink.put("connection.password", Account.SINK.password());
    sink.put("insert.mode", "upsert");
    sink.put("primary.key.mode", "record_key");
    sink.put("delete.enabled", "true");
    sink.put("schema.evolution", "basic");
    sink.put("quote.identifiers", "true");
    return sink;
  }

  /** The sink reads its version from a class of its own release's client, which later ones lack. */
  private Path fileSink() throws IOException {
    Path plugin = Files.createDirectories(directory.resolve("plugins/file"));
    for (String artifact : List.of("connect-file", "kafka-clients")) {
      String jar = artifact + "-4.1.0.jar";
      Files.copy(
          Archive.withDependencies("org.apache.kafka:" + artifact + ":4.1.0").resolve(jar),
          plugin.resolve(jar));
    }
    Archive.install(
        "org.apache.iceberg:iceberg-kafka-connect-transforms:1.12.0", plugin.getParent());
    return plugin.getParent();
  }

  private static ConnectWorker workerWith(Path plugins) {
    return ConnectWorker.standalone(
        Shared.kafka(), Map.of("plugin.path", ConnectWorker.pluginPath() + "," + plugins));
  }

  private static Pipeline on(ConnectWorker worker) {
    return Pipeline.on(Shared.source(), Shared.target(), Shared.kafka(), worker);
  }

  private static Pipeline history(Pipeline pipeline) {
    return pipeline
        .sql(
            "CREATE TABLE items (id INT PRIMARY KEY, `unit price` DECIMAL(6,2), size"
                + " ENUM('small','large'), note TEXT)",
            "INSERT INTO items VALUES (1, 9.9, 'small', 'née'), (2, 0.05, 'large', NULL)")
        .start()
        .awaitVerified()
        .sql(
            "UPDATE items SET `unit price` = 10.9 WHERE id = 1",
            "DELETE FROM items WHERE id = 2",
            "ALTER TABLE items ADD stock INT UNSIGNED",
            "INSERT INTO items VALUES (3, 1, 'small', '😀', 4294967295)");
  }

  /** The lines that the file sink writes, with only the operation and table of Iceberg's fields. */
  private List<String> throughFileSink(Publisher publisher, Map<String, String> converter)
      throws IOException {
    Pipeline pipeline = publisher.pipeline();
    String topic = publisher.topic("items");
    converter.forEach(publisher::set);
    publisher.start();
    pipeline.await("the topic has events", () -> !pipeline.kafka().readCommitted(topic).isEmpty());

    Path file = Files.createFile(directory.resolve(topic));
    Map<String, String> sink = new HashMap<>(converter);
    sink.put("connector.class", "org.apache.kafka.connect.file.FileStreamSinkConnector");
    sink.put("file", file.toString());
    sink.put("topics", topic);
    sink.put("transforms", "cdc");
    sink.put("transforms.cdc.type", "org.apache.iceberg.connect.transforms.DebeziumTransform");
    run(pipeline, sink, () -> Files.readString(file).matches("(?s).*id=3.*\n"));
    return Files.readAllLines(file).stream()
        .map(
            line -> line.replaceFirst(",_cdc=Struct\\{op=(.).*,source=\\w+\\.(\\w+),.*", "} $1 $2"))
        .toList();
  }

  private static void run(Pipeline pipeline, Map<String, String> sink, Callable<Boolean> done) {
    String name = sink.get("topics") + "-reader";
    pipeline.worker().client().create(name, sink);
    try {
      pipeline.await(
          "the other sink has the last row",
          () -> {
            assertThat(pipeline.worker().client().status(name).failure()).isEmpty();
            return done.call();
          });
    } finally {
      pipeline.worker().client().delete(name);
    }
  }
}
