package dev.lockstep.testbed.apply;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.stream.Envelope;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.wire.RecordDecoder;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Sink;
import dev.lockstep.testbed.workload.Numbers;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The table has no key, so a change that is applied twice shows. */
class PackingIT {
  private static final int RUSH = 2_500;
  private static final int TRANSACTIONS = 200;

  @Test
  void aSinkStopsInsideAPackAndGoesOnFromThere() {
    try (Pipeline pipeline = withStoppedSink(Pipeline.create())) {
      // The source packs only while it reads fast, so a slow machine may need several backlogs.
      pipeline.await(
          "transactions share a pack", () -> stopInsideAPack(readBacklog(pipeline)).isPresent());
      List<List<Message.Change>> records = changesByRecord(pipeline);
      Position stop = stopInsideAPack(records).orElseThrow();
      pipeline.sinkConfig("stop.before.gtid", stop).startSink();

      pipeline.await("it arrives", () -> pipeline.checkpoint().text("note").startsWith("Arrived"));
      Sink sink = pipeline.sink();
      long earlier =
          records.stream()
              .flatMap(List::stream)
              .takeWhile(change -> !stop.equals(change.txn()))
              .count();
      assertThat(sink.target().value("SELECT COUNT(*) FROM " + sink.database() + ".t"))
          .isEqualTo(String.valueOf(earlier));
      long offset = pipeline.checkpoint().number("kafka_offset");
      assertThat(records.get((int) offset)).map(Message.Change::txn).contains(stop);

      pipeline.sinkConfig("stop.before.gtid", null).sinkConfig("stop.before.offset", offset);
      assertThat(pipeline.startSink().awaitSinkFailure()).contains("already past its stop");

      pipeline.sinkConfig("stop.before.offset", null).startSink().awaitEqual();
      assertThat(pipeline.records("c"))
          .as("changes before a burst")
          .hasSizeGreaterThanOrEqualTo(100);
    }
  }

  @Test
  void withOneRowPerRecordEveryChangeHasARecordOfItsOwn() {
    try (Pipeline pipeline =
        withStoppedSink(Pipeline.create().sourceConfig("rows.per.record", 1))) {
      readBacklog(pipeline);

      pipeline.startSink().awaitEqual();

      assertThat(pipeline.records("c")).hasSize(RUSH + TRANSACTIONS);
    }
  }

  /** Leaves the empty table verified, and the sink stopped. */
  private static Pipeline withStoppedSink(Pipeline pipeline) {
    pipeline.sql("CREATE TABLE t (n INT)").start().awaitVerified().sink().connector().stop();
    return pipeline;
  }

  /** Has the source meet one large transaction and many small ones, and returns the whole topic. */
  private static List<List<Message.Change>> readBacklog(Pipeline pipeline) {
    pipeline.sourceConnector().stop();
    Numbers.fill(pipeline.source(), pipeline.database() + ".t", RUSH, "n");
    pipeline.sql(
        IntStream.range(0, TRANSACTIONS)
            .mapToObj("INSERT INTO t VALUES (%d)"::formatted)
            .toArray(String[]::new));
    long rows =
        Long.parseLong(
            pipeline.source().value("SELECT COUNT(*) FROM " + pipeline.database() + ".t"));
    pipeline
        .startSource()
        .await(
            "the backlog is in the topic",
            () -> changesByRecord(pipeline).stream().mapToLong(List::size).sum() == rows);
    return changesByRecord(pipeline);
  }

  /** A transaction that has a whole one before it and another after it in the same record. */
  private static Optional<Position> stopInsideAPack(List<List<Message.Change>> records) {
    return records.stream()
        .map(
            changes ->
                changes.stream()
                    .map(Message.Change::txn)
                    .filter(Objects::nonNull)
                    .distinct()
                    .toList())
        .filter(transactions -> transactions.size() > 3)
        .map(transactions -> transactions.get(transactions.size() / 2))
        .findFirst();
  }

  private static List<List<Message.Change>> changesByRecord(Pipeline pipeline) {
    ObjectMapper json = new ObjectMapper();
    RecordDecoder decoder = new RecordDecoder();
    return pipeline.records().stream()
        .map(record -> decoder.decode(json.convertValue(record, Object.class)))
        .map(
            envelopes ->
                envelopes.stream()
                    .map(Envelope::message)
                    .filter(Message.Change.class::isInstance)
                    .map(Message.Change.class::cast)
                    .toList())
        .toList();
  }
}
