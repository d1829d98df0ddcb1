package dev.lockstep.testbed.consumers;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.kafka.ConnectWorker;
import dev.lockstep.testbed.process.Archive;
import dev.lockstep.testbed.server.Account;
import dev.lockstep.testbed.server.MySqlServer;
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

/** The transform in front of sinks that are not ours. */
class OtherConsumersIT {
  private static final String JSON = "org.apache.kafka.connect.json.JsonConverter";
  private static final List<String> FLAT_ROWS =
      List.of(
          "Struct{id=1,unit price=9.90,size=small,note=née}",
          "Struct{id=2,unit price=0.05,size=large}",
          "Struct{id=1,unit price=10.90,size=small,note=née}",
          "null",
          "Struct{id=3,unit price=1.00,size=small,note=😀,stock=4294967295}");

  @TempDir Path directory;

  @Test
  void feedsKafkasFileSinkWithFlatRows() throws IOException {
    Map<String, String> json =
        Map.of("value.converter", JSON, "value.converter.schemas.enable", "true");
    try (ConnectWorker worker = workerWith(fileSink())) {
      for (Map<String, String> converter : List.of(json, Shared.registry().converterConfig())) {
        try (Pipeline pipeline = history(on(worker).config(converter))) {
          assertThat(throughFileSink(pipeline, converter))
              .as("with %s", converter)
              .isEqualTo(FLAT_ROWS);
        }
      }
    }
  }

  @Test
  @EnabledIfSystemProperty(named = "debezium", matches = "true")
  void feedsDebeziumsJdbcSinkWithEnvelopes() {
    try (ConnectWorker worker =
            workerWith(
                Archive.unpacked("io.debezium:debezium-connector-jdbc:3.6.0.Final:tar.gz:plugin"));
        MySqlServer warehouse = MySqlServer.start();
        Pipeline pipeline = history(on(worker).config(Shared.registry().converterConfig()))) {
      String database = warehouse.freshDatabase();
      Map<String, String> sink = transformed(pipeline, Shared.registry().converterConfig());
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
      sink.put("transforms.rows.topic.pattern", "${table}");
      String rows = "SELECT * FROM %s.items ORDER BY id";

      run(
          pipeline,
          sink,
          () ->
              warehouse.tables(database).contains("items")
                  && warehouse.column(rows.formatted(database)).contains("3"));

      assertThat(warehouse.query(rows.formatted(database)))
          .isEqualTo(pipeline.source().query(rows.formatted(pipeline.database())));
    }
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
        .sourceConfig("rows.per.record", 1)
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

  private List<String> throughFileSink(Pipeline pipeline, Map<String, String> converter)
      throws IOException {
    Path file = Files.createFile(directory.resolve(pipeline.database()));
    Map<String, String> sink = transformed(pipeline, converter);
    sink.put("connector.class", "org.apache.kafka.connect.file.FileStreamSinkConnector");
    sink.put("file", file.toString());
    sink.put("transforms.rows.format", "flat");
    run(pipeline, sink, () -> Files.readString(file).matches("(?s).*id=3.*\n"));
    return Files.readAllLines(file);
  }

  private static Map<String, String> transformed(Pipeline pipeline, Map<String, String> converter) {
    Map<String, String> sink = new HashMap<>(converter);
    sink.put("topics", pipeline.topic());
    sink.put("transforms", "rows");
    sink.put("transforms.rows.type", "dev.lockstep.sink.transform.TableRows");
    return sink;
  }

  private static void run(Pipeline pipeline, Map<String, String> sink, Callable<Boolean> done) {
    String name = pipeline.database() + "-other";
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
