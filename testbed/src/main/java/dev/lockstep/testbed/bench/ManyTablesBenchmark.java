package dev.lockstep.testbed.bench;

import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/**
 * The cost of a sink's restart to its target, and a steady writer's lag while the source reads and
 * sends the definitions of many tables.
 */
@Command(
    name = "many-tables",
    description = "Measures restarts and a checksum pass with many tables")
final class ManyTablesBenchmark implements Callable<Void> {
  private static final Duration WATCHED = Duration.ofSeconds(10);

  /** Durable DDL would only make the set-up slow. */
  private static final List<String> UNSYNCED =
      List.of(
          "--innodb-flush-method=nosync", "--sync-binlog=0", "--innodb-flush-log-at-trx-commit=2");

  @Mixin private Options options = new Options();

  @Option(names = "--tables", split = ",", description = "The numbers of tables")
  private List<Integer> counts = List.of(1_000, 10_000);

  @Override
  public Void call() throws Exception {
    options.target.addAll(UNSYNCED);
    for (int tables : counts) {
      measure(tables);
    }
    return null;
  }

  private void measure(int tables) throws Exception {
    String size = tables + " tables";
    try (Source source = new Source(new Sysbench(tables, 2, 0));
        Lockstep pair = options.lockstep(source, options.setup())) {
      Report.line("copy", size, Measurement.copy(source, pair));
      pair.awaitIdle();
      Measurement restart =
          Measurement.of(
              source,
              pair,
              tables,
              () -> {
                pair.worker.client().restart(OnConnect.SINK);
                Await.row(pair, source.mark());
                pair.awaitIdle();
              });
      Report.line(
          "sink restart",
          size,
          String.format(Locale.ROOT, "%.1f s of the target's CPU", restart.targetCpu()));
      pair.worker.client().restart(OnConnect.SOURCE);
      Report.line("source restart", size, Latency.of(source, pair, Duration.ZERO, WATCHED));
      pair.checksumWithoutPause();
      Report.line("restart and pass", size, Latency.of(source, pair, Duration.ZERO, WATCHED));
    }
  }
}
