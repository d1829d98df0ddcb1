package dev.lockstep.cli.sync;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.HeldShutdown;
import dev.lockstep.admin.connect.ConnectApi;
import dev.lockstep.admin.connect.Selection;
import dev.lockstep.admin.sync.Secrets;
import dev.lockstep.admin.sync.Setup;
import dev.lockstep.admin.sync.SyncOptions;
import dev.lockstep.admin.sync.SyncPlan;
import dev.lockstep.cli.io.Exit;
import dev.lockstep.cli.io.Terminal;
import dev.lockstep.sync.disk.DiskBudget;
import dev.lockstep.sync.disk.DiskKeeper;
import dev.lockstep.sync.embedded.DataDirectory;
import dev.lockstep.sync.embedded.EmbeddedKafka;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code lockstep sync}. */
@Command(
    name = "sync",
    description = "Copy databases to their targets, verify them, and follow their changes.")
public final class SyncCommand implements Callable<Integer> {
  /** A stop that takes longer is cut short, which is as safe as a kill. */
  private static final Duration STOP_PATIENCE = Duration.ofSeconds(20);

  private final Terminal terminal;

  @Mixin SyncArguments arguments = new SyncArguments();

  @Option(
      names = "--once",
      description = "End when every table is verified. Only then is the exit code 0.")
  boolean once;

  @Option(
      names = "--dir",
      paramLabel = "DIR",
      description = "Where Kafka keeps its data and its log. By default ./lockstep-data.")
  @Nullable Path directory;

  @Option(
      names = "--disk",
      paramLabel = "SIZE",
      converter = ByteSize.class,
      description = "The most that the stream may take there, such as 20GB. By default 2GB.")
  @Nullable Long disk;

  @Option(
      names = "--retention",
      paramLabel = "TIME",
      description = "Keep the stream this long, such as 7d. By default, until all have read it.")
  @Nullable Duration retention;

  @Option(
      names = "--connect",
      paramLabel = "URL",
      description = "Run the connectors on this Connect cluster, in place of the built-in Kafka.")
  @Nullable String connect;

  @Option(names = "--dry-run", description = "Check, and print the connectors' JSON.")
  boolean dryRun;

  @Option(names = "--json", description = "Print the progress as JSON, one object on each line.")
  boolean json;

  public SyncCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public Integer call() throws InterruptedException, IOException {
    try {
      return (connect == null ? builtIn() : onCluster(connect)).code();
    } catch (Failure failure) {
      terminal.explain("lockstep: " + SyncAdvice.added(failure.getMessage()));
      if (json) {
        terminal.json(
            Terminal.withExitCode(Map.of("error", failure.getMessage()), Exit.of(failure)));
      }
      return Exit.of(failure).code();
    }
  }

  private Exit onCluster(String url) throws InterruptedException {
    if (directory != null || disk != null || retention != null) {
      throw Failure.invalid(
          "--dir, --disk and --retention go with the built-in Kafka, not with --connect.");
    }
    Selection selection = Selection.ofConnect(url);
    ConnectApi api = ConnectApi.of(selection, terminal);
    Setup setup = new Setup(arguments.resolve(terminal), Map.of(), Secrets.ON_CLUSTER);
    new Preflight(terminal, setup.candidates()).require(!setup.hasRun(api.configs()), !dryRun);
    if (dryRun) {
      return print(setup.plan(selection, terminal));
    }

    SyncRun run = new SyncRun(setup, selection, terminal, json, once);
    try (HeldShutdown unused = new HeldShutdown(STOP_PATIENCE)) {
      return run.untilInterrupted(null, "The connectors go on running on the cluster.");
    }
  }

  private Exit builtIn() throws InterruptedException, IOException {
    DiskBudget budget =
        new DiskBudget(
            Objects.requireNonNullElse(disk, DiskBudget.DEFAULT_BYTES),
            Objects.requireNonNullElse(retention, Duration.ZERO));
    SyncOptions options = arguments.resolve(terminal);
    budget.requireSoleRetention(options.settings().keySet());
    Setup setup = new Setup(options, EmbeddedKafka.connectorSettings(), Secrets.BUILT_IN);
    if (dryRun) {
      new Preflight(terminal, setup.candidates()).require(true, false);
      terminal.note("This is the plan for a new directory, since Kafka was not started.");
      return print(setup.preview());
    }

    try (DataDirectory data =
        DataDirectory.lock(Objects.requireNonNullElse(directory, DataDirectory.DEFAULT))) {
      new Preflight(terminal, setup.candidates()).require(!data.hasRun(), true);
      if (!data.hasRun()) {
        // What the plan will refuse is refused before Kafka has taken its seconds to start.
        setup.preview();
      }
      return withKafka(setup, data, budget);
    }
  }

  /** Until now Ctrl-C has ended the process at once, since there was nothing to stop. */
  private Exit withKafka(Setup setup, DataDirectory data, DiskBudget budget)
      throws InterruptedException, IOException {
    Selection selection = Selection.ofDirectory(data.path());
    SyncRun run = new SyncRun(setup, selection, terminal, json, once);
    terminal.note("The servers are checked. Starting Kafka, whose log is " + data.log());
    try (HeldShutdown unused = new HeldShutdown(STOP_PATIENCE);
        EmbeddedKafka kafka =
            EmbeddedKafka.start(
                data, budget.brokerSettings(), budget.workerSettings(), Setup::manages)) {
      ConnectApi api = ConnectApi.of(selection, terminal);
      return run.untilInterrupted(
          notices -> DiskKeeper.start(budget, data.kafka(), kafka.clientConfig(), api, notices),
          "Stopping. The same command goes on from here.");
    }
  }

  private Exit print(SyncPlan plan) {
    plan.notes().forEach(terminal::explain);
    terminal.out().println(plan.json());
    return Exit.OK;
  }
}
