package dev.lockstep.testbed.crash;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Publisher;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.Sink;
import dev.lockstep.testbed.kafka.ConnectWorker;
import dev.lockstep.testbed.workload.Bank;
import dev.lockstep.testbed.workload.Workload;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.Test;

class ExactlyOnceIT {
  @Test
  void eachTransactionIsCommittedToKafkaOnceAcrossAKill() throws Exception {
    Map<String, String> settings = Map.of("exactly.once.source.support", "enabled");
    try (ConnectWorker worker = ConnectWorker.start(Shared.kafka(), settings);
        Pipeline pipeline = Pipeline.on(Shared.source(), Shared.target(), Shared.kafka(), worker)) {
      Bank bank = Bank.create(pipeline.source(), pipeline.database(), 50);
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
        worker.restart();
        pipeline.sourceConnector().reconfigure("transaction.boundary", "poll");
        publisher.set("transaction.boundary", "poll").start();
        transfers.awaitMore(30);
        auditor.awaitMore(1);
      }

      committedOnly.awaitEqual();
      seesAborted.awaitEqual();
      List<String> committed = committedTransactions(pipeline);
      String transfers =
          pipeline.source().value("SELECT COUNT(*) FROM " + pipeline.database() + ".ledger");
      assertThat(committed).doesNotHaveDuplicates().hasSize(Integer.parseInt(transfers));
      assertThat(publisher.await("ledger", committed.size()))
          .map(Object::toString)
          .doesNotHaveDuplicates()
          .hasSameSizeAs(committed);
    }
  }

  private static List<String> committedTransactions(Pipeline pipeline) throws IOException {
    ObjectMapper json = new ObjectMapper();
    List<String> ends = new ArrayList<>();
    for (ConsumerRecord<byte[], byte[]> record : pipeline.kafka().readCommitted(pipeline.topic())) {
      JsonNode value = json.readTree(record.value());
      if (value.path("op").asText().equals("c")) {
        ends.add(value.required("pos").asText());
      }
    }
    return ends;
  }
}
