package dev.lockstep.testbed.crash;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.lockstep.common.stream.Envelope;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.wire.RecordDecoder;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Publisher;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.Sink;
import dev.lockstep.testbed.kafka.ConnectWorker;
import dev.lockstep.testbed.workload.Bank;
import dev.lockstep.testbed.workload.Numbers;
import dev.lockstep.testbed.workload.Workload;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** On a worker with exactly-once support for sources. */
class ExactlyOnceIT {
  private static ConnectWorker worker;

  @BeforeAll
  static void start() {
    worker = ConnectWorker.start(Shared.kafka(), Map.of("exactly.once.source.support", "enabled"));
  }

  @AfterAll
  static void stop() {
    worker.close();
  }

  @Test
  void eachTransactionIsCommittedToKafkaOnceAcrossAKill() throws Exception {
    try (Pipeline pipeline =
        Pipeline.on(Shared.source(), Shared.target(), Shared.kafka(), worker)) {
      Bank bank = Bank.create(pipeline.source(), pipeline.database(), 50);
      pipeline.sql("CREATE TABLE rush (n INT)");
      Sink committedOnly = pipeline.sink();
      committedOnly.set("consumer.override.isolation.level", "read_committed");
      Sink seesAborted = pipeline.addSink(Shared.target(), "_all");
      // Markers and aborted records must not pass for records that Connect dropped.
      committedOnly.set("errors.tolerance", "all");
      seesAborted.set("errors.tolerance", "all");
      pipeline.sourceConfig("exactly.once.support", "required").start().awaitCopied();
      seesAborted.start().awaitCopied();
      Publisher publisher =
          Publisher.of(pipeline, "pub").set("exactly.once.support", "required").start();

      try (Workload transfers = bank.transfer(1, 1, Duration.ofMillis(20));
          Workload auditor = bank.audit(seesAborted.state(), seesAborted.database())) {
        transfers.awaitMore(30);
        publisher.await("ledger", 10);
        // The publisher's last transaction stays open too, with events that the kill aborts.
        publisher
            .set("transaction.boundary", "interval")
            .set("transaction.boundary.interval.ms", 30_000)
            .start();
        pipeline.await(
            "events are uncommitted",
            () ->
                pipeline.kafka().read(publisher.topic("ledger")).size()
                    > publisher.events("ledger").size());
        committedOnly.awaitCaughtUp();
        // Kafka's transaction now stays open, so the kill aborts records that one sink has applied.
        pipeline
            .sourceConfig("transaction.boundary", "interval")
            .sourceConfig("transaction.boundary.interval.ms", 30_000)
            .startSource();
        transfers.awaitMore(30);
        seesAborted.awaitCaughtUp();
        worker.kill();
        // The source meets this burst in its backlog, and packs the transfers that follow it.
        Numbers.fill(pipeline.source(), pipeline.database() + ".rush", 2500, "n");
        worker.restart();
        pipeline.sourceConnector().reconfigure("transaction.boundary", "poll");
        publisher.set("transaction.boundary", "poll").start();
        transfers.awaitMore(30);
        auditor.awaitMore(1);
      }

      committedOnly.awaitEqual();
      seesAborted.awaitEqual();
      List<String> committed = committedTransfers(pipeline);
      String transfers =
          pipeline.source().value("SELECT COUNT(*) FROM " + pipeline.database() + ".ledger");
      assertThat(committed).doesNotHaveDuplicates().hasSize(Integer.parseInt(transfers));
      assertThat(publisher.await("ledger", committed.size()))
          .map(Object::toString)
          .doesNotHaveDuplicates()
          .hasSameSizeAs(committed);
    }
  }

  /** Connect holds every record of an open Kafka transaction in memory. */
  @Test
  void aKafkaTransactionIsBoundedAndTheNextGoesOn() {
    try (Pipeline pipeline =
        Pipeline.on(Shared.source(), Shared.target(), Shared.kafka(), worker)) {
      pipeline.withoutTls().sql("CREATE TABLE t (id INT PRIMARY KEY, v LONGBLOB)");
      String random = "CONCAT(" + "RANDOM_BYTES(1000), ".repeat(100) + "'')";
      Numbers.fill(pipeline.source(), pipeline.database() + ".t", 800, "n, " + random);
      pipeline
          .sourceConfig("checksum.interval.ms", 0)
          .sourceConfig("transaction.boundary", "interval")
          .sourceConfig("transaction.boundary.interval.ms", 10_000)
          .start()
          .awaitCopied();

      // Each commit takes an offset of its own, so the gaps before a record count the commits.
      List<ConsumerRecord<byte[], byte[]>> records = pipeline.kafka().read(pipeline.topic());
      Map<Long, Integer> bytes = new HashMap<>();
      for (int i = 0; i < records.size(); i++) {
        bytes.merge(records.get(i).offset() - i, records.get(i).value().length, Integer::sum);
      }
      // The limit counts the packs, to which JSON adds a third.
      assertThat(bytes.values()).allMatch(size -> size < (70 << 20) / 3 * 4);
      assertThat(bytes.values().stream().mapToInt(size -> size).sum())
          .isGreaterThan(80_000_000 / 3 * 4);
    }
  }

  /** The position after each transfer, whether its last change has a record or is in a pack. */
  private static List<String> committedTransfers(Pipeline pipeline) throws IOException {
    ObjectMapper json = new ObjectMapper();
    RecordDecoder decoder = new RecordDecoder();
    List<String> ends = new ArrayList<>();
    for (ConsumerRecord<byte[], byte[]> record : pipeline.kafka().readCommitted(pipeline.topic())) {
      for (Envelope envelope : decoder.decode(json.readValue(record.value(), Object.class))) {
        if (envelope.message() instanceof Message.Change change
            && change.table().name().equals("ledger")) {
          ends.add(requireNonNull(change.position()).toString());
        }
      }
    }
    return ends;
  }
}
