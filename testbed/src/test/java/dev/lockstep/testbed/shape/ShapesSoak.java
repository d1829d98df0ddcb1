package dev.lockstep.testbed.shape;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.Sink;
import dev.lockstep.testbed.kafka.ConnectWorker;
import dev.lockstep.testbed.kafka.Jvm;
import dev.lockstep.testbed.workload.Numbers;
import dev.lockstep.testbed.workload.Workload;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ShapesSoak {
  private static final int ROWS = 60_000;
  private static final int LARGE_ROWS = 70;
  private static final int KILOBYTE_ROWS = 600_000;

  @Test
  void killsDuringChangesOfShapeLeaveTheLastShape() {
    try (ConnectWorker worker =
            ConnectWorker.start(Shared.kafka(), Map.of("offset.flush.interval.ms", "1000"));
        Pipeline pipeline = Pipeline.on(Shared.source(), Shared.target(), Shared.kafka(), worker)) {
      String table = pipeline.database() + ".t";
      pipeline.sql(
          "CREATE TABLE t (id INT PRIMARY KEY, tenant INT, mail VARCHAR(30), a INT, KEY (mail))");
      Numbers.fill(pipeline.source(), table, ROWS, "n, n % 3, CONCAT('MAIL', n), 0");
      Sink sink =
          pipeline
              .withoutTls()
              .sourceConfig("checksum.interval.ms", 1500)
              .start()
              .awaitVerified()
              .sink();
      String update = "UPDATE %s SET tenant = %d, mail = 'MAIL%d', a = a + 1 WHERE id = %d";

      for (int round = 0; round < 6; round++) {
        String excluded = round % 2 == 0 ? "mail" : "none";
        String filter = "tenant <> " + round % 3;
        try (Workload load =
            Workload.of(
                pipeline.source(),
                round,
                Duration.ofMillis(10),
                r -> update.formatted(table, r.nextInt(3), r.nextInt(), r.nextInt(ROWS)))) {
          sink.set("column.exclude.list", round % 2 == 0 ? table + ".mail" : null)
              .set("row.filter", table + ": " + filter)
              .start();
          sink.awaitState("t", "copying");
          load.awaitMore(1 + 20L * round);
          worker.kill();
          worker.restart();
          sink.awaitVerified();
        }
        new Expected(pipeline, sink, excluded, filter).awaitVerified();
      }
    }
  }

  @Test
  void aDelayedBacklogOfTwiceTheHeapHoldsUpNoOtherSink() {
    try (ConnectWorker worker = ConnectWorker.start(Shared.kafka(), Jvm.quick("512m"), Map.of());
        Pipeline pipeline = Pipeline.on(Shared.source(), Shared.target(), Shared.kafka(), worker)) {
      pipeline
          .withoutTls()
          .patience(Duration.ofMinutes(10))
          .sourceConfig("checksum.interval.ms", 0)
          .sql("CREATE TABLE t (id INT PRIMARY KEY, v LONGTEXT)");
      Sink delayed = pipeline.addSink(Shared.target(), "_delayed");
      pipeline.start().awaitCopied();
      delayed.start().awaitCopied();
      delayed.connector().reconfigure("apply.delay.ms", 3_600_000);

      for (int id = 1; id <= LARGE_ROWS; id++) {
        pipeline.sql("INSERT INTO t VALUES (-%d, REPEAT('x', 7 << 20))".formatted(id));
      }
      Numbers.fill(
          pipeline.source(), pipeline.database() + ".t", KILOBYTE_ROWS, "n, REPEAT(MD5(n), 32)");
      pipeline.sink().awaitCaughtUp();
      worker.kill();
      worker.restart();
      pipeline.sql("UPDATE t SET v = REPEAT('y', 7 << 20) WHERE id = -1").sink().awaitCaughtUp();
      assertThat(delayed.target().value("SELECT COUNT(*) FROM " + delayed.database() + ".t"))
          .isEqualTo("0");

      delayed.connector().reconfigure("apply.delay.ms", 5000);
      delayed.awaitEqual();
    }
  }
}
