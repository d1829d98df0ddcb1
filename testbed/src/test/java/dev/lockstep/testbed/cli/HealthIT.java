package dev.lockstep.testbed.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Publisher;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.server.Account;
import dev.lockstep.testbed.server.MySqlServer;
import dev.lockstep.testbed.workload.Workload;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A sink that is RUNNING, but does not keep its target current, must not look healthy. */
class HealthIT {
  private static final String ORDERS = "CREATE TABLE orders (id INT PRIMARY KEY, note TEXT)";
  private static final String ROWS = "INSERT INTO orders VALUES (1, 'one'), (2, 'two')";
  private static final String PROOF_AGE = "oldest-proof-age-seconds";

  private Pipeline pipeline = Pipeline.create();
  private Operator operator = Operator.of(pipeline);

  @AfterEach
  void deleteConnectors() {
    pipeline.close();
  }

  @Test
  void noCommandSucceedsOnASinkWhoseFilterMatchesNoTable() {
    pipeline.sql(ORDERS).sinkConfig("table.include.list", "shop\\.odrers").start();
    for (String command : List.of("wait", "wait --verified", "verify", "recopy --all", "status")) {
      Operator.Run run = operator.run(command.split(" ")).exits(2);
      assertThat(run.out() + run.err()).contains("replicates no table", "table.include.list");
    }
    awaitLogged("replicates no table");
  }

  @Test
  void noCommandSucceedsOnASinkWhoseTopicNoSourceWrites(@TempDir Path directory)
      throws IOException {
    Operator local = Operator.withFiles(directory, pipeline.sink().connector());
    for (String command : List.of("status", "verify", "recopy --all")) {
      Operator.Run run = local.run(command.split(" ")).exits(1);
      assertThat(run.out() + run.err()).contains("'" + pipeline.topic() + "' does not exist");
    }
    pipeline.startSink();
    awaitLogged("check that `topics`");
    // The sink's consumer may have created the topic by now.
    assertThat(operator.run("status").exits(1).out()).containsPattern("does not exist|is empty");
    operator.run("wait").exits(2);
  }

  @Test
  void theOldestProofIsUnknownUntilEveryTableIsVerified() throws IOException {
    pipeline.sql(ORDERS, ROWS, "CREATE TABLE users (id INT PRIMARY KEY)");
    pipeline.sourceConfig("checksum.interval.ms", 0).start().awaitCopied();
    operator.run("verify", "orders").exits(0);
    assertThat(operator.run("status").exits(0).out()).contains("1 table not verified");
    assertThat(targetStatus().path("oldest_proof_ms").isNull()).isTrue();
    assertThat(metric(PROOF_AGE)).isInfinite();

    long between = System.currentTimeMillis();
    operator.run("verify", "users").exits(0);
    pipeline.await("the metric is finite", () -> Double.isFinite(metric(PROOF_AGE)));
    long atLeast = System.currentTimeMillis() - between;
    assertThat(metric(PROOF_AGE)).isBetween(atLeast / 1000.0, 900.0);
    assertThat(targetStatus().path("oldest_proof_ms").asLong()).isBetween(atLeast, 900_000L);
    assertThat(operator.run("status").exits(0).out()).containsPattern("oldest proof \\S+ ago");
  }

  @Test
  void aBlockedSinkSaysWhatItWaitsFor() throws Exception {
    pipeline.sql(ORDERS, ROWS).sourceConfig("checksum.interval.ms", 0).start().awaitCopied();
    String orders = "`" + pipeline.sink().database() + "`.`orders`";
    String table = "a metadata lock on " + orders;
    Runnable change = () -> pipeline.sql("UPDATE orders SET note = CONCAT('secret', RAND())");
    String read = "SELECT * FROM orders";

    blocked(List.of("BEGIN", read + " FOR UPDATE"), change, "a row lock on " + orders);
    blocked(List.of("FLUSH TABLES WITH READ LOCK"), change, "the global read lock");
    blocked(List.of("LOCK TABLES orders WRITE"), () -> operator.run("verify"), table);
    blocked(List.of("BEGIN", read), () -> pipeline.sql("ALTER TABLE orders ADD n INT"), table);
    blocked(
        List.of("LOCK TABLES orders READ"), () -> operator.run("recopy", "--all").exits(0), table);
    blocked(
        List.of("LOCK TABLES orders READ"),
        () -> {
          change.run();
          pipeline.await("the sink waits", () -> metric("waiting-seconds") > 0);
          assertThat(operator.run("status", "--max-lag", "1s").exits(7).out())
              .contains("waiting for " + table, "--max-lag");
          assertThat(operator.run("wait", "--timeout", "0").exits(5).err()).contains(table);
        },
        table);

    operator.run("status", "--max-lag", "10m").exits(0);
    assertThat(pipeline.sink().connector().log()).noneMatch(line -> line.contains("secret"));
  }

  @Test
  void withoutPerformanceSchemaAWaitNamesItsTableAndNoHolder() throws Exception {
    String user = pipeline.database();
    String grant =
        "GRANT SELECT, INSERT, UPDATE, DELETE, CREATE, ALTER, DROP, INDEX, REFERENCES, TRIGGER ON"
            + " %s.* TO %s";
    Shared.target()
        .execute(
            "CREATE USER %s IDENTIFIED BY '%s'".formatted(user, Account.SINK.password()),
            grant.formatted(pipeline.sink().database(), user),
            grant.formatted("_lockstep", user));
    pipeline.sql(ORDERS, ROWS).sinkConfig("database.user", user).start().awaitCopied();
    String orders = "`" + pipeline.sink().database() + "`.`orders`";
    try (Connection holder = Shared.target().connect();
        Statement statement = holder.createStatement()) {
      statement.execute("LOCK TABLES " + orders + " READ");
      pipeline.sql("DELETE FROM orders");
      awaitLogged("a lock on " + orders + " (state: Waiting for table metadata lock)");
    }
    pipeline.awaitEqual();
  }

