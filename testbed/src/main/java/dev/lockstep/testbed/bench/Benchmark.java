package dev.lockstep.testbed.bench;

import picocli.CommandLine;
import picocli.CommandLine.Command;

/** The benchmark's command line. Each subcommand is one measurement. */
@Command(
    name = "testbed/bench",
    mixinStandardHelpOptions = true,
    showDefaultValues = true,
    scope = CommandLine.ScopeType.INHERIT,
    subcommands = {
      PeersBenchmark.class,
      DistantBenchmark.class,
      ManyTablesBenchmark.class,
      MassBenchmark.class,
      GrowthBenchmark.class,
      MigrationBenchmark.class,
      CommandsBenchmark.class,
      PublishBenchmark.class
    })
public final class Benchmark {
  private Benchmark() {}

  public static void main(String[] arguments) {
    System.exit(
        new CommandLine(new Benchmark())
            .setCaseInsensitiveEnumValuesAllowed(true)
            .execute(arguments));
  }
}
