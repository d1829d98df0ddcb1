package dev.lockstep.cli.status;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.connect.Cluster;
import dev.lockstep.cli.io.CommonOptions;
import dev.lockstep.cli.io.Exit;
import dev.lockstep.cli.io.Terminal;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code lockstep status}. */
@Command(name = "status", description = "Show the connectors, their lag, and each table's state.")
public final class StatusCommand implements Callable<Integer> {
  private static final Duration TICK = Duration.ofSeconds(2);

  private final Terminal terminal;

  @Option(names = "--watch", description = "Show it again every two seconds, until Ctrl-C.")
  boolean watch;

  @Option(
      names = "--max-lag",
      paramLabel = "TIME",
      description = "Exit with 7 if a sink's lag is above this, such as 30s, or is unknown.")
  @Nullable Duration maxLag;

  @Mixin CommonOptions options = new CommonOptions();

  public StatusCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public Integer call() throws InterruptedException {
    Cluster cluster = Cluster.findWithPublishers(options.selection(), terminal);
    if (maxLag != null) {
      cluster.requireSink();
    }
    try (StatusCollector collector =
        new StatusCollector(cluster, maxLag == null ? null : new LagLimit(maxLag))) {
      return watch ? keepShowing(collector) : showOnce(collector);
    }
  }

  private int showOnce(StatusCollector collector) throws InterruptedException {
    Report report = collector.take();
    if (report.copying() && report.exitCode() == Exit.OK.code()) {
      // The time left is estimated from two samples.
      Thread.sleep(TICK.toMillis());
      report = collector.take();
    }
    show(report, ReportText.of(report), terminal.out()::println);
    return report.exitCode();
  }

  private int keepShowing(StatusCollector collector) throws InterruptedException {
    while (!terminal.closed()) {
      try {
        Report report = collector.take();
        show(report, ReportText.of(report), terminal::screen);
      } catch (Failure workerAway) {
        String message = workerAway.getMessage();
        show(
            Map.of("error", message, "exit_code", Exit.of(workerAway.kind()).code()),
            message,
            terminal::screen);
      }
      Thread.sleep(TICK.toMillis());
    }
    return Exit.OK.code();
  }

  private void show(Object json, String text, Consumer<String> printer) {
    if (options.json()) {
      terminal.json(json);
    } else {
      printer.accept(text);
    }
  }
}
