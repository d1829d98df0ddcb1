package dev.lockstep.testbed.crash;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.lockstep.testbed.Pipeline;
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
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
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

      try (Workload transfers = bank.transfer(1, 1, Duration.ofMillis(20));
          Workload auditor = bank.audit(seesAborted.state(), seesAborted.database())) {
        transfers.awaitMore(30);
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
        transfers.awaitMore(30);
        auditor.awaitMore(1);
      }

      committedOnly.awaitEqual();
      seesAborted.awaitEqual();
      List<String> committed = committedTransactions(pipeline);
      String transfers =
          pipeline.source().value("SELECT COUNT(*) FROM " + pipeline.database() + ".ledger");
      assertThat(committed).doesNotHaveDuplicates().hasSize(Integer.parseInt(transfers));
    }
  }

  private static List<String> committedTransactions(Pipeline pipeline) throws IOException {
    Map<String, Object> config =
        Map.of(
            "bootstrap.servers", pipeline.kafka().bootstrap(), "isolation.level", "read_committed");
    TopicPartition partition = new TopicPartition(pipeline.topic(), 0);
    ObjectMapper json = new ObjectMapper();
    List<String> ends = new ArrayList<>();
    try (KafkaConsumer<String, String> consumer =
        new KafkaConsumer<>(config, new StringDeserializer(), new StringDeserializer())) {
      consumer.assign(List.of(partition));
      consumer.seekToBeginning(List.of(partition));
      long end = pipeline.checkpoint().number("kafka_offset");
      while (consumer.position(partition) < end) {
        for (ConsumerRecord<String, String> record : consumer.poll(Duration.ofMillis(100))) {
          JsonNode value = json.readTree(record.value());
          if (value.path("op").asText().equals("c")) {
            ends.add(value.required("pos").asText());
          }
        }
      }
    }
    return ends;
  }
}
