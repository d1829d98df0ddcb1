package dev.lockstep.testbed.bench;

import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The lag of a steady writer's changes on a target that is far from the worker. */
@Command(name = "distant", description = "Measures a distant target's lag during a checksum pass")
final class DistantBenchmark implements Callable<Void> {
  private static final Duration WATCHED = Duration.ofSeconds(10);

  @Mixin private Options options = new Options();

  @Option(
      names = "--round-trip",
      description = "Milliseconds from the worker to the target and back")
  private int roundTripMillis = 40;

  @Override
  public Void call() throws Exception {
    OnConnect.Setup setup =
        new OnConnect.Setup(
            options.jvm("lockstep", "2g"),
            false,
            Duration.ofMillis(roundTripMillis).dividedBy(2),
            options.target);
    try (Source source = new Source(Sysbench.scaled(0.3 * options.scale));
        Lockstep lockstep = options.lockstep(source, setup)) {
      Report.line("copy", Entry.LOCKSTEP, Measurement.copy(source, lockstep));
      Report.line(
          "latency", Entry.LOCKSTEP, Latency.of(source, lockstep, Duration.ofSeconds(3), WATCHED));
      FutureTask<Measurement> pass =
          new FutureTask<>(() -> Measurement.of(source, lockstep, source.rows(), lockstep::verify));
      new Thread(pass, "checksum-pass").start();
      Report.line("latency in pass", Entry.LOCKSTEP, Latency.until(source, lockstep, pass::isDone));
      Report.line("checksum", Entry.LOCKSTEP, pass.get());
      source.requireEqual(lockstep);
    }
    return null;
  }
}
