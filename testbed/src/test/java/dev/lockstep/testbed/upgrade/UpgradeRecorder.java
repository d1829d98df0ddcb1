package dev.lockstep.testbed.upgrade;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.lockstep.testbed.Connector;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.Sink;
import dev.lockstep.testbed.kafka.ConnectWorker;
import dev.lockstep.testbed.server.Account;
import dev.lockstep.testbed.server.MySqlServer;
import dev.lockstep.testbed.workload.Numbers;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** Runs a built release into the middle of its work, and records a {@link Fixture} there. */
@EnabledIfSystemProperty(named = "release.home", matches = ".+")
class UpgradeRecorder {
  private static final String HOME = System.getProperty("release.home");
  private static final String RELEASE = System.getProperty("release.name");
  private static final String[] TABLES = {
    "CREATE TABLE customers (id INT PRIMARY KEY, name VARCHAR(20), email VARCHAR(20))",
    "INSERT INTO customers VALUES (1, 'Zoë', 'SECRET1'), (2, NULL, NULL), (3, 'O''Hara',"
        + " 'SECRET3')",
    "CREATE TABLE addresses (id INT AUTO_INCREMENT PRIMARY KEY, customer INT,"
        + " FOREIGN KEY (customer) REFERENCES customers (id) ON DELETE CASCADE)",
    "INSERT INTO addresses VALUES (1, 1), (2, 2), (3, 3)",
    "CREATE TABLE log (line VARCHAR(20))",
    "INSERT INTO log VALUES ('twice'), ('twice')",
    "CREATE TABLE orders (id INT PRIMARY KEY, tenant INT, total INT, KEY (total))"
  };

  private static ConnectWorker worker;

  @AutoClose private final MySqlServer source = MySqlServer.start();
  @AutoClose private final MySqlServer target = MySqlServer.start();

  @BeforeAll
  static void start() {
    String plugins =
        Stream.of("source", "sink", "publish")
            .map(module -> "%s/%s-connector/target/plugin".formatted(HOME, module))
            .collect(joining(","));
    worker =
        ConnectWorker.start(
            Shared.kafka(), Map.of("plugin.path", plugins, "offset.flush.interval.ms", "200"));
  }

  @AfterAll
  static void stop() {
    worker.close();
  }

  /** The readers stop first, so the topic holds ranges, changes and DDL that they have not read. */
  @Test
  void followersInTheMiddleOfACopy() throws IOException {
    try (Pipeline pipeline = pipeline(Followers.SCENARIO)) {
      Followers followers = Followers.of(pipeline);
      runIntoTheCopy(pipeline, followers);
      followers.connectors().forEach(Connector::stop);

      int ranges = pipeline.records("range_end").size();
      pipeline.sql(
          "DELETE FROM customers WHERE id = 2",
          "ALTER TABLE customers ADD visits INT",
          "INSERT INTO customers VALUES (4, 'Ann', 'SECRET4', 7)",
          "INSERT INTO log VALUES ('twice')",
          "UPDATE orders SET tenant = 1 - tenant WHERE id IN (7, 8, 453)",
          "DELETE FROM orders WHERE id IN (9, 451)");
      pipeline.await(
          "the copy has gone on", () -> pipeline.records("range_end").size() > ranges + 2);

      Fixture fixture = new Fixture(RELEASE, Followers.SCENARIO);
      record(fixture, pipeline, followers.sinks());
      Connector publisher = followers.publisher().connector();
      fixture.write(Fixture.PUBLISHER_OFFSET, List.of(storedOffset(publisher).toString()));
      fixture.write(Fixture.HISTORY, values(pipeline.topic() + ".publishers"));
      fixture.write(
          Fixture.EVENTS,
          Followers.PUBLISHED.stream().flatMap(t -> followers.events(t).stream()).toList());
      assertThat(fixture.read(Fixture.TARGET)).contains("reconciliation", "mapping");
      assertThat(followers.sinks())
          .allMatch(sink -> sink.tableStatus().get("orders").text("state").equals("copying"));
    }
  }

