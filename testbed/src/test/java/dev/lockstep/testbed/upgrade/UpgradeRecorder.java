package dev.lockstep.testbed.upgrade;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.kafka.ConnectWorker;
import dev.lockstep.testbed.server.MySqlServer;
import dev.lockstep.testbed.workload.Numbers;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** Runs a built release into the middle of a copy, and records a {@link Fixture} there. */
@EnabledIfSystemProperty(named = "release.home", matches = ".+")
class UpgradeRecorder {
  @Test
  void record() throws IOException {
    String plugins =
        "%1$s/source-connector/target/plugin,%1$s/sink-connector/target/plugin"
            .formatted(System.getProperty("release.home"));
    try (MySqlServer source = MySqlServer.start();
        MySqlServer target = MySqlServer.start();
        ConnectWorker worker =
            ConnectWorker.start(
                Shared.kafka(), Map.of("plugin.path", plugins, "offset.flush.interval.ms", "200"));
        Pipeline pipeline = Pipeline.on(source, target, Shared.kafka(), worker)) {
      runIntoTheCopy(pipeline);

      JsonNode offset = storedOffset(pipeline);
      assertThat(offset.get("cursor").asText()).contains("COPY", "orders");
      assertThat(pipeline.tableStatus().get("orders").text("state")).isEqualTo("copying");
      Fixture fixture = new Fixture(System.getProperty("release.name"), pipeline.database());
      fixture.write(Fixture.OFFSET, offset.toString());
      fixture.write(
          Fixture.RECORDS,
          pipeline.kafka().read(pipeline.topic()).stream()
              .map(record -> new String(record.value(), UTF_8))
              .collect(joining("\n")));
      fixture.write(Fixture.SOURCE, dump(source, pipeline.database()));
      fixture.write(
          Fixture.TARGET,
          dump(target, pipeline.sink().database()) + "\n" + dump(target, "_lockstep"));
    }
  }

  /** The sink stops first, so the topic holds ranges, changes and DDL that it has not applied. */
  private static void runIntoTheCopy(Pipeline pipeline) {
    pipeline.sql(
        "CREATE TABLE customers (id INT PRIMARY KEY, name VARCHAR(20))",
        "INSERT INTO customers VALUES (1, 'Zoë'), (2, NULL), (3, 'O''Hara')",
        "CREATE TABLE addresses (id INT AUTO_INCREMENT PRIMARY KEY, customer INT,"
            + " FOREIGN KEY (customer) REFERENCES customers (id) ON DELETE CASCADE)",
        "INSERT INTO addresses VALUES (1, 1), (2, 2), (3, 3)",
        "CREATE TABLE log (line VARCHAR(20))",
        "INSERT INTO log VALUES ('twice'), ('twice')",
        "CREATE TABLE orders (id INT PRIMARY KEY, total DECIMAL(8, 2), KEY (total))");
    Numbers.fill(pipeline.source(), pipeline.database() + ".orders", 500, "n, n / 4");
    pipeline.sourceConfig("copy.rows.per.second", 20).start();
    pipeline.sink().awaitState("customers", "copied");
    pipeline.sql("UPDATE orders SET total = -1 WHERE id IN (5, 450)").awaitCaughtUp();
    pipeline.await(
        "a part is copied", () -> pipeline.tableStatus().get("orders").number("rows_copied") > 40);
    pipeline.sink().connector().stop();

    int ranges = pipeline.records("range_end").size();
    pipeline.sql(
        "DELETE FROM customers WHERE id = 2",
        "ALTER TABLE customers ADD born DATE",
        "INSERT INTO customers VALUES (4, 'Ann', '2000-02-29')",
        "INSERT INTO log VALUES ('twice')",
        "DELETE FROM orders WHERE id IN (6, 451)");
    String executed = pipeline.source().value("SELECT @@gtid_executed");
    pipeline.await(
        "the offset is stored, and the copy has gone on",
        () ->
            storedOffset(pipeline).path("position").asText().equals(executed)
                && pipeline.records("range_end").size() > ranges + 2);
    pipeline.sourceConnector().stop();
  }

  private static JsonNode storedOffset(Pipeline pipeline) {
    return pipeline.worker().client().offsets(pipeline.sourceConnector().name()).at("/0/offset");
  }

  private static String dump(MySqlServer server, String database) {
    List<String> sql = new ArrayList<>();
    sql.add("SET foreign_key_checks = 0;");
    sql.add("CREATE DATABASE IF NOT EXISTS %1$s;\nUSE %1$s;".formatted(database));
    for (String table : server.tables(database)) {
      String name = database + "." + table;
      sql.add(server.query("SHOW CREATE TABLE " + name).get(0).get("Create Table") + ";");
      String values =
          server.column("SHOW COLUMNS FROM " + name).stream()
              .map("QUOTE(`%s`)"::formatted)
              .collect(joining(", "));
      List<String> rows =
          server.column("SELECT CONCAT_WS(',', %s) FROM %s".formatted(values, name));
      if (!rows.isEmpty()) {
        sql.add("INSERT INTO %s VALUES (%s);".formatted(table, String.join("),(", rows)));
      }
    }
    return String.join("\n", sql);
  }
}
