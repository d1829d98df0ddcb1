package dev.lockstep.testbed.checksum;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Sink;
import dev.lockstep.testbed.workload.Numbers;
import dev.lockstep.testbed.workload.Workload;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class DisplacedRowsIT {
  @Test
  void diffNamesTheRowsAndARepairWritesOnlyThoseAndSavesWhatItDisplaces() throws Exception {
    try (Pipeline pipeline = Pipeline.create().sinkConfig("checksum.on.mismatch", "repair")) {
      Sink sink = pipeline.sink();
      pipeline.sql(
          "CREATE TABLE t (id INT PRIMARY KEY, v VARCHAR(20), b VARBINARY(4), code INT UNIQUE, n"
              + " INT)",
          "CREATE TABLE keyless (v INT)",
          "INSERT INTO keyless VALUES (1), (1), (2)");
      Numbers.fill(
          pipeline.source(), pipeline.database() + ".t", 12_000, "n, 'right', x'00ff', n, 0");
      pipeline.start().awaitVerified();
      var operator = dev.lockstep.testbed.cli.Operator.of(pipeline);
      pipeline.targetSql(
          "UPDATE t SET v = 'wrong' WHERE id = 5001",
          "DELETE FROM t WHERE id = 7",
          "INSERT INTO t VALUES (99999, 'order', NULL, 7, 0)",
          "DELETE FROM keyless WHERE v = 1 LIMIT 1",
          "INSERT INTO keyless VALUES (3)");
      try (Workload writes =
          Workload.of(
              pipeline.source(),
              1,
              Duration.ofMillis(2),
              random ->
                  "UPDATE %s.t SET n = n + 1 WHERE id = %d"
                      .formatted(pipeline.database(), 10 * random.nextInt(1000)))) {
        writes.awaitMore(5);
        assertThat(operator.run("diff").exits(3).out())
            .contains(
                ".t missing (`id` = 7)",
                ".t changed (`id` = 5001)",
                ".t extra (`id` = 99999)",
                ".t differs: 1 missing, 1 extra, 1 changed",
                ".keyless differs: 1 missing, 1 extra")
            .doesNotContain("wrong");
        assertThat(displaced(sink)).isEmpty();
        long copied = Operator.metric(pipeline, sink.connector(), "rows-copied-total");
        Operator.requestPass(pipeline);
        Operator.awaitStatus(pipeline, sink, "t", Operator.verifiedAfter(1));
        Operator.awaitStatus(pipeline, sink, "keyless", Operator.verifiedAfter(1));
        assertThat(Operator.metric(pipeline, sink.connector(), "rows-copied-total") - copied)
            .isLessThan(200);
        operator.run("diff").exits(0);
      }
      pipeline.awaitEqual();
      assertThat(displaced(sink))
          .hasSize(3)
          .anyMatch(row -> row.matches("t overwritten .*\"00FF\".*\"wrong\".*5001.*"))
          .anyMatch(row -> row.contains("\"order\""))
          .contains("keyless deleted {\"v\": 3}");
    }
  }

  /**
   * Two clean passes in a row start the count again, so the test alone must decide which passes
   * run. Without an interval the sink asks for none, and the recheck of one bucket is not a pass.
   */
  @Test
  void repairsInPassAfterPassPointToAnotherWriter() throws Exception {
    try (Pipeline pipeline = Pipeline.create().sinkConfig("checksum.on.mismatch", "repair")) {
      Sink sink = pipeline.sink();
      pipeline.sourceConfig("checksum.interval.ms", 0).sql("CREATE TABLE t (id INT PRIMARY KEY)");
      Numbers.fill(pipeline.source(), pipeline.database() + ".t", 500, "n");
      pipeline.start().awaitCopied();
      for (int pass = 1; pass <= 3; pass++) {
        assertThat(sink.tableStatus().get("t").text("reason")).isEmpty();
        pipeline.targetSql("INSERT INTO t VALUES (-" + pass + ")");
        long repairs = pass;
        Operator.requestPass(pipeline);
        Operator.awaitStatus(
            pipeline,
            sink,
            "t",
            row -> row.number("repairs") == repairs && row.text("state").equals("copied"));
        Operator.requestPass(pipeline);
        sink.awaitVerified();
      }
      assertThat(sink.tableStatus().get("t").text("reason"))
          .contains("3 checksum passes in a row", "something else writes to it");
      assertThat(displaced(sink)).hasSize(3);

      Operator.requestPass(pipeline);
      Operator.awaitStatus(pipeline, sink, "t", row -> row.text("reason").isEmpty());
    }
  }

  @Test
  void aRepairSavesEveryRowOrWaitsForRoomWhileOtherTablesFlow() throws Exception {
    try (Pipeline pipeline = Pipeline.create().sinkConfig("checksum.on.mismatch", "repair")) {
      Sink sink = pipeline.sink();
      var operator = dev.lockstep.testbed.cli.Operator.of(pipeline);
      pipeline
          .sinkConfig("displaced.max.bytes", 10_000)
          .sql(
              "CREATE TABLE t (id INT PRIMARY KEY)",
              "CREATE TABLE other (id INT PRIMARY KEY)",
              "INSERT INTO t VALUES (1)")
          .start()
          .awaitVerified();
      Numbers.fill(sink.target(), sink.database() + ".t", 30_000, "n + 1");
      assertThat(operator.run("diff", "t", "--limit", "2").exits(3).out())
          .contains("0 missing, 30000 extra")
          .hasLineCount(3);
      awaitNoRoom(pipeline);
      pipeline.sql("INSERT INTO other VALUES (1)").awaitCaughtUp();
      assertThat(count(sink, "other")).isOne();
      assertThat(count(sink, "t")).isEqualTo(30_001);
      assertThat(displaced(sink)).isEmpty();

      pipeline.sinkConfig("displaced.max.bytes", 500_000).startSink();
      awaitRepaired(pipeline);
      assertThat(displaced(sink)).hasSize(30_000);

      Numbers.fill(sink.target(), sink.database() + ".t", 10_000, "-n");
      awaitNoRoom(pipeline);
      sink.target()
          .execute(
              "DELETE FROM _lockstep.displaced_rows WHERE table_schema = '%s'"
                  .formatted(sink.database()));
      awaitRepaired(pipeline);
      assertThat(displaced(sink)).hasSize(10_000);

      Numbers.fill(sink.target(), sink.database() + ".t", 30_000, "-n");
      awaitNoRoom(pipeline);
      operator.run("recopy", "t").exits(0);
      awaitRepaired(pipeline);
      assertThat(displaced(sink)).hasSize(10_000);

      sink.target()
          .execute(
              "UPDATE _lockstep.displaced_rows SET displaced_at = NOW() - INTERVAL IF(row_data->'$.id' = -1, 29, 31) DAY WHERE table_schema = '%s'"
                  .formatted(sink.database()));
      pipeline.sinkConfig("displaced.max.bytes", null).startSink();
      pipeline.await("only the row of 29 days is left", () -> displaced(sink).size() == 1);
    }
  }

  private static void awaitNoRoom(Pipeline pipeline) throws Exception {
    Operator.requestPass(pipeline);
    Operator.awaitStatus(
        pipeline,
        pipeline.sink(),
        "t",
        row ->
            row.text("state").equals("diverged")
                && row.text("reason").matches(".*displaced.max.bytes.*lockstep recopy.*"));
  }

  private static void awaitRepaired(Pipeline pipeline) {
    pipeline.await("t has one row", () -> count(pipeline.sink(), "t") == 1);
    pipeline.awaitVerified();
  }

  private static long count(Sink sink, String table) {
    return Long.parseLong(
        sink.target().value("SELECT COUNT(*) FROM " + sink.database() + "." + table));
  }

  @Test
  void withoutAKeyItSavesTheStrayRowsAndNotTheirNeighbours() throws Exception {
    try (Pipeline pipeline = Pipeline.create().sinkConfig("checksum.on.mismatch", "repair")) {
      Sink sink = pipeline.sink();
      pipeline.sql("CREATE TABLE t (n INT)");
      Numbers.fill(pipeline.source(), pipeline.database() + ".t", 15_000, "n");
      pipeline.start().awaitVerified();
      Numbers.fill(sink.target(), sink.database() + ".t", 600, "-n");
      Operator.requestPass(pipeline);
      Operator.awaitStatus(pipeline, sink, "t", Operator.verifiedAfter(1));
      pipeline.awaitEqual();
      assertThat(displaced(sink))
          .hasSize(600)
          .allMatch(row -> row.startsWith("t deleted {\"n\": -"));
    }
  }

  private static List<String> displaced(Sink sink) {
    return sink.target()
        .column(
            "SELECT CONCAT_WS(' ', table_name, action, row_data) FROM _lockstep.displaced_rows"
                + " WHERE connector = ?",
            sink.connector().name());
  }
}
