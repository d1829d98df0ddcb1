package dev.lockstep.testbed.bench;

import java.time.Duration;
import java.util.Locale;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** A copy, and one transaction that changes every row, in a worker with a heap of 512 MB. */
@Command(name = "growth", description = "Compares Lockstep with itself at ten times the size")
final class GrowthBenchmark implements Callable<Void> {
  @Mixin private Options options = new Options();

  private record Rates(double copy, double transaction) {}

  @Override
  public Void call() throws Exception {
    Rates small = measure(Sysbench.scaled(options.scale / 5));
    Rates large = measure(Sysbench.scaled(options.scale * 2));
    System.out.printf(
        Locale.ROOT,
        "%nTime per row at ten times the size: copy %.2f, transaction %.2f%n",
        small.copy() / large.copy(),
        small.transaction() / large.transaction());
    return null;
  }

  private Rates measure(Sysbench dataset) throws Exception {
    OnConnect.Setup setup =
        new OnConnect.Setup(options.jvm("lockstep", "512m"), false, Duration.ZERO, options.target);
    try (Source source = new Source(dataset);
        Contender lockstep = options.lockstep(source, setup)) {
      Measurement copy = Measurement.copy(source, lockstep);
      lockstep.stop();
      source.run("BEGIN;" + dataset.forEachTable("UPDATE %s SET k = k + 1;") + "COMMIT");
      Measurement transaction = Measurement.catchUp(source, lockstep, source.rows(), source.mark());
      Report.line("copy", source.rows() + " rows", copy);
      Report.line("one transaction", source.rows() + " rows", transaction);
      source.requireEqual(lockstep);
      return new Rates(copy.rate(), transaction.rate());
    }
  }
}
