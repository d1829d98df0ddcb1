package dev.lockstep.cli.await;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Failure.Kind;
import dev.lockstep.admin.Words;
import dev.lockstep.admin.connect.Cluster;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.connect.Health;
import dev.lockstep.admin.state.EtaEstimator;
import dev.lockstep.admin.state.LagReference;
import dev.lockstep.admin.state.NoTables;
import dev.lockstep.admin.state.SinkSnapshot;
import dev.lockstep.admin.state.SourceMark;
import dev.lockstep.admin.state.StateReader;
import dev.lockstep.admin.state.TableState;
import dev.lockstep.cli.io.CommonOptions;
import dev.lockstep.cli.io.Exit;
import dev.lockstep.cli.io.Terminal;
import dev.lockstep.cli.io.Text;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code lockstep wait}. */
@Command(
    name = "wait",
    description =
        "Wait until all tables are copied, and all that the source has by now is applied.")
public final class WaitCommand implements Callable<Integer> {
  record Reached(String sink, String position, int tables, LagReference lagReference) {}

  private record Goal(
      StateReader reader, SourceMark mark, LagReference reference, EtaEstimator eta) {}

  private final Terminal terminal;

  @Option(names = "--verified", description = "Also wait until every table is verified.")
  boolean verified;

  @Mixin WaitOptions waitOptions = new WaitOptions();
  @Mixin CommonOptions options = new CommonOptions();

  public WaitCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public Integer call() throws InterruptedException {
    Cluster cluster = options.cluster(terminal);
    Map<Connector, SourceMark> marks = new HashMap<>();
    Map<Connector, LagReference> references = new HashMap<>();
    List<Goal> goals = new ArrayList<>();
    for (Connector sink : cluster.sinks()) {
      Connector source = cluster.requireSource(sink);
      goals.add(
          new Goal(
              new StateReader(sink),
              marks.computeIfAbsent(source, SourceMark::of),
              references.computeIfAbsent(source, LagReference::of),
              new EtaEstimator()));
    }
    try {
      return report(reach(cluster, goals)).code();
    } finally {
      goals.forEach(goal -> goal.reader().close());
    }
  }

  private List<Reached> reach(Cluster cluster, List<Goal> goals) throws InterruptedException {
    while (true) {
      Function<Connector, Health> health = cluster.health();
      List<Reached> reached = new ArrayList<>();
      List<String> awaited = new ArrayList<>();
      for (Goal goal : goals) {
        Connector sink = goal.reader().sink();
        String halted = "";
        for (Connector end : WaitOptions.sourceAndSink(cluster, sink)) {
          Health state = health.apply(end);
          WaitOptions.requireNotFailed(end, state);
          halted = state.halted() ? "; %s is %s".formatted(end, state.state()) : halted;
        }
        SinkSnapshot snapshot = goal.reader().read();
        requireNoneDiverged(sink, snapshot);
        String remaining = remainingWork(goal, snapshot);
        if (remaining == null && snapshot.replicated().isEmpty()) {
          // Checked only once the sink has caught up: its backlog could hold a CREATE TABLE.
          throw NoTables.explain(sink, snapshot);
        } else if (remaining == null) {
          String position = String.valueOf(snapshot.position());
          reached.add(
              new Reached(sink.name(), position, snapshot.replicated().size(), goal.reference()));
        } else {
          WaitOptions.requireNotAtStopPoint(sink, snapshot);
          String lag = snapshot.lag().map(time -> ", lag " + Words.brief(time)).orElse("");
          awaited.add(sink.name() + ": " + remaining + lag + halted + goal.reader().waitingNote());
        }
      }
      if (awaited.isEmpty()) {
        return reached;
      }
      waitOptions.pause(terminal, String.join(" | ", awaited));
    }
  }

  private static void requireNoneDiverged(Connector sink, SinkSnapshot snapshot) {
    for (TableState table : snapshot.tables()) {
      if (table.setAside()) {
        throw new Failure(
            Kind.DIVERGED,
            "Table %s of %s is not being replicated. %s",
            table.target(),
            sink,
            table.reason());
      } else if (table.diverged()) {
        throw new Failure(
            Kind.DIVERGED,
            "Table %s of %s has diverged: %s Wait again after its repair, or use lockstep recopy.",
            table.target(),
            sink,
            table.reason());
      }
    }
  }

  /** What the sink has yet to do; null for nothing. */
  private @Nullable String remainingWork(Goal goal, SinkSnapshot now) {
    int tables = now.replicated().size();
    long copying = now.count(TableState::copying);
    long verifiedTables = now.count(TableState::verified);
    if (!now.listed()) {
      return "waiting for the source's list of tables";
    } else if (copying > 0) {
      Duration left = goal.eta().left(now.readAt(), now.rowsCopied(), now.rowsLeft()).orElse(null);
      return "copying %s, %d/%d tables, %s"
          .formatted(
              EtaEstimator.bar(now.rowsCopied(), now.rowsLeft(), left),
              tables - copying,
              tables,
              Words.count(now.rowsCopied(), "row") + " copied");
    } else if (!goal.mark().isReachedBy(now)) {
      return "catching up";
    } else if (!verified || verifiedTables == tables) {
      return null;
    } else if (!now.checksums()) {
      throw new Failure(
          Kind.INVALID,
          "The source of %s has checksum.interval.ms=0, so nothing verifies its tables. Run"
              + " lockstep verify.",
          goal.reader().sink());
    }
    return "verifying, %d/%d tables".formatted(verifiedTables, tables);
  }

  private Exit report(List<Reached> sinks) {
    terminal.endProgress();
    String error =
        sinks.stream()
            .filter(each -> each.lagReference().stopped())
            .map(
                each ->
                    "The source of sink '%1$s' reads %2$s, a replica whose replication is stopped, so the target may lack the primary's commits. Run START REPLICA on %2$s, or RESET REPLICA ALL if it is the primary now."
                        .formatted(each.sink(), each.lagReference().address()))
            .collect(Collectors.joining(" "));
    Exit exit = error.isEmpty() ? Exit.OK : Exit.LAGGING;
    if (!options.json()) {
      print(sinks);
    } else if (error.isEmpty()) {
      terminal.json(Map.of("sinks", sinks, "exit_code", exit.code()));
    } else {
      terminal.json(Map.of("sinks", sinks, "error", error, "exit_code", exit.code()));
    }
    if (!error.isEmpty()) {
      terminal.err().println("lockstep: " + Text.line(error));
    }
    return exit;
  }

  private void print(List<Reached> sinks) {
    for (Reached each : sinks) {
      String tables = Words.count(each.tables(), "table") + (verified ? " verified" : " copied");
      LagReference reference = each.lagReference();
      String line =
          "%s: caught up%s, %s, at %s%s"
              .formatted(
                  each.sink(),
                  reference.stopped() ? " with a stopped replica" : "",
                  tables,
                  each.position(),
                  reference.caveat().map(caveat -> "; " + caveat).orElse(""));
      terminal.out().println(Text.line(line));
    }
  }
}
