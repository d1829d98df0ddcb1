package dev.lockstep.testbed.migrate;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.Sink;
import dev.lockstep.testbed.cli.Operator;
import dev.lockstep.testbed.server.MySqlServer;
import dev.lockstep.testbed.server.Replication;
import dev.lockstep.testbed.workload.Churn;
import dev.lockstep.testbed.workload.Numbers;
import dev.lockstep.testbed.workload.Workload;
import java.time.Duration;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each target is adopted while the source is written to. */
class AdoptionIT {
  private static final int ROWS = 20_000;
  private static final String CONSISTENT = "--single-transaction --set-gtid-purged=OFF ";

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aRestoredDump(boolean withPosition) {
    try (Pipeline pipeline = Pipeline.create()) {
      Churn churn = fill(pipeline);
      Sink sink = pipeline.sink();
      try (Workload writes = churn.start(1, 1, Duration.ofMillis(20))) {
        writes.awaitMore(5);
        String dump = pipeline.source().dump(CONSISTENT + "--source-data=2 " + pipeline.database());
        sink.target().execute("CREATE DATABASE " + sink.database() + " CHARSET utf8mb4");
        sink.target().script(sink.database(), dump);
        pipeline.sql(
            "DELETE FROM parent WHERE id = 1",
            "UPDATE parent SET id = 20 WHERE id = 2",
            "INSERT INTO keyless VALUES (3)",
            "DELETE FROM keyless WHERE n = 1 LIMIT 1");
        writes.awaitMore(30);
        if (withPosition) {
          MatchResult at =
              Pattern.compile("LOG_FILE='(.+)', \\w+_LOG_POS=(\\d+)")
                  .matcher(dump)
                  .results()
                  .findFirst()
                  .orElseThrow();
          pipeline.sourceConfig("start.position", at.group(1) + ":" + at.group(2));
          adopt(pipeline);
        } else {
          pipeline.sourceConfig("first.copy", "on_request").start();
          assertThat(pipeline.awaitSinkFailure())
              .containsSubsequence("has rows", "existing.tables=adopt", "force=true");
          sink.connector().reconfigure("existing.tables", " Adopt");
        }
        pipeline.awaitVerified();
      }
      pipeline.awaitEqual();
      assertThat(fetched(sink)).isLessThan(withPosition ? 1 : ROWS / 4);
    }
  }

  @Test
  void aNativeReplicaThatIsStopped() {
    try (MySqlServer primary = MySqlServer.start();
        MySqlServer replica = MySqlServer.start()) {
      Replication.begin(primary, replica);
      try (Pipeline pipeline = Pipeline.on(primary, replica)) {
        Churn churn = fill(pipeline);
        Sink sink = pipeline.addSink(replica, "").set("existing.tables", "adopt");
        try (Workload writes = churn.start(1, 1, Duration.ofMillis(20))) {
          writes.awaitMore(5);
          replica.execute(
              "DO WAIT_FOR_EXECUTED_GTID_SET('" + primary.value("SELECT @@gtid_executed") + "')",
              "STOP REPLICA",
              "RESET REPLICA ALL");
          String position = replica.value("SELECT @@gtid_executed");
          writes.awaitMore(20);
          pipeline
              .sourceConfig("first.copy", "on_request")
              .sourceConfig("start.position", position + ",11111111-1111-1111-1111-111111111111:1")
              .startSource();
          assertThat(pipeline.awaitSourceFailure()).contains("start.position");
          pipeline.sourceConfig("start.position", position).startSource();
          sink.start().awaitVerified();
        }
        sink.awaitEqual();
        assertThat(fetched(sink)).isZero();
      }
    }
  }

