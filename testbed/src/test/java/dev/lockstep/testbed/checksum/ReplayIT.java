package dev.lockstep.testbed.checksum;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.Connector;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Sink;
import dev.lockstep.testbed.server.MySqlServer;
import dev.lockstep.testbed.workload.Bank;
import dev.lockstep.testbed.workload.Workload;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ReplayIT {
  @Test
  void aTargetRestoredFromABackupGoesOnFromTheCheckpointInIt() {
    try (Pipeline pipeline = Pipeline.create()) {
      Bank bank = Bank.create(pipeline.source(), pipeline.database(), 100);
      Sink sink = pipeline.sink();
      String state = sink.database() + "_state";
      pipeline.sinkConfig("state.database", state).start().awaitVerified();

      try (Workload transfers = bank.transfer(1)) {
        transfers.awaitMore(50);
        pipeline.awaitCaughtUp();
        sink.connector().stop();
        long backedUp = sink.checkpoint().number("kafka_offset");
        copy(sink.target(), sink.database(), sink.database() + "_backup");
        copy(sink.target(), state, state + "_backup");
        sink.start();
        transfers.awaitMore(50);
        pipeline.sql("ALTER TABLE ledger ADD INDEX (amount)").awaitCaughtUp();

        sink.connector().stop();
        copy(sink.target(), sink.database() + "_backup", sink.database());
        copy(sink.target(), state + "_backup", state);
        assertThat(sink.checkpoint().number("kafka_offset")).isEqualTo(backedUp);
        try (Workload audit = bank.audit(sink.state(), sink.database())) {
          sink.start().awaitCaughtUp();
          audit.awaitMore(5);
        }
      }
      pipeline.awaitEqual();
      assertThat(Operator.metric(pipeline, sink.connector(), "rows-copied-total")).isZero();
    }
  }

  @Test
  void offsetsMovedBackApplyNothingTwiceAndMovedForwardCopyAgain() throws Exception {
    try (Pipeline pipeline = Pipeline.create()) {
      Sink sink = pipeline.sink();
      pipeline.sql(
          "CREATE TABLE t (id INT PRIMARY KEY, v INT)",
          "CREATE TABLE keyless (v INT)",
          "INSERT INTO t VALUES (1, 1), (2, 2)");
      pipeline.start().awaitVerified();
      pipeline.sql("INSERT INTO keyless VALUES (1)", "UPDATE t SET v = v + 10").awaitEqual();

      moveOffset(pipeline, 0);
      pipeline.startSink().sql("INSERT INTO keyless VALUES (2)").awaitEqual();
      assertThat(Operator.metric(pipeline, sink.connector(), "rows-changed-total")).isOne();
      assertThat(Operator.metric(pipeline, sink.connector(), "rows-copied-total")).isZero();

      sink.connector().stop();
      pipeline.sql(
          "ALTER TABLE keyless ADD w INT",
          "INSERT INTO keyless VALUES (3, 3)",
          "DELETE FROM t WHERE id = 1");
      pipeline.await("the changes are in the topic", () -> !pipeline.records("d").isEmpty());
      pipeline.sourceConnector().stop();
      moveOffset(pipeline, Operator.topicEnd(pipeline));
      sink.start().awaitState("t", "copying");
      assertThat(sink.tableStatus().get("t").text("reason")).contains("moved past records");
      pipeline.startSource().awaitVerified().awaitEqual();
    }
  }

  private static void moveOffset(Pipeline pipeline, long offset) {
    Connector sink = pipeline.sink().connector();
    sink.stop();
    pipeline
        .worker()
        .client()
        .alterOffset(
            sink.name(),
            Map.of("kafka_topic", pipeline.topic(), "kafka_partition", 0),
            Map.of("kafka_offset", offset));
  }

  private static void copy(MySqlServer server, String from, String to) {
    server.execute("DROP DATABASE IF EXISTS " + to, "CREATE DATABASE " + to);
    for (String table : server.tables(from)) {
      String stored =
          server.value(
              "SELECT GROUP_CONCAT(sys.quote_identifier(column_name)) FROM"
                  + " information_schema.columns WHERE table_schema = ? AND table_name = ? AND"
                  + " generation_expression = ''",
              from,
              table);
      server.execute(
          "CREATE TABLE %2$s.%3$s LIKE %1$s.%3$s".formatted(from, to, table),
          "INSERT INTO %2$s.%3$s (%4$s) SELECT %4$s FROM %1$s.%3$s"
              .formatted(from, to, table, stored));
    }
  }
}
