package dev.lockstep.testbed.apply;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.Copies;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.workload.Numbers;
import org.junit.jupiter.api.Test;

/** The target's own counters show how much work a change of many rows costs. */
class MassChangesIT {
  @Test
  void anUpdateOfATableWithoutAKeyScansItOnlyAFewTimes() {
    int rows = 3000;
    try (Pipeline pipeline = Pipeline.create().sourceConfig("checksum.interval.ms", 0)) {
      pipeline.sql("CREATE TABLE t (a INT, b VARCHAR(9), c JSON)");
      // Rows come in pairs, and some differ only in what a collation or JSON takes for equal.
      Numbers.fill(
          pipeline.source(),
          pipeline.database() + ".t",
          rows,
          "NULLIF(n % 500, 7), ELT(1 + n DIV 500 % 3, 'x', 'X', 'x '), IF(n % 2, '1', '1.0')");
      pipeline.start().awaitCopied();

      pipeline
          .sql(
              "UPDATE t SET a = a + 1000 LIMIT 1200",
              "DELETE FROM t WHERE a < 100 OR a IS NULL LIMIT 150",
              "UPDATE t SET b = 'y'")
          .awaitCaughtUp();

      String fetched =
          "SELECT count_fetch FROM performance_schema.table_io_waits_summary_by_table WHERE"
              + " object_schema = ?";
      assertThat(
              Long.parseLong(pipeline.sink().target().value(fetched, pipeline.sink().database())))
          .isLessThan(30L * rows);
      pipeline.awaitEqual();
      assertThat(pipeline.tableStatus().get("t").text("state")).isEqualTo("copied");
    }
  }

  @Test
  void aDeleteOfManyParentsTakesAFewStatementsForEachLevel() {
    try (Pipeline pipeline = Pipeline.create().sourceConfig("checksum.interval.ms", 0)) {
      pipeline.sql(
          "CREATE TABLE parent (id INT PRIMARY KEY)",
          "CREATE TABLE child (id INT PRIMARY KEY, up INT, FOREIGN KEY (up) REFERENCES parent (id)"
              + " ON DELETE CASCADE)",
          "CREATE TABLE leaf (id INT PRIMARY KEY, up INT, aside INT, FOREIGN KEY (up) REFERENCES"
              + " child (id) ON DELETE CASCADE, FOREIGN KEY (aside) REFERENCES parent (id) ON"
              + " DELETE SET NULL)");
      Numbers.fill(pipeline.source(), pipeline.database() + ".parent", 2500, "n");
      // Some thousand parents have more children than a page holds.
      Numbers.fill(
          pipeline.source(),
          pipeline.database() + ".child",
          12_000,
          "n, 1 + n % IF(n % 2, 500, 2500)");
      Numbers.fill(
          pipeline.source(), pipeline.database() + ".leaf", 12_000, "n, n, 2500 - n % 2500");
      pipeline.start().awaitCopied();
      Copies copies = Copies.fromNowOn(pipeline);
      // Earlier tests may have filled it.
      pipeline.targetSql("TRUNCATE performance_schema.events_statements_summary_by_digest");

      pipeline.sql("DELETE FROM parent WHERE id <= 2000").awaitEqual();

      String statements =
          "SELECT SUM(count_star) FROM performance_schema.events_statements_summary_by_digest WHERE"
              + " query_sample_text RLIKE ?";
      assertThat(
              Long.parseLong(
                  pipeline
                      .sink()
                      .target()
                      .value(statements, "^(DELETE|UPDATE).*`" + pipeline.sink().database() + "`")))
          .isBetween(3L, 100L);
      assertThat(copies.tables()).isEmpty();
    }
  }
}
