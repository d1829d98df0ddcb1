package dev.lockstep.testbed.checksum;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.Sink;
import dev.lockstep.testbed.state.StateRow;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Values that their text, or their column's definition, does not describe. */
class ExactValuesIT {
  private static final List<String> TABLES = List.of("keyed", "keyless");

  @Test
  void aLostTypeIsFoundAndRepairedAndAValueThatCannotBeWrittenIsNeverVerified() throws Exception {
    try (Pipeline pipeline = Pipeline.create().sinkConfig("checksum.on.mismatch", "repair")) {
      pipeline.sql(
          "CREATE TABLE wide (id INT PRIMARY KEY, total DOUBLE(12,2), at TIMESTAMP)",
          "INSERT INTO wide VALUES (1, 250000.75, FROM_UNIXTIME(3600)), (2, 1, NOW())",
          "CREATE TABLE keyed (id INT PRIMARY KEY, total DOUBLE(6,2), j JSON, secret INT)",
          "INSERT INTO keyed SELECT id, total, JSON_OBJECT('day', DATE '2024-02-29', 'price', 1.5,"
              + " 'bytes', x'00'), 7 FROM wide",
          "CREATE TABLE keyless SELECT * FROM keyed",
          "CREATE TABLE narrow (id INT PRIMARY KEY, total DOUBLE(6,2))",
          "INSERT INTO narrow SELECT id, total FROM wide");
      Sink whole = pipeline.sink();
      Sink shaped =
          pipeline
              .addSink(Shared.target(), "_shaped")
              .set("checksum.on.mismatch", "repair")
              .set("column.exclude.list", ".*\\.secret");
      pipeline.start().awaitVerified();
      shaped.start().awaitVerified();

      for (Sink sink : List.of(whole, shaped)) {
        sink.target().execute("UPDATE " + sink.database() + ".narrow SET total = 9999.99");
        TABLES.forEach(table -> reparse(sink, table));
      }
      assertThat(
              dev.lockstep.testbed.cli.Operator.of(pipeline)
                  .run("diff", "--sink", whole.connector().name())
                  .exits(3)
                  .out())
          .contains(".keyed changed (`id` = 1)", ".keyless differs: 1 missing, 1 extra");

      Operator.requestPass(pipeline);
      for (Sink sink : List.of(whole, shaped)) {
        for (String table : List.of("keyed", "keyless", "narrow")) {
          Operator.awaitStatus(pipeline, sink, table, Operator.verifiedAfter(1));
        }
      }
      pipeline.awaitEqual();
      for (String table : TABLES) {
        assertThat(
                shaped
                    .target()
                    .column("SELECT JSON_TYPE(j->'$.day') FROM " + shaped.database() + "." + table))
            .containsExactly("DATE", "DATE");
      }

      // West of Greenwich, this TIMESTAMP is a time in 1969, which none is in the sink's zone.
      pipeline.sql(
          "SET time_zone = '-05:00'",
          "INSERT INTO keyed (id, j) SELECT 3, JSON_ARRAY(at) FROM wide WHERE id = 1");
      whole.awaitCaughtUp();
      StateRow marked = whole.tableStatus().get("keyed");
      assertThat(marked.text("state")).isEqualTo("diverged");
      assertThat(marked.text("reason")).contains("(`id` = 3)", "no statement can write");
      Operator.requestPass(pipeline);
      StateRow afterRepair =
          Operator.awaitStatus(
              pipeline,
              whole,
              "keyed",
              row -> row.number("mismatches") >= marked.number("mismatches") + 2);
      assertThat(afterRepair.text("state")).isEqualTo("diverged");

      pipeline.sql("UPDATE keyed SET j = NULL WHERE id = 3");
      Operator.requestPass(pipeline);
      pipeline.awaitVerified().awaitEqual();
    }
  }

  /** Does to a document what a dump and a reload do. MySQL skips an update to an equal document. */
  private static void reparse(Sink sink, String table) {
    String name = sink.database() + "." + table;
    sink.target()
        .execute(
            "SET @text = (SELECT CAST(j AS CHAR) FROM " + name + " WHERE id = 1)",
            "START TRANSACTION",
            "UPDATE " + name + " SET j = NULL WHERE id = 1",
            "UPDATE " + name + " SET j = @text WHERE id = 1",
            "COMMIT");
  }
}
