package dev.lockstep.testbed.flow;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.stream.Message;
import dev.lockstep.common.wire.Json;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.Sink;
import dev.lockstep.testbed.kafka.ConnectWorker;
import dev.lockstep.testbed.kafka.Jvm;
import dev.lockstep.testbed.workload.Numbers;
import dev.lockstep.testbed.workload.Workload;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class BoundedIT {
  private static final int ROWS = Integer.getInteger("large.rows", 3);
  private static final int SINKS = 4;
  private static final int LARGEST_RECORD_BYTES = 64 << 10;
  private static final int CYCLE_ROWS = 60_000;

  @Test
  void largeRowsThatCompressWellFitA512MegabyteWorker() {
    try (ConnectWorker worker = ConnectWorker.start(Shared.kafka(), Jvm.quick("512m"), Map.of());
        Pipeline pipeline = Pipeline.on(Shared.source(), Shared.target(), Shared.kafka(), worker)) {
      List<Sink> sinks = new ArrayList<>(List.of(pipeline.sink()));
      while (sinks.size() < SINKS) {
        sinks.add(pipeline.addSink(Shared.target(), "_copy" + sinks.size()));
      }
      pipeline
          .withoutTls()
          .sourceConfig("checksum.interval.ms", 0)
          .sql("CREATE TABLE t (id INT PRIMARY KEY, v LONGTEXT)")
          .startSource();
      sinks.forEach(sink -> sink.start().awaitCopied());
      sinks.forEach(sink -> sink.connector().stop());
      for (int id = 0; id < ROWS; id++) {
        pipeline.sql("INSERT INTO t VALUES (%d, REPEAT('x', 20 << 20))".formatted(id));
      }
      sinks.forEach(Sink::start);
      for (Sink sink : sinks) {
        sink.awaitCaughtUp();
        assertThat(
                sink.target()
                    .value(
                        "SELECT COUNT(*) FROM "
                            + sink.database()
                            + ".t WHERE v = BINARY REPEAT('x', 20 << 20)"))
            .isEqualTo(Integer.toString(ROWS));
      }
      // A worker opens a whole poll at once, so a longer backlog needs no more heap than this one.
      assertThat(pipeline.kafka().read(pipeline.topic()))
          .extracting(record -> record.value().length)
          .allMatch(bytes -> bytes < LARGEST_RECORD_BYTES);
      sinks.forEach(sink -> sink.connector().delete());
      sinks.forEach(sink -> sink.target().execute("DROP DATABASE " + sink.database()));
    }
  }

  @Test
  void tablesThatCascadeToEachOtherAreCopiedOnceUnderDeletes() {
    try (Pipeline pipeline = Pipeline.create()) {
      pipeline.sql(
          "CREATE TABLE a (id INT PRIMARY KEY, b INT, KEY (b))",
          "CREATE TABLE b (id INT PRIMARY KEY, a INT, KEY (a))");
      Numbers.fill(pipeline.source(), pipeline.database() + ".a", CYCLE_ROWS, "n, n");
      Numbers.fill(pipeline.source(), pipeline.database() + ".b", CYCLE_ROWS, "n, n");
      pipeline.sql(
          "SET foreign_key_checks = 0",
          "ALTER TABLE a ADD FOREIGN KEY (b) REFERENCES b (id) ON DELETE CASCADE",
          "ALTER TABLE b ADD FOREIGN KEY (a) REFERENCES a (id) ON DELETE CASCADE");
      String delete = "DELETE FROM " + pipeline.database() + ".%s WHERE id = %d";
      try (Workload deletes =
          Workload.of(
              pipeline.source(),
              1,
              Duration.ofMillis(25),
              random ->
                  delete.formatted(random.nextBoolean() ? "a" : "b", random.nextInt(CYCLE_ROWS)))) {
        deletes.awaitMore(1);
        pipeline.start().awaitCopied();
      }
      pipeline.awaitEqual().awaitVerified();
      assertThat(
              pipeline.records("range").stream()
                  .map(
                      record ->
                          ((Message.Range) Json.read(record.get("body").asText(), Message.class))
                              .chunk())
                  .filter(chunk -> chunk.keys().after() == null)
                  .map(chunk -> chunk.table().name()))
          .containsExactlyInAnyOrder("a", "b");
    }
  }
}
