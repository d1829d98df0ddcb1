package dev.lockstep.testbed.checksum;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.lockstep.common.kafka.RequestSender;
import dev.lockstep.common.stream.Request;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.state.StateRow;
import dev.lockstep.testbed.workload.Numbers;
import java.sql.Connection;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The source's reads keep neither the application nor each other waiting. */
class SourceReadsIT {
  private final Pipeline pipeline = Pipeline.create();

  @AfterEach
  void stop() {
    pipeline.close();
  }

  @Test
  void aPausedSourceHoldsNoLockAndFinishesItsCopyWhenResumed() {
    String outside = pipeline.source().freshDatabase() + ".heap";
    String name = pipeline.sourceConnector().name();
    // Each large row exceeds the source's record queue.
    pipeline.sql(
        "CREATE TABLE " + outside + " SELECT REPEAT('x', 5000000) AS v",
        "INSERT INTO " + outside + " VALUES (REPEAT('é', 5000000)), (NULL)",
        "CREATE TABLE t (id INT PRIMARY KEY)");
    pipeline.start().awaitVerified().worker().client().pause(name);
    pipeline.await(
        "the task is paused",
        () -> pipeline.sourceConnector().status().taskState().equals("PAUSED"));
    pipeline.sql("RENAME TABLE " + outside + " TO heap");
    String fetched =
        "SELECT 1 FROM performance_schema.table_io_waits_summary_by_table WHERE object_schema = ?"
            + " AND object_name = 'heap' AND count_fetch > 0";
    String locks = "SELECT 1 FROM performance_schema.metadata_locks WHERE object_schema = ?";
    pipeline.await("it is read", () -> !rows(fetched).isEmpty());
    pipeline.await("it is let go of", () -> rows(locks).isEmpty());
    pipeline.sql("SET lock_wait_timeout = 5", "ALTER TABLE heap ADD n INT");

    pipeline.worker().client().resume(name);
    pipeline.awaitEqual();
    assertThat(pipeline.records("range_end")).noneMatch(end -> end.toString().contains("false"));
  }

  @Test
  void aLongReadGivesWayToDdlAndEndsWithItsTask() {
    pipeline.sql(
        "CREATE TABLE heap (n INT)", "CREATE TABLE sorted (n VARCHAR(20), PRIMARY KEY (n(10)))");
    List<String> slow = new ArrayList<>(List.of("heap", "sorted"));
    for (String table : slow) {
      fill(table, 20_000, "n");
      pipeline.sql("ALTER TABLE " + table + " ADD slow CHAR(64) AS (SHA2(REPEAT(n, 900000), 256))");
    }
    pipeline.start().await("a table is read", () -> !longReads().isEmpty());
    pipeline.sourceConnector().stop();
    pipeline.sql("SET lock_wait_timeout = 10", "LOCK TABLES heap WRITE, sorted WRITE");

    pipeline.sourceConnector().start();
    while (!slow.isEmpty()) {
      pipeline.await("a table is read", () -> !longReads().isEmpty());
      String table = longReads().get(0).contains("`heap`") ? "heap" : "sorted";
      pipeline.sql("SET lock_wait_timeout = 10", "ALTER TABLE " + table + " DROP slow");
      slow.remove(table);
    }
    pipeline.awaitEqual();
  }

  @Test
  void aKeylessTableIsSentWhileItIsReadAndWithdrawnIfTheReadFails() {
    pipeline.sql("CREATE TABLE heap (n INT, pad VARCHAR(200))");
    fill("heap", 20_000, "n, REPEAT('x', 200)");
    pipeline.sql("ALTER TABLE heap ADD slow CHAR(64) AS (SHA2(REPEAT(n, 900000), 256))");
    pipeline.sourceConfig("rows.per.record", 50).start();
    pipeline.await("rows are in the topic", () -> !pipeline.records("rows").isEmpty());
    assertThat(pipeline.records("range_end")).isEmpty();

    pipeline.sql("SET lock_wait_timeout = 30", "ALTER TABLE heap DROP slow").awaitEqual();
    assertThat(pipeline.records("range_end").get(0).toString()).contains("false");
  }

  @Test
  void passesEndBesideAGrowingTableAndLockedOnes() throws Exception {
    List<String> locked = List.of("b1", "b2", "b3", "b4", "b5");
    pipeline.sql(
        "CREATE TABLE a (id INT AUTO_INCREMENT PRIMARY KEY)",
        "CREATE TABLE b1 (n INT)",
        "CREATE TABLE z (id INT PRIMARY KEY)");
    locked.subList(1, 5).forEach(table -> pipeline.sql("CREATE TABLE " + table + " LIKE z"));
    fill("a", 300, "n + 1");
    pipeline.sourceConfig("copy.rows.per.second", 40).sourceConfig("checksum.rows.per.second", 40);
    pipeline.sourceConfig("checksum.interval.ms", 500).sinkConfig("checksum.on.mismatch", "report");
    ScheduledExecutorService writer = Executors.newSingleThreadScheduledExecutor();
    try (Connection connection = pipeline.source().connect();
        Statement lock = connection.createStatement()) {
      Future<?> writes =
          writer.scheduleWithFixedDelay(
              () ->
                  pipeline.sql(
                      "INSERT INTO a VALUES ()" + ",()".repeat(49),
                      "DELETE FROM a ORDER BY id LIMIT 50"),
              0,
              100,
              TimeUnit.MILLISECONDS);
      pipeline.start().awaitVerified();

      lock.execute("USE " + pipeline.database());
      lock.execute("LOCK TABLES " + String.join(" WRITE, ", locked) + " WRITE");
      for (String table : locked) {
        awaitStatus(table, row -> row.toString().contains("metadata lock"));
      }
      long passes = passes();
      pipeline.await("two more passes end", () -> passes() >= passes + 2);
      awaitVerifiedAgain("a");
      awaitVerifiedAgain("z");
      assertThat(writes).isNotDone();

      lock.execute("UNLOCK TABLES");
      for (String table : locked) {
        awaitStatus(table, row -> row.values().get("reason") == null);
      }
      pipeline.targetSql("INSERT INTO a VALUES (2000000000)");
      awaitStatus("a", row -> row.number("mismatches") > 0);
    } finally {
      writer.shutdown();
      assertThat(writer.awaitTermination(1, TimeUnit.MINUTES)).isTrue();
    }
  }

