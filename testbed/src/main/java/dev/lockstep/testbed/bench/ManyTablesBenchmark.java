package dev.lockstep.testbed.bench;

import dev.lockstep.testbed.kafka.Jvm;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/**
 * The longest lag of a steady writer's changes while the source reads and sends the definitions of
 * many tables.
 */
record ManyTablesBenchmark(int tables) {
  private static final Duration WATCHED = Duration.ofSeconds(20);

  void run() throws Exception {
    // Durable DDL would only make the set-up slow.
    OnConnect.Setup setup =
        new OnConnect.Setup(
            Jvm.stock("2g"),
            false,
            Duration.ZERO,
            List.of(
                "--innodb-flush-method=nosync",
                "--sync-binlog=0",
                "--innodb-flush-log-at-trx-commit=2"));
    try (Source source = new Source(Shape.SYSBENCH, 1, 1000)) {
      for (int i = 0; i < tables; i++) {
        source.run("CREATE TABLE many" + i + " (" + Shape.SYSBENCH.columns() + ")");
      }
      try (Lockstep pair = new Lockstep(source.server, setup, false, Map.of(), Map.of())) {
        Benchmark.copy(source, pair);
        pair.worker.client().restart(OnConnect.SOURCE);
        Report.line(
            "source restart", tables + " tables", Latency.of(source, pair, Duration.ZERO, WATCHED));
        pair.checksumWithoutPause();
        Report.line(
            "restart and pass",
            tables + " tables",
            Latency.of(source, pair, Duration.ZERO, WATCHED));
      }
    }
  }
}
