package dev.lockstep.testbed.crash;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.kafka.ConnectWorker;
import dev.lockstep.testbed.workload.Numbers;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.Test;

class IntervalBoundaryIT {
  /** Connect holds every record of an open Kafka transaction in memory. */
  @Test
  void aKafkaTransactionIsBoundedAndTheNextGoesOn() {
    Map<String, String> settings = Map.of("exactly.once.source.support", "enabled");
    try (ConnectWorker worker = ConnectWorker.start(Shared.kafka(), settings);
        Pipeline pipeline = Pipeline.on(Shared.source(), Shared.target(), Shared.kafka(), worker)) {
      pipeline.withoutTls().sql("CREATE TABLE t (id INT PRIMARY KEY, v LONGTEXT)");
      Numbers.fill(pipeline.source(), pipeline.database() + ".t", 800, "n, REPEAT('x', 100000)");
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
      assertThat(bytes.values()).allMatch(size -> size < 70 << 20);
      assertThat(bytes.values().stream().mapToInt(size -> size).sum()).isGreaterThan(80_000_000);
    }
  }
}
