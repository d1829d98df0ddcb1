package dev.lockstep.testbed.preflight;

import static dev.lockstep.testbed.preflight.Evidence.awaitEqualInAStreamAfter;
import static dev.lockstep.testbed.preflight.Evidence.finalPosition;
import static dev.lockstep.testbed.preflight.Evidence.insert;
import static dev.lockstep.testbed.preflight.Evidence.replicating;
import static dev.lockstep.testbed.preflight.Evidence.resetSource;
import static dev.lockstep.testbed.preflight.Evidence.sourceFailsAgain;
import static dev.lockstep.testbed.preflight.Evidence.stream;
import static dev.lockstep.testbed.preflight.Evidence.targetIds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.SourceWithoutGtids;
import dev.lockstep.testbed.state.BinlogMark;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class UnreplicableIT {
  @ParameterizedTest(name = "gtids={0}")
  @ValueSource(booleans = {true, false})
  void xaStopsTheSourceBeforeItsRowsUntilTheOffsetsAreReset(boolean gtids) {
    try (Pipeline pipeline = Pipeline.on(SourceWithoutGtids.unless(gtids), Shared.target())) {
      String stream = stream(replicating(pipeline.sql("CREATE TABLE xa (id INT PRIMARY KEY)")));
      pipeline.sql("INSERT INTO xa VALUES (1)");
      BinlogMark before = BinlogMark.of(insert(pipeline, 2).source());
      String position = gtids ? before.gtids() : before.file() + ":" + before.offset();

      pipeline.sql(
          "SET binlog_transaction_compression = " + gtids,
          "XA START 'x'",
          "DELETE FROM t WHERE id = 1",
          "INSERT INTO t VALUES (3, REPEAT('x', 9000))",
          "XA END 'x'",
          "XA PREPARE 'x'");
      try {
        insert(pipeline, 4);
        assertThat(pipeline.awaitSourceFailure()).contains("XA", position, "reset");
        assertThat(finalPosition(pipeline)).isEqualTo(position);
        assertThat(sourceFailsAgain(pipeline)).contains("XA", position);
        assertThat(finalPosition(pipeline)).isEqualTo(position);
        pipeline.sink().awaitReached(before);
        assertThat(pipeline.records("c", "u", "d")).hasSize(2);
        assertThat(targetIds(pipeline)).containsExactly("1", "2");

        awaitEqualInAStreamAfter(resetSource(pipeline), stream);
        stream = stream(pipeline);
      } finally {
        pipeline.sql("XA COMMIT 'x'");
      }

      // This stream began after the PREPARE, so it meets a commit that has no rows.
      assertThat(pipeline.awaitSourceFailure()).contains("XA");
      assertThat(targetIds(pipeline)).containsExactly("1", "2", "4");

      awaitEqualInAStreamAfter(resetSource(pipeline), stream);
      assertThat(targetIds(pipeline)).containsExactly("2", "3", "4");
    }
  }

  @Test
  void aTransactionThatTurnsLossyHalfwayIsNeverCommittedOnTheTarget() {
    try (Pipeline pipeline = Pipeline.create()) {
      String stream = stream(replicating(pipeline));
      String position = BinlogMark.of(pipeline.source()).gtids();

      pipeline.sql(
          "BEGIN",
          "INSERT INTO t VALUES (2, 'whole'), (3, 'whole')",
          "SET binlog_row_image = NOBLOB",
          "UPDATE t SET id = 4 WHERE id = 2",
          "COMMIT");

      assertThat(pipeline.awaitSourceFailure()).contains("binlog_row_image", "`v`", "offsets");
      assertThat(finalPosition(pipeline)).isEqualTo(position);
      assertThat(pipeline.records("u")).isEmpty();
      pipeline.sink().awaitTopicRead();
      assertThat(targetIds(pipeline)).containsExactly("1");
      awaitEqualInAStreamAfter(resetSource(pipeline), stream);

      pipeline.sql("SET GLOBAL binlog_row_metadata = MINIMAL");
      try {
        assertThat(insert(pipeline, 5).awaitSourceFailure()).contains("binlog_row_metadata");
        String fix = "SET PERSIST binlog_row_metadata = 'FULL';";
        assertThat(sourceFailsAgain(pipeline)).contains(fix);
        assertThat(pipeline.sourceConnector().validate().get("database.hostname")).contains(fix);
      } finally {
        pipeline.sql("SET GLOBAL binlog_row_metadata = FULL");
      }
      assertThat(sourceFailsAgain(pipeline)).contains("binlog_row_metadata", "offsets");
      assertThat(targetIds(pipeline)).containsExactly("1", "3", "4");
    }
  }

  @Test
  void aStatementThatReachesACapturedTableThroughATriggerStopsTheSource() {
    try (Pipeline pipeline = Pipeline.create()) {
      String outside = "USE " + pipeline.source().freshDatabase();
      replicating(pipeline)
          .sql(
              outside,
              "CREATE TABLE plain (id INT PRIMARY KEY)",
              "CREATE TABLE door (id INT PRIMARY KEY)",
              "CREATE TRIGGER passes AFTER INSERT ON door FOR EACH ROW INSERT INTO "
                  + pipeline.database()
                  + ".t (id) VALUES (NEW.id)");
      pipeline.sql(outside, "SET binlog_format = STATEMENT", "INSERT INTO plain VALUES (2)");
      insert(pipeline, 2).awaitEqual();
      pipeline.sql(outside, "SET binlog_format = STATEMENT", "INSERT INTO door VALUES (3)");
      assertThat(pipeline.awaitSourceFailure()).contains("binlog_format");
    }
  }
}