  /** The adopted orders are stale at both ends, of which the release reaches only the first. */
  private void runIntoTheCopy(Pipeline pipeline, Followers followers) {
    String adopted = followers.adopting().database();
    target.execute("CREATE DATABASE " + adopted);
    target.script(adopted, String.join(";\n", TABLES) + ";");
    pipeline.sql(TABLES);
    Numbers.fill(source, pipeline.database() + ".orders", 500, "n, n % 2, n");
    Numbers.fill(target, adopted + ".orders", 500, "n, n % 2, IF(n IN (3, 480), 0, n)");
    target.execute("INSERT INTO %s.orders VALUES (-1, 0, 0), (8000, 0, 0)".formatted(adopted));

    pipeline.sourceConfig("copy.rows.per.second", 20).sourceConfig("checksum.rows.per.second", 20);
    pipeline.startSource();
    // The adoption begins alone, since a source computes no checksums while it has a copy to send.
    followers.adopting().start().awaitCaughtUp();
    pipeline.await(
        "the adoption has displaced two rows",
        () -> target.column("SELECT id FROM _lockstep.displaced_rows").size() >= 2);
    followers.whole().start();
    followers.shaped().start();
    followers.publisher().start().await("log", 2);
    followers.publisher().await("customers", 3);
    followers.publisher().await("orders", 40);
    pipeline.sql("UPDATE orders SET total = -1 WHERE id IN (5, 450)");
    followers.sinks().forEach(Sink::awaitCaughtUp);
    followers.publisher().await("orders", "u {id:450");
  }

  @Test
  void aCutOverWhoseSwitchCommandHasFailed() throws Exception {
    try (Pipeline pipeline = pipeline(CutoverUpgradeIT.SCENARIO)) {
      source.execute("GRANT CONNECTION_ADMIN ON *.* TO " + Account.SINK.user());
      pipeline.sql(
          "CREATE TABLE orders (id INT AUTO_INCREMENT PRIMARY KEY, total INT)",
          "CREATE TABLE audit (order_id INT PRIMARY KEY)",
          "CREATE TRIGGER audited AFTER INSERT ON orders FOR EACH ROW INSERT INTO audit VALUES"
              + " (NEW.id)",
          "CREATE EVENT yearly ON SCHEDULE EVERY 1 YEAR STARTS '2037-01-01' DO DO 1",
          "INSERT INTO orders (total) VALUES (10), (20), (30)");
      pipeline.start().awaitVerified();

      ProcessBuilder command =
          new ProcessBuilder(
              HOME + "/lockstep",
              "cutover",
              "--connect=" + worker.client().url(),
              "--sink=" + pipeline.sink().connector().name(),
              "--reverse",
              "--yes",
              "--switch-command=exit 9");
      for (String side : List.of("SOURCE", "TARGET")) {
        command.environment().put("LOCKSTEP_" + side + "_ADMIN_USER", "root");
        command.environment().put("LOCKSTEP_" + side + "_ADMIN_PASSWORD", "");
      }
      pipeline.sink().connector().expectFailure();
      Process cutover = command.redirectErrorStream(true).start();
      assertThat(new String(cutover.getInputStream().readAllBytes(), UTF_8))
          .contains("exit code 9", "past its point of no return");

      record(new Fixture(RELEASE, CutoverUpgradeIT.SCENARIO), pipeline, List.of(pipeline.sink()));
    }
  }

  private Pipeline pipeline(String scenario) {
    String database = new Fixture(RELEASE, scenario).database();
    source.execute("CREATE DATABASE " + database);
    return Pipeline.named(database, source, target, worker);
  }

  private void record(Fixture fixture, Pipeline pipeline, List<Sink> sinks) throws IOException {
    Connector connector = pipeline.sourceConnector();
    String executed = source.value("SELECT @@gtid_executed");
    pipeline.await(
        "the offset is stored",
        () -> storedOffset(connector).path("position").asText().equals(executed));
    connector.stop();
    fixture.write(Fixture.OFFSET, List.of(storedOffset(connector).toString()));
    fixture.write(Fixture.RECORDS, values(pipeline.topic()));
    fixture.write(Fixture.REQUESTS, values(pipeline.topic() + ".requests"));
    fixture.write(Fixture.SOURCE, dump(source, pipeline.database()));
    String copies = sinks.stream().map(Sink::database).collect(joining(" "));
    fixture.write(Fixture.TARGET, dump(target, copies + " _lockstep"));
  }

  private static JsonNode storedOffset(Connector connector) {
    return worker.client().offsets(connector.name()).at("/0/offset");
  }

  private static List<String> values(String topic) {
    return Shared.kafka().read(topic).stream().map(r -> new String(r.value(), UTF_8)).toList();
  }

  private static List<String> dump(MySqlServer server, String databases) {
    return server
        .dump(
            "--skip-comments --skip-add-locks --skip-add-drop-table --skip-disable-keys --events"
                + " --set-gtid-purged=OFF --databases "
                + databases)
        .lines()
        .toList();
  }
}
