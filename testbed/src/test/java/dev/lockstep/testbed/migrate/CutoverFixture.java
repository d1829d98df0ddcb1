package dev.lockstep.testbed.migrate;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.admin.fence.Opening;
import dev.lockstep.admin.objects.AdminSession;
import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.table.DatabaseList;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.cli.Operator;
import dev.lockstep.testbed.kafka.ConnectClient;
import dev.lockstep.testbed.server.MySqlServer;
import dev.lockstep.testbed.workload.Application;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;

/** A pair between two servers that are put back as they were after each test. */
abstract class CutoverFixture extends OwnServers {
  private static final String SCHEMA =
      """
      CREATE TABLE orders (id INT AUTO_INCREMENT PRIMARY KEY, total INT);
      CREATE TABLE audit (id INT AUTO_INCREMENT PRIMARY KEY, order_id INT, step INT);
      CREATE TABLE ticks (id INT AUTO_INCREMENT PRIMARY KEY);
      CREATE TRIGGER second AFTER INSERT ON orders FOR EACH ROW INSERT INTO audit VALUES (NULL, NEW.id, @step + 1);
      CREATE TRIGGER zeroth AFTER INSERT ON orders FOR EACH ROW PRECEDES second SET @step = NEW.id;
      CREATE FUNCTION twice(n INT) RETURNS INT DETERMINISTIC RETURN 2 * n;
      CREATE VIEW doubled AS SELECT twice(total) total FROM orders;
      SET time_zone = '+02:00';
      CREATE EVENT tick ON SCHEDULE EVERY 1 SECOND DO INSERT INTO ticks VALUES (NULL);
      CREATE EVENT asleep ON SCHEDULE EVERY 1 SECOND DISABLE DO DELETE FROM orders;
      """;

  final Pipeline pipeline = Pipeline.on(old, next);
  final Operator operator = Operator.ofWorker(pipeline.worker()).asAdmin("root", "");
  final String sink = pipeline.sink().connector().name();
  final String database = pipeline.database();
  final String copy = pipeline.sink().database();

  @BeforeAll
  static void createApplicationAccounts() {
    Application.createAccount(old);
    Application.createAccount(next);
  }

  @AfterEach
  void reset() throws SQLException {
    pipeline.close();
    ConnectClient client = pipeline.worker().client();
    client.connectors().stream()
        .filter(name -> name.startsWith(sink) || name.startsWith(database + "-"))
        .forEach(client::delete);
    for (MySqlServer server : List.of(old, next)) {
      try (AdminSession admin = admin(server)) {
        admin.execute("SET GLOBAL super_read_only = OFF");
        new Opening(admin).open();
      }
      server.execute("RESET PERSIST", "DROP USER IF EXISTS mover, second, nobody, gone");
    }
  }

  /** A cut-over would refuse to leave other tests' databases behind. */
  @BeforeEach
  void dropOtherDatabases() {
    for (MySqlServer server : List.of(old, next)) {
      server.column("SHOW DATABASES").stream()
          .filter(name -> !DatabaseList.isMySqlOwn(name) && !List.of(database, copy).contains(name))
          .forEach(name -> server.execute("DROP DATABASE " + name));
    }
  }

  /** Unlike root's plain session, it can write behind the fence of a way back. */
  static AdminSession admin(MySqlServer server) {
    Map<String, Object> root =
        Map.of(Endpoint.HOSTNAME, "127.0.0.1", Endpoint.PORT, server.port(), Endpoint.USER, "root");
    return AdminSession.open(
        Endpoint.of(new AbstractConfig(Endpoint.define(new ConfigDef()), root, false)), List.of());
  }

  /** An operator who knows this pair from files, and so even after its connectors are deleted. */
  Operator withFiles(Path directory) throws IOException {
    return Operator.withFiles(directory, pipeline.sourceConnector(), pipeline.sink().connector())
        .asAdmin("root", "");
  }

  Application start() {
    old.script(database, SCHEMA);
    // Such a stream opens with a record that is older than any reverse pair.
    pipeline
        .sourceConfig("start.position", old.value("SELECT @@gtid_executed"))
        .start()
        .awaitVerified();
    Application application =
        new Application(old, database, "INSERT INTO orders (total) VALUES (21)");
    application.awaitMore(5);
    return application;
  }

  void awaitTick(MySqlServer server, String name) {
    String count = "SELECT COUNT(*) FROM " + name + ".ticks";
    String before = server.value(count);
    pipeline.await("the event fires", () -> !server.value(count).equals(before));
  }

  static List<String> enabledEvents(MySqlServer server, String name) {
    return server.column(
        "SELECT event_name FROM information_schema.events WHERE event_schema = ? AND status ="
            + " 'ENABLED'",
        name);
  }

  static void requireWhole(Application application, MySqlServer server, String name) {
    application.requireAllIn(server, "SELECT id FROM " + name + ".orders");
    assertThat(
            server.column(
                "SELECT order_id FROM " + name + ".audit WHERE step = order_id + 1 ORDER BY 1"))
        .as("each trigger fired once, in its order")
        .isEqualTo(server.column("SELECT id FROM " + name + ".orders ORDER BY 1"));
    assertThat(server.column("SELECT DISTINCT total FROM " + name + ".doubled"))
        .containsExactly("42");
    assertThat(
            server.column(
                "SELECT DISTINCT definer FROM information_schema.events WHERE event_schema = ?",
                name))
        .allMatch(definer -> definer.startsWith("root@"));
  }
}
