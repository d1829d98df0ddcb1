package dev.lockstep.testbed.preflight;

import static dev.lockstep.testbed.preflight.Evidence.insert;
import static dev.lockstep.testbed.preflight.Evidence.replicating;
import static dev.lockstep.testbed.preflight.Evidence.runAdvice;
import static dev.lockstep.testbed.preflight.Evidence.targetIds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.server.MySqlServer;
import org.junit.jupiter.api.Test;

class ExistingTablesIT {
  @Test
  void checksAllTablesBeforeWritingToAnyAndPassesOnceItsAlterIsRun() {
    try (Pipeline pipeline = Pipeline.create()) {
      String keyed = "CREATE TABLE z (k VARCHAR(9) COLLATE %s PRIMARY KEY) CHARSET utf8mb4";
      String same = "CREATE TABLE b (id INT AUTO_INCREMENT PRIMARY KEY, v INT%s) CHARSET utf8mb4";
      pipeline.sql("CREATE TABLE a (id INT PRIMARY KEY)", "INSERT INTO a VALUES (1)");
      pipeline.sql(same.formatted(""), "INSERT INTO b VALUES (1, 1)");
      pipeline.sql(keyed.formatted("utf8mb4_bin"), "INSERT INTO z VALUES ('a'), ('A')");
      MySqlServer target = pipeline.sink().target();
      String copy = pipeline.sink().database();
      target.execute("CREATE DATABASE " + copy);
      pipeline.targetSql(
          same.formatted(", KEY reporting (v)") + " AUTO_INCREMENT 50 COMMENT 'ours'",
          keyed.formatted("utf8mb4_0900_ai_ci"));

      String trace = pipeline.start().awaitSinkFailure();

      assertThat(trace).contains("ALTER TABLE `" + copy + "`.`z`").doesNotContain("`b`");
      assertThat(target.tables(copy)).containsExactly("b", "z");
      assertThat(target.column("SELECT v FROM %1$s.b UNION SELECT k FROM %1$s.z".formatted(copy)))
          .isEmpty();
      assertThat(pipeline.tableStatus()).isEmpty();

      runAdvice(pipeline, trace);
      pipeline.startSink().awaitVerified();
      assertThat(target.column("SELECT k FROM " + copy + ".z")).containsExactly("A", "a");
      // This fails unless the sink has left the index alone.
      pipeline.targetSql("ALTER TABLE b DROP KEY reporting, COMMENT ''").awaitEqual();
    }
  }

  @Test
  void itsAlterRunsOnATargetThatGeneratesInvisibleKeys() {
    try (Pipeline pipeline = Pipeline.create().sinkConfig("existing.tables", "adopt")) {
      MySqlServer target = pipeline.sink().target();
      String[] keyless = {"CREATE TABLE t (v INT) CHARSET utf8mb4", "INSERT INTO t VALUES (1)"};
      target.execute(
          "CREATE DATABASE " + pipeline.sink().database(),
          "SET GLOBAL sql_generate_invisible_primary_key = ON, GLOBAL sql_require_primary_key ="
              + " ON");
      try {
        String trace = pipeline.sql(keyless).targetSql(keyless).start().awaitSinkFailure();
        assertThat(trace).contains("my_row_id");
        runAdvice(pipeline, trace);
        pipeline.startSink().awaitVerified().sql("INSERT INTO t VALUES (2)").awaitEqual();
      } finally {
        target.execute(
            "SET GLOBAL sql_generate_invisible_primary_key = OFF, GLOBAL sql_require_primary_key ="
                + " OFF");
      }
    }
  }

  @Test
  void checksAgainAtEachTaskStartAndAtEachSchemaRecord() {
    try (Pipeline pipeline = Pipeline.create().sourceConfig("checksum.interval.ms", 500)) {
      replicating(pipeline).sink().connector().stop();
      String position = pipeline.checkpoint().text("position");
      insert(pipeline, 2).targetSql("ALTER TABLE t MODIFY id BIGINT");

      String trace = pipeline.startSink().awaitSinkFailure();
      assertThat(trace).contains("differs from the source", "`id`");
      assertThat(targetIds(pipeline)).containsExactly("1");
      assertThat(pipeline.checkpoint().text("position")).isEqualTo(position);
      runAdvice(pipeline, trace);
      pipeline.startSink().awaitEqual();

      pipeline.targetSql(
          "CREATE TRIGGER stamp BEFORE INSERT ON t FOR EACH ROW SET NEW.v = 'x'",
          "CREATE TRIGGER again BEFORE UPDATE ON t FOR EACH ROW SET NEW.v = 'y'");
      assertThat(pipeline.awaitSinkFailure()).contains("trigger");
      trace = insert(pipeline, 3).startSink().awaitSinkFailure();
      assertThat(targetIds(pipeline)).containsExactly("1", "2");
      runAdvice(pipeline, trace);
      pipeline.startSink().awaitEqual();

      trace = pipeline.targetSql("ALTER TABLE t ADD UNIQUE (v(5))").awaitSinkFailure();
      runAdvice(pipeline, trace);
      insert(pipeline, 4).startSink().awaitEqual();
    }
  }
}