  @Test
  void malformedKeysAndEndlessSettingsDoNoHarm() throws Exception {
    pipeline.sql(
        "CREATE TABLE t (id INT PRIMARY KEY) SELECT 1 AS id",
        "CREATE TABLE days (d DATE PRIMARY KEY) SELECT DATE'2020-01-01' AS d",
        "CREATE TABLE big (id BIGINT UNSIGNED PRIMARY KEY) SELECT 1 AS id",
        "CREATE TABLE heap SELECT 1 AS n",
        "CREATE TABLE z (id INT PRIMARY KEY)");
    for (String key : List.of("checksum.interval.ms", "hold.max.ms", "retry.timeout.ms")) {
      pipeline.sourceConfig(key, Long.MAX_VALUE);
    }
    pipeline.start().awaitVerified();

    List<Request.Need> needs = new ArrayList<>();
    for (Row key : List.of(new Row("5"), new Row(), new Row(1L, 2L), new Row((Object) null))) {
      needs.addAll(needs("t", "id int", key));
      needs.addAll(needs("heap", "", key));
    }
    needs.addAll(needs("days", "d date", new Row("yesterday")));
    needs.addAll(needs("big", "id bigint unsigned", new Row("1.2.3")));
    Map<String, Object> client = Map.of("bootstrap.servers", pipeline.kafka().bootstrap());
    try (RequestSender sender = new RequestSender(client, pipeline.topic())) {
      sender.send(new Request(null, Request.OPERATOR, false, needs));
    }
    pipeline.await(
        "each is reported",
        () ->
            pipeline.sourceConnector().log().stream()
                    .filter(l -> l.contains("is not a key"))
                    .count()
                == needs.size());
    pipeline.sql("INSERT INTO t VALUES (2)").awaitEqual();
    assertThat(passes()).isEqualTo(1);

    String name = pipeline.sourceConnector().name();
    String verified = pipeline.tableStatus().get("t").text("last_verified_at");
    pipeline.sourceConnector().stop();
    JsonNode stored = pipeline.worker().client().offsets(name).get(0);
    String cursor =
        """
        {"sweep":"CHECKSUM","more":false,"passEnded":9223372036854775807,"open":[
          {"table":{"database":"%s","name":"t"},"after":["5"],"keyShape":"id int"}]}
        """
            .formatted(pipeline.database());
    JsonNode offset = ((ObjectNode) stored.get("offset")).put("cursor", cursor);
    pipeline.worker().client().alterOffset(name, stored.get("partition"), offset);
    pipeline.startSource();
    awaitStatus("t", row -> !row.text("last_verified_at").equals(verified));
  }

  @Test
  void aSelfCascadingTableThatTakesTooLongIsNotToldToGetAKey() {
    pipeline.sql(
        "CREATE TABLE tree (id INT PRIMARY KEY, up INT, FOREIGN KEY (up) REFERENCES tree (id) ON"
            + " DELETE CASCADE)");
    fill("tree", 50_000, "n, NULL");
    pipeline.sourceConfig("hold.max.ms", 1).sourceConfig("copy.rows.per.second", 1000).start();
    pipeline.await(
        "the copy is given up",
        () -> {
          pipeline.sql("DELETE FROM tree ORDER BY id DESC LIMIT 1");
          return !pipeline.records("stalled").isEmpty();
        });
    assertThat(pipeline.records("stalled").get(0).toString())
        .contains("cascade", "hold.max.ms")
        .doesNotContain("primary key");
  }

  private List<Request.Need> needs(String table, String keySignature, Row key) {
    TableId id = new TableId(pipeline.database(), table);
    return List.of(
        new Request.Need(Request.Kind.CHECKSUM, id, new KeyRange(key, null), keySignature),
        new Request.Need(Request.Kind.REPAIR, id, new KeyRange(null, key), keySignature));
  }

  private void fill(String table, int rows, String values) {
    Numbers.fill(pipeline.source(), pipeline.database() + "." + table, rows, values);
  }

  private List<String> rows(String query) {
    return pipeline.source().column(query, pipeline.database());
  }

  private List<String> longReads() {
    return rows(
        "SELECT info FROM performance_schema.processlist WHERE time > 0 AND id <> CONNECTION_ID()"
            + " AND info LIKE CONCAT('SELECT%`slow`%', ?, '%')");
  }

  private long passes() {
    return Operator.metric(pipeline, pipeline.sourceConnector(), "checksum-passes-total");
  }

  private StateRow awaitStatus(String table, Predicate<StateRow> expected) {
    return Operator.awaitStatus(pipeline, pipeline.sink(), table, expected);
  }

  private void awaitVerifiedAgain(String table) {
    String last = pipeline.tableStatus().get(table).text("last_verified_at");
    awaitStatus(table, row -> !row.text("last_verified_at").equals(last));
  }
}
