package dev.lockstep.cli;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Failure.Kind;
import dev.lockstep.admin.connect.Cluster;
import dev.lockstep.admin.status.Report;
import dev.lockstep.admin.status.StatusMonitor;
import dev.lockstep.cli.io.Exit;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code lockstep status}. */
@Command(name = "status", description = "Show the connectors, their lag, and each table's state.")
final class StatusCommand extends Subcommand {
  private static final Duration TICK = Duration.ofSeconds(2);
  private static final List<Kind> WORST_FIRST =
      List.of(Kind.NOT_RUNNING, Kind.DIVERGED, Kind.INVALID, Kind.ERROR, Kind.LAGGING);

  @Option(names = "--watch", description = "Show it again every two seconds, until Ctrl-C.")
  boolean watch;

  @Option(
      names = "--max-lag",
      paramLabel = "TIME",
      description = "Exit with 7 if a sink's lag is above this, such as 30s, or is unknown.")
  @Nullable Duration maxLag;

  @Override
  Exit run() throws InterruptedException {
    Cluster cluster = Cluster.findWithPublishers(options.selection(), terminal);
    try (StatusMonitor monitor = new StatusMonitor(cluster, maxLag)) {
      return watch ? keepShowing(monitor) : showOnce(monitor);
    }
  }

  private Exit showOnce(StatusMonitor monitor) throws InterruptedException {
    Report report = monitor.take();
    if (report.copying() && exit(report) == Exit.OK) {
      // The time left is estimated from two samples.
      Thread.sleep(TICK.toMillis());
      report = monitor.take();
    }
    ReportText.lines(report).forEach(this::print);
    return json(report, exit(report));
  }

  private Exit keepShowing(StatusMonitor monitor) throws InterruptedException {
    while (!terminal.closed()) {
      try {
        Report report = monitor.take();
        screen(ReportText.lines(report));
        json(report, exit(report));
      } catch (Failure workerAway) {
        screen(List.of(workerAway.getMessage()));
        json(Map.of("error", workerAway.getMessage()), Exit.of(workerAway));
      }
      Thread.sleep(TICK.toMillis());
    }
    return Exit.OK;
  }

  private void screen(List<String> lines) {
    if (!options.json()) {
      terminal.screen(lines);
    }
  }

  private static Exit exit(Report report) {
    return WORST_FIRST.stream()
        .filter(
            kind -> report.connectors().stream().anyMatch(each -> each.troubles().contains(kind)))
        .findFirst()
        .map(Exit::of)
        .orElse(Exit.OK);
  }
}
