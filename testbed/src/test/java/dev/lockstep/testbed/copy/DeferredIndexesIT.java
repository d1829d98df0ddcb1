package dev.lockstep.testbed.copy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.mysql.Queries;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.workload.Numbers;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Test;

class DeferredIndexesIT {
  private static final String COPY_RATE = "copy.rows.per.second";

  @Test
  void plainIndexesComeAfterTheCopyThoughTheSinkRestartsWithTheOptionOff() {
    try (Pipeline pipeline = inMidCopy(true)) {
      assertThat(indexes(pipeline)).containsExactly("PRIMARY", "u");

      pipeline.sink().connector().reconfigure("copy.defer.indexes", false);
      finishCopy(pipeline);
      assertThat(indexes(pipeline)).containsExactly("k", "PRIMARY", "u");
    }
  }

  @Test
  void ddlOnAnIndexThatIsNotBuiltYetIsFollowed() {
    try (Pipeline pipeline = inMidCopy(true)) {
      pipeline.sql("ALTER TABLE t RENAME INDEX k TO renamed, ADD KEY pair (k, u)");
      finishCopy(pipeline);
      assertThat(indexes(pipeline)).containsExactly("pair", "PRIMARY", "renamed", "u");
    }
  }

  @Test
  void aNewForeignKeyFindsTheIndexOfAParentThatIsBeingCopied() {
    try (Pipeline pipeline = inMidCopy(true)) {
      pipeline.sql(
          "/*!80400 SET restrict_fk_on_non_standard_key = OFF */",
          "CREATE TABLE c (id INT PRIMARY KEY, k INT)",
          "ALTER TABLE c ADD FOREIGN KEY (k) REFERENCES t (k)");
      pipeline.awaitCaughtUp();
      assertThat(indexes(pipeline)).contains("k");
      finishCopy(pipeline);
    }
  }

  @Test
  void anotherTablesChangesFlowWhileABuildWaits() throws SQLException {
    try (Pipeline pipeline = inMidCopy(true);
        Connection reader = pipeline.sink().target().connect()) {
      pipeline.sql("CREATE TABLE other (id INT PRIMARY KEY)").awaitCaughtUp();
      reader.setAutoCommit(false);
      Queries.execute(reader, "SELECT 1 FROM " + pipeline.sink().database() + ".t LIMIT 1");
      pipeline.sourceConfig("checksum.interval.ms", 0).sourceConnector().reconfigure(COPY_RATE, 0);
      String builds = "SELECT id FROM information_schema.processlist WHERE info LIKE ?";
      pipeline.await(
          "the build waits for the reader",
          () ->
              !pipeline
                  .sink()
                  .target()
                  .column(builds, "ALTER TABLE `" + pipeline.sink().database() + "`%")
                  .isEmpty());

      pipeline.sql("INSERT INTO other VALUES (1)").awaitCaughtUp();
      assertThat(pipeline.tableStatus().get("t").text("state")).isEqualTo("copying");

      reader.rollback();
      pipeline.awaitEqual();
    }
  }

  @Test
  void withoutTheOptionTheIndexesAreThereFromTheStart() {
    try (Pipeline pipeline = inMidCopy(false)) {
      assertThat(indexes(pipeline)).containsExactly("k", "PRIMARY", "u");
    }
  }

  @Test
  void relatedTablesKeepOnlyTheIndexesOfTheirForeignKeys() {
    try (Pipeline pipeline = Pipeline.create().sinkConfig("copy.defer.indexes", true)) {
      pipeline.sql(
          "CREATE TABLE p (id INT PRIMARY KEY, k INT, KEY late (k))",
          "CREATE TABLE t (id INT PRIMARY KEY, p INT, k INT,"
              + " FOREIGN KEY (p) REFERENCES p (id) ON DELETE CASCADE, KEY late (k))");
      Numbers.fill(pipeline.source(), pipeline.database() + ".p", 20_000, "n, n % 7");
      Numbers.fill(pipeline.source(), pipeline.database() + ".t", 5_000, "n, n, n % 7");
      startCopy(pipeline);
      assertThat(indexes(pipeline)).containsExactly("p", "PRIMARY");

      pipeline.sql("DELETE FROM p WHERE id % 100 = 1");
      finishCopy(pipeline);
      assertThat(indexes(pipeline)).containsExactly("late", "p", "PRIMARY");
    }
  }

  private static Pipeline inMidCopy(boolean defer) {
    Pipeline pipeline = Pipeline.create().sinkConfig("copy.defer.indexes", defer);
    pipeline.sql("CREATE TABLE t (id INT PRIMARY KEY, k INT, u INT, KEY (k), UNIQUE KEY (u))");
    Numbers.fill(pipeline.source(), pipeline.database() + ".t", 20_000, "n, n % 7, n");
    startCopy(pipeline);
    return pipeline;
  }

  private static void startCopy(Pipeline pipeline) {
    pipeline.sourceConfig(COPY_RATE, 100).start();
    pipeline.await(
        "some rows are copied",
        () -> pipeline.tableStatus().values().stream().anyMatch(t -> t.number("rows_copied") > 0));
  }

  private static void finishCopy(Pipeline pipeline) {
    pipeline.sourceConnector().reconfigure(COPY_RATE, 0);
    pipeline.awaitVerified().awaitEqual();
  }

  private static List<String> indexes(Pipeline pipeline) {
    return pipeline
        .sink()
        .target()
        .column(
            "SELECT DISTINCT index_name FROM information_schema.statistics"
                + " WHERE table_schema = ? ORDER BY LOWER(index_name)",
            pipeline.sink().database());
  }
}
