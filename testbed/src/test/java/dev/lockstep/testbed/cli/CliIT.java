package dev.lockstep.testbed.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.Sink;
import dev.lockstep.testbed.kafka.SchemaRegistry;
import dev.lockstep.testbed.server.Account;
import dev.lockstep.testbed.workload.Numbers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.Statement;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CliIT {
  private static final String ORDERS = "CREATE TABLE orders (id INT PRIMARY KEY, note LONGTEXT)";
  private static final String ROWS = "INSERT INTO orders VALUES (1, 'one'), (2, 'two')";

  private final Pipeline pipeline = Pipeline.create();
  private final Operator operator = Operator.of(pipeline);
  @TempDir Path directory;

  @AfterEach
  void deleteConnectors() {
    pipeline.close();
  }

  @Test
  void waitReturnsOnlyOnceTheTargetHasAllThatTheSourceHad() throws IOException {
    pipeline.sql(ORDERS, ROWS).start();
    assertThat(operator.run("wait", "--verified").exits(0).out()).contains("1 table verified");
    pipeline.sink().compare(pipeline.database()).requireEqual();

    JsonNode connectors =
        operator.run("status", "--json").exits(0).json().get(0).path("connectors");
    assertThat(connectors.findValuesAsText("task_state")).containsExactly("RUNNING", "RUNNING");
    JsonNode table = connectors.at("/1/target/tables/0");
    assertThat(table.path("state").asText()).isEqualTo("verified");
    assertThat(table.path("rows_copied").asInt()).isEqualTo(2);
    // The target's own zone is hours from UTC.
    assertThat(Instant.parse(table.path("last_verified").asText()))
        .isBetween(Instant.now().minusSeconds(900), Instant.now());

    pipeline.sink().connector().stop();
    pipeline.sql("DELETE FROM orders WHERE id = 1");
    assertThat(operator.run("wait", "--timeout", "300ms").exits(5).err())
        .contains("catching up", "is STOPPED");
    assertThat(operator.run("verify").exits(4).err()).contains("Resume it first");
    Operator.Run waiting = operator.run("wait");
    pipeline.startSink();
    waiting.exits(0);
    pipeline.sink().compare(pipeline.database()).requireEqual();
  }

  @Test
  void statusShowsTheRowsThatATableHoldsAndTheStateThatIsStored() throws Exception {
    pipeline.sql(ORDERS, ROWS, "CREATE TABLE users (id INT PRIMARY KEY)").start().awaitVerified();
    Numbers.fill(pipeline.source(), pipeline.database() + ".orders", 998, "n + 10, 'streamed'");
    pipeline.awaitCaughtUp();
    awaitStatus("orders +verified +1,000 ");
    JsonNode orders = tablesInStatus().get(0);
    assertThat(orders.path("size").toString()).isEqualTo("{\"rows\":1000,\"exact\":true}");
    assertThat(orders.path("rows_copied").asInt()).isEqualTo(2);

    try (Connection connection = Shared.target().connect();
        Statement statement = connection.createStatement()) {
      statement.execute("LOCK TABLES " + pipeline.sink().database() + ".orders WRITE");
      awaitStatus("orders +verified +~\\d.*\\n.*users +verified +0 ");
    }

    pipeline.sink().connector().reconfigure("table.exclude.list", ".*[.]users");
    awaitStatus("users +diverged +- .*not replicated");
    assertThat(pipeline.tableStatus().get("users").text("state")).isEqualTo("diverged");
    JsonNode users = tablesInStatus().get(1);
    assertThat(users.path("state").asText()).isEqualTo("released");
    assertThat(users.path("replicated").asText()).isEqualTo("false");
  }

  private void awaitStatus(String pattern) {
    pipeline.await(
        "status shows " + pattern,
        () -> Pattern.compile(pattern).matcher(operator.run("status").output()).find());
  }

  private JsonNode tablesInStatus() throws IOException {
    return operator
        .run("status", "--json")
        .exits(0)
        .json()
        .get(0)
        .at("/connectors/1/target/tables");
  }

  @Test
  void statusShowsACopyWithItsTimeLeft() {
    pipeline.sql(ORDERS);
    Numbers.fill(pipeline.source(), pipeline.database() + ".orders", 60_000, "n, 'x'");
    pipeline.sql("ANALYZE TABLE orders").sourceConfig("copy.rows.per.second", 1_000).start();
    try (Operator.Run watch = operator.run("status", "--watch")) {
      Pattern estimate = Pattern.compile("orders +copying .*\\[#*\\.+] +\\d+%, about \\S+ left");
      pipeline.await("there is an estimate", () -> estimate.matcher(watch.out()).find());
    }
    assertThat(operator.run("wait", "--timeout", "0").exits(5).err()).contains("0/1 tables");
  }

  @Test
  void verifyFindsAnEditAndRecopyUndoesItOnOneSink() throws IOException {
    pipeline.sql(ORDERS, ROWS, "CREATE TABLE users (id INT PRIMARY KEY)");
    Sink second =
        pipeline.addSink(Shared.target(), "_second").set("checksum.on.mismatch", "report");
    pipeline
        .sourceConfig("checksum.interval.ms", 0)
        .sinkConfig("checksum.on.mismatch", "report")
        .start();
    second.start();
    String first = pipeline.sink().connector().name();
    operator.run("wait").exits(0);
    assertThat(operator.run("wait", "--verified").exits(2).err()).contains("Run lockstep verify");
    assertThat(operator.run("verify", "nothing").exits(2).err()).contains("a table 'nothing'");
    assertThat(operator.run("verify", "--json").exits(0).json().get(0).findValuesAsText("result"))
        .containsExactly("equal", "equal", "equal", "equal");

    pipeline.targetSql("UPDATE orders SET note = 'edited' WHERE id = 2");
    second.target().execute("DELETE FROM " + second.database() + ".orders");
    assertThat(operator.run("verify", "orders").exits(3).out().lines())
        .hasSize(2)
        .allMatch(line -> line.contains(".orders differs"));
    assertThat(operator.run("wait").exits(3).err()).contains("`orders`", "has diverged");
    assertThat(operator.run("status").exits(3).out()).contains("diverged", "from the source");

    operator.run("recopy", pipeline.database() + ".orders", "--sink", first).exits(0);
    operator.run("wait", "--sink", first).exits(0);
    pipeline.sink().compare(pipeline.database()).requireEqual();
    operator.run("wait", "--sink", second.connector().name()).exits(3);

    assertThat(operator.run("recopy", "--all").exits(0).out()).hasLineCount(4);
    operator.run("verify").exits(0);
    second.compare(pipeline.database()).requireEqual();
  }

  @Test
  void aRequestThatTheSourceMissedIsRepeatedAndAFailedTaskIsExplained() throws IOException {
    pipeline.sql(ORDERS, ROWS).start().awaitVerified();
    pipeline.sourceConnector().stop();
    Operator blind = Operator.withFiles(directory, pipeline.sink().connector());
    Operator.Run verify = blind.run("verify");
    pipeline.await("the request is out", () -> verify.err().contains("Verifying"));
    pipeline.targetSql("DELETE FROM orders").startSource();
    verify.exits(3);

    pipeline.awaitSinkFailure();
    assertThat(operator.run("wait").exits(4).err())
        .hasLineCount(1)
        .contains("has failed: Checksum mismatch in");
    assertThat(operator.run("status").exits(4).out())
        .contains("task FAILED", "! Checksum mismatch in")
        .doesNotContain("Exception");
  }

  @Test
  void passwordsComeFromTheEnvironmentAFileOrAPrompt() throws IOException {
    String password = Account.SINK.password();
    Path workers = directory.resolve("worker.properties");
    pipeline.sinkConfig("database.password", "${file:" + workers + ":sink}");
    Operator local = Operator.withFiles(directory, pipeline.sink().connector());
    assertThat(local.run("status").exits(2).out()).contains("_SINK_DATABASE_PASSWORD");

    local.typedAtPrompt = Optional.of("mistyped");
    assertThat(local.run("status").exits(1).out())
        .contains("Access denied")
        .doesNotContain("mistyped");
    Path secrets =
        Files.writeString(directory.resolve("secrets"), "sink/database.password = " + password);
    assertLogsIn(local.run("status", "--secrets", secrets.toString()));
    local.environment.put("LOCKSTEP_SINK_DATABASE_PASSWORD", password);
    assertLogsIn(local.run("status"));
    local.environment.clear();
    local.typedAtPrompt = Optional.of(password);
    assertLogsIn(local.run("status"));
    local.typedAtPrompt = Optional.empty();
    Files.writeString(workers, "sink=" + password);
    assertLogsIn(local.run("status"));
  }

  @Test
  void placeholdersOfAConfigFromConnectAreFilledOnlyOnRequest() throws IOException {
    Path file =
        Files.writeString(
            directory.resolve("worker.properties"), "sink=" + Account.SINK.password());
    pipeline.sinkConfig("database.password", "${file:" + file + ":sink}");
    pipeline.sql(ORDERS).start().awaitCopied();
    assertThat(operator.run("wait").exits(2).err())
        .contains("came from Connect", "--fill-placeholders", "_SINK_DATABASE_PASSWORD");
    operator.run("wait", "--fill-placeholders").exits(0);
    operator.environment.put("LOCKSTEP_SINK_DATABASE_PASSWORD", Account.SINK.password());
    operator.run("wait").exits(0);
  }

  @Test
  void statusShowsAStopPointBeforeAndAfterTheSinkArrives() throws IOException {
    String later = "2099-01-31T09:30:00Z";
    pipeline.sql(ORDERS, ROWS).start().awaitCopied();
    pipeline.sink().connector().reconfigure("stop.before.time", later);
    awaitStatus("will stop at stop.before.time=" + later);
    assertThat(stopPointInStatus())
        .isEqualTo("{\"before\":{\"time\":\"" + later + "\"},\"arrived\":false}");

    pipeline.sink().connector().stop();
    String offset = pipeline.checkpoint().text("kafka_offset");
    pipeline.sinkConfig("stop.before.offset", Long.parseLong(offset) + 1).startSink();
    pipeline.sql("DELETE FROM orders");
    awaitStatus("Arrived: stopped before");
    assertThat(stopPointInStatus()).contains("\"offset\"", "\"arrived\":true");
    operator.run("release", "--sink", pipeline.sink().connector().name()).exits(0);
  }

  @Test
  void statusShowsWhetherTheTopicStillAllowsARescue() throws Exception {
    pipeline.sql(ORDERS, ROWS).start().awaitCopied();
    awaitStatus("rescue: possible");
    RecordsToDelete applied =
        RecordsToDelete.beforeOffset(pipeline.checkpoint().number("kafka_offset"));
    pipeline
        .kafka()
        .admin()
        .deleteRecords(Map.of(new TopicPartition(pipeline.topic(), 0), applied))
        .all()
        .get();
    assertThat(operator.run("status").exits(0).out())
        .contains("rescue: not possible", "recopy --all");
    assertThat(
            operator
                .run("status", "--json")
                .exits(0)
                .json()
                .get(0)
                .at("/connectors/1/target/rescue/possible")
                .toString())
        .isEqualTo("false");
    operator.run("recopy", "--all").exits(0);
    awaitStatus("rescue: possible");
  }

  @Test
  void diffLeavesOutWhatEitherConnectorWithholdsAndCutoverRefusesIt() {
    String orders = pipeline.database() + "[.]orders[.]";
    pipeline
        .sql(
            "CREATE TABLE orders (id INT PRIMARY KEY, note TEXT, card INT)",
            "INSERT INTO orders VALUES (1, 'one', 4111)")
        .sourceConfig("column.include.list", orders + "id," + orders + "note")
        .start()
        .awaitVerified();
    String sink = pipeline.sink().connector().name();
    assertThat(
            operator.asAdmin("root", "").run("cutover", "--sink", sink, "--dry-run").exits(1).out())
        .contains("lacks columns or rows");

    pipeline.sql(
        "CREATE TABLE archive (id INT PRIMARY KEY, card INT)",
        "INSERT INTO archive VALUES (1, 4111)");
    pipeline.awaitCaughtUp().awaitCopied();
    assertThat(operator.run("diff").exits(0).out())
        .contains(
            "orders equal",
            "archive equal",
            "archive was compared without what the target lacks: card");
    pipeline.targetSql("UPDATE orders SET note = 'edited'");
    assertThat(operator.run("diff", "orders").exits(3).out()).contains("1 changed");
  }

  private String stopPointInStatus() throws IOException {
    Operator.Run status = operator.run("status", "--json");
    status.output();
    return status.json().get(0).at("/connectors/1/target/stop_point").toString();
  }

  /** The login works, but the exit code is 1 because the sink was never started. */
  private static void assertLogsIn(Operator.Run status) {
    assertThat(status.exits(1).out()).contains("nothing applied yet");
  }

  @Test
  void tailShowsTheGtidToStopBefore() {
    pipeline.sql(ORDERS, ROWS).startSource();
    Sink live = pipeline.addSink(Shared.target(), "_live").start();
    live.awaitCopied();
    pipeline.sql("INSERT INTO orders VALUES (3, 'three')");
    try (Operator.Run tail = operator.run("tail", "--follow", "--table", "orders")) {
      pipeline.await("the insert shows", () -> tail.out().contains("id=3 note=\"three\""));
      pipeline.sql("DROP TABLE orders");
      pipeline.await("the DDL shows", () -> tail.out().contains("DROP TABLE"));
      String gtid = tail.out().lines().toList().get(1).split(" +")[2];
      pipeline.sinkConfig("stop.before.gtid", gtid).startSink();
      assertThat(operator.run("wait", "--sink", pipeline.sink().connector().name()).exits(6).err())
          .contains("stopped before " + gtid);
    }
    assertThat(Shared.target().column("SELECT id FROM " + pipeline.sink().database() + ".orders"))
        .containsExactly("1", "2", "3");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void tailReadsJson(boolean schemas) throws IOException {
    pipeline.sourceConfig("value.converter.schemas.enable", schemas);
    tailShowsEveryKindOfChange();
  }

  @Test
  void tailReadsAvro() throws IOException {
    try (SchemaRegistry registry = SchemaRegistry.start()) {
      pipeline.config(registry.converterConfig());
      tailShowsEveryKindOfChange();
    }
  }

  private void tailShowsEveryKindOfChange() throws IOException {
    pipeline.sql(ORDERS, ROWS).startSource();
    operator.run("tail", "-f", "--all", "--table", "orders", "--limit", "1").exits(0);
    pipeline.sql(
        "UPDATE orders SET note = CONCAT('é', CHAR(27 USING ascii))",
        "INSERT INTO orders VALUES (3, REPEAT('x', 1000000))",
        "DELETE FROM orders WHERE id = 1",
        "CREATE TABLE other (id INT PRIMARY KEY)",
        "ALTER TABLE orders\n COMMENT 'café'");
    List<JsonNode> entries =
        operator.run("tail", "-f", "--json", "--table", "orders", "--limit", "5").exits(0).json();
    assertThat(entries.stream().map(entry -> entry.path("op").asText()))
        .containsExactly("update", "update", "insert", "delete", "ddl");
    assertThat(entries.get(2).at("/after/note").asText()).hasSize(1_000_000);

    // From the middle of a transaction, whose id is on an earlier record.
    JsonNode middle = entries.get(1);
    List<String> lines =
        operator
            .run("tail", "--offset", middle.path("offset").asText())
            .exits(0)
            .out()
            .lines()
            .toList();
    assertThat(lines).hasSize(5);
    assertThat(lines.get(0))
        .contains(entries.get(0).path("txn").asText())
        .endsWith("orders  id=2 note=\"two\"->\"é\\u001B\"");
    assertThat(lines.get(1)).endsWith("xxx...").hasSizeLessThan(250);
    assertThat(lines.get(4)).endsWith("ALTER TABLE orders COMMENT 'café'");
    String last = entries.get(4).path("time").asText();
    assertThat(operator.run("tail", "--since", last).exits(0).out())
        .contains("ALTER TABLE")
        .doesNotContain("update");
    assertThat(operator.run("tail", "--offset", "99999").exits(2).err())
        .contains("past the topic's end");
  }
}
