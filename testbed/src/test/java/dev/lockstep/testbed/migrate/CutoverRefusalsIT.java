package dev.lockstep.testbed.migrate;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.cli.Operator;
import dev.lockstep.testbed.compare.Comparison;
import dev.lockstep.testbed.workload.Numbers;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A cut-over does not begin while it could lose rows, and does once the cause is removed. */
class CutoverRefusalsIT extends CutoverFixture {
  private static final String NUMBERS = "CREATE TABLE t (id INT PRIMARY KEY)";

  @Test
  void refusesWhatWouldLoseRowsOrFireTwice() {
    old.execute("CREATE USER nobody");
    pipeline
        .sinkConfig("checksum.on.mismatch", "report")
        .sql(
            "CREATE TABLE t (id INT PRIMARY KEY)",
            "CREATE TABLE old_style (id INT) ENGINE=MERGE",
            "CREATE DEFINER=nobody EVENT e ON SCHEDULE EVERY 1 DAY DO DO 1")
        .start()
        .sink()
        .awaitState("t", "verified");
    pipeline.targetSql(
        "INSERT INTO t VALUES (1)", "CREATE EVENT e ON SCHEDULE EVERY 1 DAY DO DO 1");
    operator.run("verify", "t", "--sink", sink).exits(3);
    assertThat(operator.run("cutover", "--sink", sink, "--yes").exits(3).out())
        .contains(
            "`t` is diverged, not verified",
            "`old_style` is not being replicated",
            "accounts there: `nobody`@`%`",
            "would fire twice",
            "Nothing was changed");
    assertThat(old.value("SELECT @@read_only")).isEqualTo("0");
    old.execute("SET GLOBAL read_only = ON");
    assertThat(
            operator.run("cutover", "--sink", sink, "--dry-run", "--exclude", "e").exits(3).out())
        .contains("read-only already", "would go on firing");
  }

  @Test
  void judgesTheTargetByItsStoredStateAndNotByAConfig(@TempDir Path directory) throws IOException {
    Operator withoutFilter = withFiles(directory);
    Numbers.fill(old, pipeline.sql(NUMBERS).database() + ".t", 1_000, "n");
    pipeline.sinkConfig("row.filter", database + ".t: id <= 100").start().awaitVerified();
    assertThat(withoutFilter.run("cutover", "--sink", sink, "--yes").exits(1).out())
        .contains("lacks columns or rows");

    pipeline.sourceConnector().stop();
    pipeline.sinkConfig("row.filter", null).startSink();
    // The code is 3 once the restarted sink has marked the table as copying, and 1 until then.
    assertThat(
            withoutFilter
                .run("cutover", "--sink", sink, "--yes")
                .exitsWithOneOf(List.of(1, 3))
                .out())
        .as("no config has the filter, but the other rows have yet to come")
        .contains("lacks columns or rows", "Nothing was changed");

    pipeline.startSource();
    operator.run("wait", "--sink", sink).exits(0);
    withoutFilter.run("cutover", "--sink", sink, "--yes").exits(0);
    assertThat(next.value("SELECT COUNT(*) FROM " + copy + ".t")).isEqualTo("1000");
  }

  @Test
  void goesOnOnlyAfterACleanPassOfItsOwn() {
    pipeline.sourceConfig("checksum.interval.ms", 0).sinkConfig("checksum.on.mismatch", "repair");
    pipeline.sql(NUMBERS, "INSERT INTO t VALUES (1)").start().awaitCopied();
    operator.run("verify", "--sink", sink).exits(0);
    pipeline.sql("SET sql_log_bin = 0", "INSERT INTO t VALUES (2), (3)");
    assertThat(operator.run("cutover", "--sink", sink, "--yes").exits(3).err())
        .contains(copy + ".t differs", "still takes writes")
        .doesNotContain("Fenced");

    pipeline.awaitVerified().sql("CREATE TABLE never_verified (id INT PRIMARY KEY)");
    pipeline.sink().awaitState("never_verified", "copied");
    assertThat(operator.run("cutover", "--sink", sink, "--dry-run").exits(0).out())
        .contains("Checksum 2 tables", "compares no rows");
    operator.run("cutover", "--sink", sink, "--yes").exits(0);
    Comparison.of(old, database, next, copy).requireEqual();
  }

  @Test
  void tablesStayBehindOnlyIfTheyAreNamed() {
    String unused = pipeline.addDatabase("_unused");
    pipeline
        .sql(NUMBERS, "CREATE TABLE log (id INT)", "CREATE TABLE " + unused + ".notes (id INT)")
        .sinkConfig("table.include.list", ".*[.]t")
        .start()
        .sink()
        .awaitState("t", "verified");
    assertThat(operator.run("cutover", "--sink", sink, "--yes").exits(1).out())
        .contains("stay behind", database + ".log", unused + ".notes", "--leave-behind");
    String log = "--leave-behind=" + database + ".log";
    String notes = "--leave-behind=" + unused + ".notes";
    assertThat(operator.run("cutover", "--sink", sink, "--yes", log).exits(1).out())
        .contains("with --leave-behind '" + unused + ".notes'");
    operator.run("cutover", "--sink", sink, "--yes", log, notes).exits(0);
  }
}
