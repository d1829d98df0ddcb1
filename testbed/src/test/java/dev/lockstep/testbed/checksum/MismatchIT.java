package dev.lockstep.testbed.checksum;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.Sink;
import dev.lockstep.testbed.state.StateRow;
import dev.lockstep.testbed.workload.Numbers;
import java.util.List;
import org.junit.jupiter.api.Test;

class MismatchIT {
  private static final String DAMAGE = "UPDATE t SET v = 'wrong' WHERE id = 5";

  @Test
  void failStopsTheTaskAndReportGoesOn() throws Exception {
    try (Pipeline pipeline = withTables()) {
      Sink failing = pipeline.sink();
      Sink reporting =
          pipeline.addSink(Shared.target(), "_report").set("checksum.on.mismatch", "Report");
      pipeline.start().awaitVerified();
      reporting.start().awaitVerified();
      StateRow clean = reporting.tableStatus().get("t");
      assertThat(clean.number("rows_copied")).isEqualTo(3000);
      assertThat(clean.number("rows_verified")).isEqualTo(3000);
      assertThat(clean.text("last_verified_at")).isNotEmpty();
      assertThat(clean.text("reason")).isEmpty();

      pipeline.targetSql(DAMAGE);
      reporting.target().execute("USE " + reporting.database(), DAMAGE);
      Operator.requestPass(pipeline);

      assertThat(failing.awaitFailure())
          .contains("Checksum mismatch in `" + failing.database() + "`.`t`, keys after the start")
          .contains("up to (`id` = 2000)", "checksum.on.mismatch=repair")
          .doesNotContain("wrong");
      assertThat(failing.tableStatus().get("t").text("state")).isEqualTo("diverged");

      reporting.awaitState("t", "diverged");
      // A pass that was under way before the damage may have ended since the table was first
      // verified.
      String lastClean = reporting.tableStatus().get("t").text("last_verified_at");
      assertThat(lastClean).isGreaterThanOrEqualTo(clean.text("last_verified_at"));
      pipeline.sql("INSERT INTO t VALUES (3001, 'later')");
      reporting.awaitCaughtUp();
      StateRow reported = reporting.tableStatus().get("t");
      assertThat(reported.text("reason")).contains("1 key range", "differ");
      assertThat(reported.text("last_verified_at")).isEqualTo(lastClean);
      assertThat(reported.number("mismatches")).isOne();
      assertThat(values(reporting, "5, 3001")).containsExactly("wrong", "later");
      assertThat(reporting.connector().log()).anyMatch(line -> line.contains("Checksum mismatch"));
      assertThat(Operator.metric(pipeline, reporting.connector(), "mismatches-total")).isOne();

      failing.connector().reconfigure("checksum.on.mismatch", "repair");
      failing.awaitVerified();
      failing.awaitEqual();
      assertThat(values(reporting, "5")).as("another sink's repair").containsExactly("wrong");

      reporting.target().execute("UPDATE " + reporting.database() + ".t SET v = 'v5' WHERE id = 5");
      Operator.requestPass(pipeline);
      reporting.awaitVerified();
      assertThat(reporting.tableStatus().get("t").number("repairs")).isZero();
    }
  }

  @Test
  void aRangeThatDiffersAfterItsRepairIsLeftUntilARestartWhileOthersAreRepaired() throws Exception {
    try (Pipeline pipeline = withTables()) {
      Sink sink = pipeline.sink();
      // The stream does not say in which time zone a session computed a stored column.
      pipeline.sql(
          "CREATE TABLE zoned (at TIMESTAMP, day DATE AS (DATE(at)) STORED)",
          "SET time_zone = '+09:00'",
          "INSERT INTO zoned (at) VALUES ('2024-01-02 03:00:00')");
      pipeline
          .sinkConfig("checksum.on.mismatch", "repair")
          .start()
          .sink()
          .awaitState("t", "verified");
      Operator.awaitStatus(
          pipeline, sink, "zoned", row -> row.text("reason").contains("again after its repair"));
      pipeline.targetSql(
          "INSERT INTO vacant VALUES (1)",
          "DELETE FROM keyless LIMIT 1",
          "DELETE FROM t WHERE id = 2999");
      Operator.requestPass(pipeline);
      for (String table : List.of("vacant", "keyless", "t")) {
        Operator.awaitStatus(pipeline, sink, table, Operator.verifiedAfter(1));
      }
      assertThat(sink.tableStatus().get("zoned").text("state")).isEqualTo("diverged");
      assertThat(sink.tableStatus().get("zoned").number("repairs")).isOne();
      pipeline.sql("TRUNCATE zoned").startSink().awaitVerified().awaitEqual();
    }
  }

  private static Pipeline withTables() {
    Pipeline pipeline = Pipeline.create().sourceConfig("rows.per.record", 1);
    pipeline.sql(
        "CREATE TABLE t (id INT PRIMARY KEY, v VARCHAR(20))",
        "CREATE TABLE vacant (id INT PRIMARY KEY)",
        "CREATE TABLE keyless (v INT)",
        "INSERT INTO keyless VALUES (1), (1)");
    Numbers.fill(pipeline.source(), pipeline.database() + ".t", 3000, "n, CONCAT('v', n)");
    return pipeline;
  }

  private static List<String> values(Sink sink, String ids) {
    return sink.target()
        .column("SELECT v FROM %s.t WHERE id IN (%s) ORDER BY id".formatted(sink.database(), ids));
  }
}
