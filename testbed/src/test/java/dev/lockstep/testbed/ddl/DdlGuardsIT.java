package dev.lockstep.testbed.ddl;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.lockstep.testbed.Connector;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Sink;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.junit.jupiter.api.Test;

/** DDL that must not run, or not yet. */
class DdlGuardsIT {
  private static final ObjectMapper JSON = new ObjectMapper();

  @Test
  void waitsForApprovalAndForATableThatWasChangedOnTheTarget() {
    try (Pipeline pipeline = Pipeline.create().sinkConfig("ddl.approval", "Destructive")) {
      Connector sink = pipeline.sink().connector();
      pipeline.sql("CREATE TABLE t (id INT PRIMARY KEY)").start().awaitCopied();

      pipeline.sql("ALTER TABLE t ADD v INT", "INSERT INTO t VALUES (1, 1)", "TRUNCATE t");
      String truncate = awaitedTransaction(pipeline, "destructive TRUNCATE");
      assertThat(targetValues(pipeline, "t")).containsExactly("1");

      pipeline.sql("INSERT INTO t VALUES (2, 2)", "CREATE INDEX i ON t (v)");
      sink.set("ddl.approval", "all").reconfigure("ddl.approved", truncate);
      assertThat(awaitedTransaction(pipeline, "ALTER")).isNotEqualTo(truncate);
      assertThat(targetValues(pipeline, "t")).containsExactly("2");

      sink.set("ddl.approval", "none").start();
      pipeline.awaitEqual().targetSql("ALTER TABLE t MODIFY v BIGINT");
      pipeline.sql("ALTER TABLE t ADD w INT");
      assertThat(pipeline.awaitSinkFailure()).contains("differs from the source", "`v`");

      pipeline.targetSql("ALTER TABLE t MODIFY v INT").startSink().awaitEqual();

      // Java has no such charset, so the new table's name cannot be read.
      pipeline.sql("SET NAMES dec8", "RENAME TABLE t TO `é`");
      assertThat(pipeline.awaitSourceFailure()).contains("does not understand");
    }
  }

  @Test
  void waitsForApprovalBeforeItDropsATableToRebuildIt() {
    try (Pipeline pipeline =
        Pipeline.create()
            .sinkConfig("ddl.approval", "destructive")
            .sinkConfig("checksum.on.mismatch", "repair")) {
      pipeline
          .sql("CREATE TABLE t (id INT PRIMARY KEY, v INT)", "INSERT INTO t VALUES (1, 7)")
          .start()
          .awaitVerified();
      pipeline.targetSql("CREATE INDEX reports ON t (v)");
      pipeline.sql(
          "SET sql_log_bin = 0",
          "ALTER TABLE t DROP v",
          "SET sql_log_bin = 1",
          "INSERT INTO t VALUES (2)");

      String rebuild = awaitedTransaction(pipeline, "`reports`");
      assertThat(targetValues(pipeline, "t")).containsExactly("7");

      pipeline.sinkConfig("ddl.approved", rebuild).startSink().awaitEqual();
    }
  }

  private static String awaitedTransaction(Pipeline pipeline, String kind) {
    String failure = pipeline.awaitSinkFailure();
    assertThat(failure).contains(kind);
    return failure.replaceFirst("(?s).*?set ddl.approved=(\\S+) .*", "$1");
  }

  @Test
  void touchesNoOtherTableWhateverARecordSays() throws Exception {
    try (Pipeline pipeline = Pipeline.create().sourceConfig("checksum.interval.ms", 0)) {
      pipeline.sql("CREATE TABLE t (id INT PRIMARY KEY, v INT)", "INSERT INTO t VALUES (1, 1)");
      pipeline.start().awaitCopied().sql("CREATE TABLE model (id INT PRIMARY KEY)").awaitEqual();
      pipeline.targetSql("CREATE TABLE theirs LIKE t", "INSERT INTO theirs VALUES (7, 7)");
      pipeline.sourceConnector().stop();

      append(
          pipeline,
          "TRUNCATE theirs",
          "ALTER TABLE theirs DROP v",
          "CREATE TABLE theirs (id INT)",
          "RENAME TABLE model TO theirs",
          "RENAME TABLE theirs TO other",
          "DROP TABLE theirs",
          "DROP TABLE " + pipeline.sink().database() + ".theirs",
          "DROP DATABASE " + pipeline.sink().database(),
          "TRUNCATE t; DROP TABLE theirs");

      assertThat(pipeline.awaitSinkFailure()).contains("is not one statement on tables");
      assertThat(targetValues(pipeline, "theirs")).containsExactly("7");
      assertThat(targetValues(pipeline, "t")).containsExactly("1");
    }
  }

  /** Appends copies of the stopped source's last ddl record to its run, with these statements. */
  private static void append(Pipeline pipeline, String... statements) throws Exception {
    List<JsonNode> records = pipeline.records();
    long seq = records.get(records.size() - 1).get("seq").asLong();
    ObjectNode record = (ObjectNode) pipeline.records("ddl").get(0);
    ObjectNode body = (ObjectNode) JSON.readTree(record.get("body").asText());
    String[] executed = pipeline.source().value("SELECT @@gtid_executed").split(":1-", -1);
    long number = Long.parseLong(executed[1]);
    for (String statement : statements) {
      number++;
      body.put("txn", executed[0] + ":" + number).put("position", executed[0] + ":1-" + number);
      body.withObject("/statement").put("text", statement.getBytes(StandardCharsets.UTF_8));
      record.put("seq", ++seq).put("body", body.toString());
      pipeline.kafka().write(pipeline.topic(), record.toString());
    }
  }

  private static List<String> targetValues(Pipeline pipeline, String table) {
    Sink sink = pipeline.sink();
    return sink.target().column("SELECT v FROM " + sink.database() + "." + table);
  }
}
