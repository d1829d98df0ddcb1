package dev.lockstep.testbed.checksum;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.stream.Request;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.Sink;
import dev.lockstep.testbed.state.BinlogMark;
import dev.lockstep.testbed.state.StateRow;
import dev.lockstep.testbed.workload.Bank;
import dev.lockstep.testbed.workload.Churn;
import dev.lockstep.testbed.workload.Numbers;
import dev.lockstep.testbed.workload.Workload;
import java.sql.Connection;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;

class FanOutIT {
  @Test
  void aStuckTargetAndALateOneDelayNoOtherAndAllEndEqual() throws Exception {
    try (Pipeline pipeline = Pipeline.create().sourceConfig("rows.per.record", 1)) {
      Churn churn = Churn.create(pipeline.source(), pipeline.database(), 5000);
      Bank bank = Bank.create(pipeline.source(), pipeline.database(), 100);
      Sink steady = pipeline.sink();
      Sink stuck = pipeline.addSink(Shared.target(), "_stuck");
      Sink late = pipeline.addSink(Shared.target(), "_late");
      pipeline.start();
      stuck.start().awaitVerified();
      steady.awaitVerified();
      deleteRecordsReadBy(pipeline, steady, stuck);
      assertThat(pipeline.records("r")).isEmpty();

      try (Workload items = churn.start(1);
          Workload transfers = bank.transfer(2);
          Workload steadyAudit = bank.audit(steady.state(), steady.database());
          Workload lateAudit = bank.audit(late.state(), late.database());
          Connection blocker = stuck.target().connect();
          Statement lock = blocker.createStatement()) {
        lock.execute("LOCK TABLES " + stuck.database() + ".items READ");
        items.awaitMore(100);
        BinlogMark whileStuck = BinlogMark.of(pipeline.source());
        steady.awaitReached(whileStuck);
        stuck.connector().stop();

        late.start().awaitVerified();
        transfers.awaitMore(100);
        steady.awaitCaughtUp();
        steadyAudit.awaitMore(5);
        lateAudit.awaitMore(5);
        assertThat(stuck.state().hasReached(whileStuck)).isFalse();
      }
      stuck.start();

      List.of(steady, stuck, late).forEach(Sink::awaitEqual);
      assertThat(Operator.metric(pipeline, stuck.connector(), "rows-copied-total"))
          .as("the rows that it took from the late sink's copy")
          .isZero();
    }
  }

  @Test
  void aSinkFarBehindGetsOneCopyHoweverOftenItAsks() throws Exception {
    try (Pipeline pipeline = Pipeline.create().sourceConfig("rows.per.record", 1)) {
      pipeline.sql("CREATE TABLE t (id INT PRIMARY KEY)");
      Numbers.fill(pipeline.source(), pipeline.database() + ".t", 1000, "n");
      pipeline.start().awaitVerified();
      deleteRecordsReadBy(pipeline, pipeline.sink());
      pipeline.sourceConnector().reconfigure("copy.rows.per.second", 5);

      Sink behind = pipeline.addSink(Shared.target(), "_behind").start();
      StateRow copying =
          Operator.awaitStatus(pipeline, behind, "t", row -> row.number("rows_copied") > 0);
      pipeline.worker().client().pause(behind.connector().name());
      assertThat(copying.text("state")).isEqualTo("copying");
      assertThat(copying.text("reason")).contains("being copied");
      assertThat(copying.number("rows_estimated")).isPositive();
      // At its rate the copy would take minutes. This leaves it only the last row to read.
      pipeline.sql("DELETE FROM t WHERE id < 1000");
      pipeline.await("the copy is in the topic", () -> copiesOfRow(pipeline, 1000) > 0);
      int asked = requests(pipeline);
      pipeline.await("the sink asks again", () -> requests(pipeline) >= asked + 2);
      pipeline.worker().client().resume(behind.connector().name());

      behind.awaitVerified();
      behind.awaitEqual();
      assertThat(copiesOfRow(pipeline, 1000)).isOne();
    }
  }

  @Test
  void eachSinkFollowsItsOwnTablesAsTheListsChange() {
    try (Pipeline pipeline = Pipeline.create().sourceConfig("rows.per.record", 1)) {
      for (String table : List.of("kept", "dropped", "added")) {
        pipeline.sql(
            "CREATE TABLE " + table + " (id INT PRIMARY KEY)",
            "INSERT INTO " + table + " VALUES (1), (2)");
      }
      Sink all = pipeline.sink().expectOnly("kept", "dropped");
      Sink narrow = pipeline.addSink(Shared.target(), "_narrow").expectOnly("kept");
      pipeline.sourceConfig("table.include.list", ".*\\.kept, .*\\.dropped").start();
      narrow.set("table.include.list", ".*\\.kept").start().awaitVerified();
      all.awaitVerified();
      assertThat(all.target().tables(all.database())).containsOnly("kept", "dropped");

      pipeline.sourceConnector().reconfigure("table.include.list", ".*\\.kept, .*\\.added");
      all.expectOnly("kept", "added").awaitVerified();
      pipeline.sql("DELETE FROM dropped WHERE id = 1", "INSERT INTO kept VALUES (3)").awaitEqual();
      narrow.awaitEqual();
      assertThat(narrow.target().tables(narrow.database())).containsOnly("kept");
      assertThat(pipeline.records("r")).as("each table was copied once").hasSize(6);
      assertThat(all.target().column("SELECT id FROM " + all.database() + ".dropped"))
          .containsExactly("1", "2");
      StateRow left = all.tableStatus().get("dropped");
      assertThat(left.text("state")).isEqualTo("diverged");
      assertThat(left.text("reason")).contains("no longer replicated");

      pipeline.sourceConnector().reconfigure("table.include.list", null);
      narrow.connector().reconfigure("table.include.list", null);
      for (Sink sink : List.of(all, narrow)) {
        sink.expect(table -> true).awaitVerified();
        sink.awaitEqual();
      }
    }
  }

  private static long copiesOfRow(Pipeline pipeline, int id) {
    return pipeline.records("r").stream().filter(row -> row.at("/after/id").asInt() == id).count();
  }

  private static int requests(Pipeline pipeline) {
    return pipeline.kafka().read(Request.topicFor(pipeline.topic())).size();
  }

  private static void deleteRecordsReadBy(Pipeline pipeline, Sink... sinks) throws Exception {
    long read =
        Stream.of(sinks).mapToLong(s -> s.checkpoint().number("kafka_offset")).min().orElseThrow();
    TopicPartition partition = new TopicPartition(pipeline.topic(), 0);
    pipeline
        .kafka()
        .admin()
        .deleteRecords(Map.of(partition, RecordsToDelete.beforeOffset(read)))
        .all()
        .get();
  }
}