  @Test
  void aBackupOfAnotherTargetUnderANewName() {
    try (Pipeline pipeline = Pipeline.create()) {
      Churn churn = fill(pipeline);
      Sink second = pipeline.addSink(Shared.target(), "_second").set("existing.tables", "adopt");
      try (Workload writes = churn.start(1, 1, Duration.ofMillis(20))) {
        pipeline.start().awaitVerified();
        String dump = Shared.target().dump(CONSISTENT + pipeline.sink().database());
        second.target().execute("CREATE DATABASE " + second.database());
        second.target().script(second.database(), dump);
        writes.awaitMore(30);
        second.start().awaitVerified();
      }
      second.awaitEqual();
      pipeline.awaitEqual();
      assertThat(fetched(second)).isLessThan(ROWS / 4);
    }
  }

  @Test
  void aCascadeThroughARowThatIsStillMissingReachesItsDescendants() {
    try (Pipeline pipeline =
        Pipeline.create()
            .sourceConfig("checksum.interval.ms", 0)
            .sourceConfig("copy.rows.per.second", 5)) {
      Sink sink = pipeline.sink();
      sink.target().execute("CREATE DATABASE " + sink.database() + " CHARSET utf8mb4");
      String[] tables = {
        "CREATE TABLE a (id INT PRIMARY KEY)",
        "CREATE TABLE b (id INT PRIMARY KEY, a INT, FOREIGN KEY (a) REFERENCES a (id) ON DELETE"
            + " CASCADE)",
        "CREATE TABLE c (id INT PRIMARY KEY, b INT, FOREIGN KEY (b) REFERENCES b (id) ON DELETE"
            + " CASCADE)",
        "SET foreign_key_checks = 0",
        "INSERT INTO a VALUES (1), (2)",
        "INSERT INTO c VALUES (1, 9000)"
      };
      pipeline.sql(tables).targetSql(tables).sql("INSERT INTO b VALUES (9000, 2)");
      Numbers.fill(pipeline.source(), pipeline.database() + ".b", 600, "n, 1");
      adopt(pipeline);
      sink.awaitState("c", "verified");
      assertThat(sink.tableStatus().get("b").text("state")).isEqualTo("copying");
      pipeline.sql("DELETE FROM a WHERE id = 2").awaitCaughtUp();
      pipeline.sourceConnector().reconfigure("copy.rows.per.second", 0);
      pipeline.awaitEqual();
    }
  }

  @Test
  void aTableInWhichEveryRowDiffers() {
    try (Pipeline pipeline = Pipeline.create()) {
      Sink sink = pipeline.sink();
      Churn churn = Churn.create(pipeline.source(), pipeline.database(), 3 * ROWS);
      sink.target().execute("CREATE DATABASE " + sink.database() + " CHARSET utf8mb4");
      Churn.create(sink.target(), sink.database(), 3 * ROWS + 50);
      pipeline.targetSql("UPDATE items SET v = 'stale'");
      try (Workload writes = churn.start(1, 1, Duration.ofMillis(50))) {
        adopt(pipeline);
        writes.awaitMore(5);
        pipeline.awaitVerified();
      }
      pipeline.awaitEqual();
      assertThat(sink.tableStatus().get("items").number("mismatches")).isZero();
    }
  }

  @Test
  void aTableWithAnotherDefinitionIsRefused() {
    try (Pipeline pipeline = Pipeline.create()) {
      Sink sink = pipeline.sink();
      sink.target().execute("CREATE DATABASE " + sink.database() + " CHARSET utf8mb4");
      pipeline
          .sql("CREATE TABLE t (id INT PRIMARY KEY, v BIGINT)")
          .targetSql("CREATE TABLE t (id INT PRIMARY KEY, v INT)", "INSERT INTO t VALUES (1, 1)");
      adopt(pipeline);
      assertThat(pipeline.awaitSinkFailure()).contains("`v`", "ALTER TABLE");
      assertThat(sink.target().column("SELECT id FROM " + sink.database() + ".t"))
          .containsExactly("1");
    }
  }

