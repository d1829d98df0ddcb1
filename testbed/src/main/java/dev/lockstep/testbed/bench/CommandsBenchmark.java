package dev.lockstep.testbed.bench;

import dev.lockstep.testbed.kafka.SyncProcess;
import dev.lockstep.testbed.process.Child;
import dev.lockstep.testbed.process.Directories;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Runs each command through its launcher, so the times include the start of its JVM. */
@Command(
    name = "commands",
    description = "Times the lockstep commands and a shaped copy, at a size and at ten times that")
final class CommandsBenchmark implements Callable<Void> {
  private static final List<String> COMMANDS =
      List.of("status", "diff", "verify", "objects", "cutover --dry-run --sink " + OnConnect.SINK);

  /** Of the datasets' columns, these are in no key. */
  private static final String WITHHELD = ".*\\.(pad|title|name)";

  @Mixin private Options options = new Options();

  @Option(names = "--dataset", split = ",", description = "Some of: ${COMPLETION-CANDIDATES}")
  private List<DatasetName> datasets = List.of(DatasetName.ORDERS, DatasetName.TABLES);

  @Option(names = "--times", split = ",", description = "The sizes, as multiples of --scale")
  private List<Integer> sizes = List.of(1, 10);

  @Override
  public Void call() throws Exception {
    for (DatasetName name : datasets) {
      for (int times : sizes) {
        try (Source source = new Source(name.scaled(options.scale * times));
            Lockstep pair = options.lockstep(source, options.setup())) {
          System.out.printf(
              Locale.ROOT,
              "%n%s: %,d rows in %,d tables%n",
              name,
              source.rows(),
              source.tables().size());
          measure(source, pair);
        }
      }
    }
    return null;
  }

  private static void measure(Source source, Lockstep pair) throws Exception {
    Report.line("copy", "cold", Measurement.copy(source, pair));
    for (String command : COMMANDS) {
      Report.line(
          command.split(" ")[0],
          "",
          Measurement.of(source, pair, source.rows(), () -> run(pair, command)));
    }
    copyAgain("whole", source, pair, Map.of());
    copyAgain("shaped", source, pair, shape(source));
  }

  private static void copyAgain(String name, Source source, Lockstep pair, Map<String, String> sink)
      throws Exception {
    run(pair, "release --sink " + OnConnect.SINK + " --forget --abandon-backlog");
    pair.renew(Map.of(), sink);
    pair.target.execute("DROP DATABASE " + Source.DATABASE);
    Report.line("copy", name, Measurement.copy(source, pair));
  }

  private static Map<String, String> shape(Source source) {
    return Map.of(
        "column.exclude.list",
        WITHHELD,
        "row.filter",
        Source.DATABASE + (source.tables().contains("items") ? ".items: line < 2" : ".*: k > 50"));
  }

  private static void run(Lockstep pair, String command) {
    ProcessBuilder builder = new ProcessBuilder(SyncProcess.launcher().toString());
    builder.command().addAll(List.of(command.split(" ")));
    builder.environment().putAll(pair.commandEnvironment());
    Child.start("lockstep " + command, builder, Directories.fresh("command").resolve("output.log"))
        .awaitSuccess();
  }
}