  /** Holds a lock on the target while the sink is given work that needs it. */
  private void blocked(List<String> locking, Runnable work, String lock) throws Exception {
    try (Connection holder = Shared.target().connect();
        Statement statement = holder.createStatement()) {
      statement.execute("USE " + pipeline.sink().database());
      String expected = "%s, held by connection %d (root@".formatted(lock, id(statement));
      for (String sql : locking) {
        statement.execute(sql);
      }
      work.run();
      awaitLogged(expected);
      assertThat(metric("waiting-seconds")).isBetween(1.0, 300.0);
      JsonNode waiting = targetStatus().path("waiting");
      assertThat(waiting.path("what").asText()).startsWith(expected).doesNotContain("secret");
      assertThat(waiting.path("since").asText()).endsWith("Z");
    }
    pipeline.awaitEqual().await("the wait has ended", () -> metric("waiting-seconds") == 0);
    assertThat(targetStatus().path("waiting").isNull()).isTrue();
  }

  private static long id(Statement session) throws SQLException {
    ResultSet row = session.executeQuery("SELECT CONNECTION_ID()");
    row.next();
    return row.getLong(1);
  }

  @Test
  void aSourceThatIsAReplicaShowsItsOwnLagOrThatItIsStopped() throws IOException {
    MySqlServer primary = Shared.source();
    try (MySqlServer replica = MySqlServer.start();
        Pipeline fromReplica = Pipeline.on(replica, Shared.target())) {
      pipeline = fromReplica;
      operator = Operator.of(pipeline);
      List<Map<String, String>> logs = primary.query("SHOW BINARY LOGS");
      Map<String, String> end = logs.get(logs.size() - 1);
      replica.execute(
          "CHANGE REPLICATION SOURCE TO SOURCE_HOST = '127.0.0.1', SOURCE_PORT = %d, SOURCE_USER = 'root', GET_SOURCE_PUBLIC_KEY = 1, SOURCE_LOG_FILE = '%s', SOURCE_LOG_POS = %s"
              .formatted(primary.port(), end.get("Log_name"), end.get("File_size")),
          "START REPLICA");
      pipeline.sql(ORDERS, ROWS).start().awaitCopied();
      pipeline.await("the lag is known", () -> metric("lag-seconds") >= 0);
      String of = "a replica of 127.0.0.1:" + primary.port();
      assertThat(operator.run("wait").exits(0).out()).contains(of, "behind");
      assertThat(operator.run("status", "--max-lag", "10m").exits(0).out())
          .contains("measured against 127.0.0.1:" + replica.port(), of, "behind");

      replica.execute("STOP REPLICA SQL_THREAD");
      Operator.Run behind = operator.run("wait").exits(7);
      assertThat(behind.out()).contains("caught up with a stopped replica", of);
      assertThat(behind.err()).contains("START REPLICA");
      assertThat(operator.run("status", "--max-lag", "10m").exits(7).out()).contains("stopped");
      for (String command : List.of("wait", "status")) {
        JsonNode json =
            operator.run(command, "--json").exits(command.equals("wait") ? 7 : 0).json().get(0);
        assertThat(json.findValue("replica_of").at("/0/running").asText()).isEqualTo("false");
      }
    }
  }

  @Test
  void statusShowsAFailedPublisher() {
    pipeline.sql(ORDERS, ROWS).start().awaitCopied();
    Publisher publisher =
        Publisher.of(pipeline, "events")
            .set("value.converter", "org.apache.kafka.connect.converters.IntegerConverter");
    publisher.start().connector().awaitFailure();
    assertThat(operator.run("status").exits(4).out())
        .contains("publisher " + publisher.connector().name() + ": RUNNING, task FAILED");
    operator.run("status", "--sink", pipeline.sink().connector().name()).exits(0);
  }

  @Test
  void diffDoesNotCallATableEqualIfItCouldNotCompareARow() {
    pipeline.sql(ORDERS, ROWS).start().awaitCopied();
    String update =
        "UPDATE %s.orders SET note = UUID() WHERE id = 1".formatted(pipeline.database());
    try (Workload writes =
        Workload.of(pipeline.source(), 1, Duration.ofMillis(2), random -> update)) {
      writes.awaitMore(5);
      pipeline.await(
          "the row changes during each of diff's readings",
          () -> {
            Operator.Run diff = operator.run("diff");
            boolean unsettled = diff.output().contains("1 row changed too often");
            if (unsettled) {
              assertThat(diff.exits(1).out()).contains("orders not fully compared");
            }
            return unsettled;
          });
    }
  }

  private JsonNode targetStatus() throws IOException {
    return operator.run("status", "--json").exits(0).json().get(0).at("/connectors/1/target");
  }

  private double metric(String name) {
    String bean = "lockstep:type=sink,connector=" + pipeline.sink().connector().name();
    return pipeline.worker().jmx().number(bean, name);
  }

  private void awaitLogged(String words) {
    pipeline.await(
        "the sink warns: " + words,
        () ->
            pipeline.sink().connector().log().stream()
                .anyMatch(line -> Stream.of("WARN", words).allMatch(line::contains)));
  }
}
