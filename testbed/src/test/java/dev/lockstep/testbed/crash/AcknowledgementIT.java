package dev.lockstep.testbed.crash;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.position.Position;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.Sink;
import dev.lockstep.testbed.proxy.TcpProxy;
import dev.lockstep.testbed.state.BinlogMark;
import dev.lockstep.testbed.workload.Bank;
import dev.lockstep.testbed.workload.Numbers;
import dev.lockstep.testbed.workload.Workload;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** No position goes upstream before what it covers is durable downstream. */
class AcknowledgementIT {
  private static final String TABLE = "CREATE TABLE t (id INT PRIMARY KEY, v LONGBLOB)";

  @Test
  void sourceOffsetStaysBeforeARecordThatKafkaRefused() throws Exception {
    try (Pipeline pipeline = Pipeline.create()) {
      pipeline.sourceConfig("producer.override.batch.size", 0);
      pipeline.sourceConfig("producer.override.compression.type", "none");
      pipeline.sql(TABLE).start().awaitVerified();
      Topics topics = new Topics(pipeline.kafka());
      topics.limitSize(pipeline.topic(), 10_000);
      Position before = executed(pipeline.sql("INSERT INTO t VALUES (1, '')"));
      pipeline.await(
          "the offset is stored",
          () -> Stored.sourcePosition(pipeline).equals(Optional.of(before)));

      pipeline.sql("INSERT INTO t VALUES (2, REPEAT('x', 20000))", "INSERT INTO t VALUES (3, '')");

      assertThat(pipeline.awaitSourceFailure()).contains("RecordTooLargeException");
      pipeline.sourceConnector().stop();
      assertThat(Stored.sourcePosition(pipeline)).contains(before);
      topics.limitSize(pipeline.topic(), 1_000_000);
      pipeline.startSource().awaitEqual();
    }
  }

  @Test
  void sourceOffsetsAdvanceInOrderAndNeverIntoATransaction() throws Exception {
    try (Pipeline pipeline = Pipeline.create();
        TcpProxy link = TcpProxy.to(pipeline.source().port())) {
      pipeline.sourceConfig("database.port", link.port()).sourceConfig("checksum.interval.ms", 0);
      Bank bank = Bank.create(pipeline.source(), pipeline.database(), 10);
      pipeline.sql(TABLE).start().awaitCopied();
      try (Workload transfers = bank.transfer(1)) {
        transfers.awaitMore(1);
        pipeline.await(
            "several offsets are stored",
            () -> Set.copyOf(Stored.sourcePositions(pipeline)).size() > 4);
      }
      Position before = executed(pipeline.awaitCaughtUp());

      link.stallAfter(1_000_000);
      Numbers.fill(pipeline.source(), pipeline.database() + ".t", 200, "n, REPEAT('x', 10000)");
      pipeline.await(
          "part of the transaction is in the topic",
          () -> pipeline.records("c").stream().anyMatch(r -> r.path("table").asText().equals("t")));
      pipeline.sourceConnector().stop();

      assertThat(Stored.sourcePosition(pipeline)).contains(before);
      link.flow();
      pipeline.startSource().awaitEqual();
      List<Position> stored = Stored.sourcePositions(pipeline);
      for (int i = 1; i < stored.size(); i++) {
        assertThat(stored.get(i).contains(stored.get(i - 1))).as("%s", stored).isTrue();
      }
    }
  }

  @Test
  void aBlockedSinkReportsNothingPastItsCheckpointAndDelaysNoOther() {
    try (Pipeline pipeline = Pipeline.create();
        TcpProxy link = TcpProxy.to(Shared.target().port())) {
      Sink blocked = pipeline.sink().set("database.port", link.port());
      Sink free = pipeline.addSink(Shared.target(), "_free");
      pipeline.sql(TABLE).start().awaitVerified();
      free.start().awaitVerified();

      link.stall();
      // More than a sink holds in memory.
      Numbers.fill(pipeline.source(), pipeline.database() + ".t", 300, "n, REPEAT('x', 100000)");
      free.awaitEqual();
      long passed = free.checkpoint().number("kafka_offset");
      pipeline.await("Kafka has it too", () -> Stored.sinkOffset(pipeline, free) >= passed);
      blocked.connector().stop();

      assertThat(Stored.sinkOffset(pipeline, blocked))
          .isBetween(1L, blocked.checkpoint().number("kafka_offset"))
          .isLessThan(passed - 299);
      link.cut();
      link.flow();
      blocked.start().awaitEqual();
    }
  }

  private static Position executed(Pipeline pipeline) {
    return Position.parse(BinlogMark.of(pipeline.source()).gtids());
  }
}