  @Test
  void aSourcesResetIsReconciled() {
    try (Pipeline pipeline = Pipeline.create().sourceConfig("first.copy", "on_request")) {
      Churn churn = fill(pipeline);
      pipeline.start().awaitVerified();
      try (Workload writes = churn.start(1, 1, Duration.ofMillis(20))) {
        pipeline.sourceConnector().expectFailure();
        pipeline.sql(
            "XA START 'x'",
            "DELETE FROM items WHERE id = 100",
            "DELETE FROM parent WHERE id = 3",
            "XA END 'x'",
            "XA PREPARE 'x'",
            "XA COMMIT 'x'");
        assertThat(pipeline.awaitSourceFailure()).contains("XA");
        writes.awaitMore(20);
        pipeline.sourceConnector().stop();
        pipeline.worker().client().resetOffsets(pipeline.sourceConnector().name());
        pipeline.startSource().awaitCaughtUp().awaitVerified();
      }
      pipeline.awaitEqual();
      assertThat(fetched(pipeline.sink())).isBetween(1L, ROWS / 4L);
    }
  }

  @Test
  void aRenamedOrRecreatedSinkAdoptsAfterARelease() {
    try (Pipeline pipeline = Pipeline.create()) {
      Sink first = pipeline.sink();
      String name = first.connector().name();
      Operator operator = Operator.of(pipeline);
      pipeline
          .sql("CREATE TABLE t (id INT PRIMARY KEY)", "INSERT INTO t VALUES (1), (2)")
          .start()
          .awaitVerified();
      operator.run("release").exits(2);
      operator.run("release", "--sink", name).exits(0);
      pipeline.targetSql("INSERT INTO t VALUES (3)").sql("DELETE FROM t WHERE id = 1");
      first.set("force", true).set("existing.tables", "adopt").start();
      assertThat(first.awaitFailure()).contains("was released", "--forget");
      assertThat(operator.run("verify").exits(4).err()).contains("was released");
      assertThat(operator.run("diff").exits(3).out()).contains("0 missing, 2 extra");

      operator.run("release", "--sink", name, "--forget").exits(0);
      first.set("force", null).start().awaitVerified();
      first.awaitEqual();

      first.connector().delete();
      Sink renamed =
          pipeline
              .addSink(first.target(), "_renamed")
              .set("database.rename", pipeline.database() + ":" + first.database())
              .set("existing.tables", "adopt");
      assertThat(renamed.start().awaitFailure())
          .contains("lockstep release --sink '" + name + "' --on '" + renamed.connector().name());
      assertThat(
              operator
                  .run("release", "--sink", name, "--on", renamed.connector().name())
                  .exits(0)
                  .out())
          .contains("state is deleted");
      pipeline.sql("INSERT INTO t VALUES (9)");
      renamed.start();
      operator.run("wait", "--verified").exits(0);
      assertThat(first.target().column("SELECT id FROM " + first.database() + ".t ORDER BY 1"))
          .containsExactly("2", "9");
    }
  }

  private static Churn fill(Pipeline pipeline) {
    pipeline.sql(
        "CREATE TABLE parent (id INT PRIMARY KEY)",
        "CREATE TABLE child (id INT PRIMARY KEY, parent INT, FOREIGN KEY (parent) REFERENCES parent"
            + " (id) ON DELETE CASCADE ON UPDATE CASCADE)",
        "CREATE TABLE keyless (n INT)",
        "INSERT INTO parent VALUES (1), (2), (3)",
        "INSERT INTO child VALUES (1, 1), (2, 2), (3, 3)",
        "INSERT INTO keyless VALUES (1), (1), (2)");
    return Churn.create(pipeline.source(), pipeline.database(), ROWS);
  }

  private static void adopt(Pipeline pipeline) {
    pipeline
        .sourceConfig("first.copy", "on_request")
        .sinkConfig("existing.tables", "adopt")
        .start();
  }

  /** The rows that the sink has taken from the source since its tables began to be reconciled. */
  private static long fetched(Sink sink) {
    return sink.state().tables().stream().mapToLong(table -> table.number("rows_copied")).sum();
  }
}
