package dev.lockstep.cli.diff;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Words;
import dev.lockstep.admin.connect.Cluster;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.state.NoTables;
import dev.lockstep.admin.state.SinkSnapshot;
import dev.lockstep.admin.state.StateReader;
import dev.lockstep.admin.state.TableNames;
import dev.lockstep.admin.state.TableState;
import dev.lockstep.cli.await.WaitOptions;
import dev.lockstep.cli.io.CommonOptions;
import dev.lockstep.cli.io.Exit;
import dev.lockstep.cli.io.Terminal;
import dev.lockstep.cli.io.Text;
import dev.lockstep.common.Refusal;
import dev.lockstep.common.table.TableDefinition;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code lockstep diff}. */
@Command(
    name = "diff",
    description = "Name the rows that differ from the source's. It changes nothing.")
public final class DiffCommand implements Callable<Integer> {
  record Difference(TableDiff.Kind kind, String key) {}

  /** The component names are part of the {@code --json} output. */
  record Outcome(
      String sink,
      String database,
      String table,
      long missing,
      long extra,
      long changed,
      long unsettled,
      List<String> withheld,
      List<Difference> rows,
      @Nullable String error) {
    Exit exit() {
      if (missing + extra + changed > 0) {
        return Exit.DIVERGED;
      }
      return error != null || unsettled > 0 ? Exit.ERROR : Exit.OK;
    }

    String summary() {
      String untold = Words.count(unsettled, "row") + " changed too often to tell";
      if (error != null) {
        return "not compared: " + error;
      } else if (exit() == Exit.DIVERGED) {
        return "differs: %d missing, %d extra, %d changed%s"
            .formatted(missing, extra, changed, unsettled == 0 ? "" : "; " + untold);
      }
      return unsettled == 0
          ? "equal"
          : "not fully compared: %s, and no other row differs. Run it again at a quieter time."
              .formatted(untold);
    }
  }

  private final Terminal terminal;

  @Parameters(paramLabel = "TABLE", description = "db.table, or a table's name. By default, all.")
  List<String> tables = new ArrayList<>();

  @Option(
      names = "--limit",
      paramLabel = "N",
      description = "Name at most N rows of each table, and count the rest. By default 1000.")
  int limit = 1000;

  @Mixin WaitOptions waitOptions = new WaitOptions();
  @Mixin CommonOptions options = new CommonOptions();

  public DiffCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public Integer call() throws InterruptedException, SQLException {
    Cluster cluster = options.cluster(terminal);
    TableNames names = new TableNames(tables);
    Map<Connector, SinkSnapshot> snapshots = new LinkedHashMap<>();
    for (Connector sink : cluster.sinks()) {
      try (StateReader reader = new StateReader(sink)) {
        SinkSnapshot snapshot = reader.read();
        if (snapshot.owned().isEmpty()) {
          throw NoTables.explain(sink, snapshot);
        }
        snapshots.put(sink, snapshot);
      }
    }
    names.requireEachAmong(
        snapshots.values().stream().flatMap(snapshot -> snapshot.owned().stream()).toList());
    List<Outcome> outcomes = new ArrayList<>();
    for (Map.Entry<Connector, SinkSnapshot> each : snapshots.entrySet()) {
      Connector sink = each.getKey();
      ComparedShape shape =
          new ComparedShape(cluster.requireSource(sink).shape().columns(), sink.shape());
      try (StateReader reader = new StateReader(sink);
          Connection source = connect(cluster.requireSource(sink));
          Connection target = connect(sink)) {
        TableDiff.CatchUp catchUp =
            flows(cluster, sink, each.getValue())
                ? () -> waitOptions.catchUp(terminal, cluster, reader)
                : () -> {};
        for (TableState table : each.getValue().owned().stream().filter(names::select).toList()) {
          Outcome outcome = compare(sink, shape, table, source, target, catchUp);
          outcomes.add(outcome);
          print(outcome);
        }
      }
    }
    int exit = outcomes.stream().mapToInt(outcome -> outcome.exit().code()).max().orElse(0);
    if (options.json()) {
      terminal.json(Map.of("tables", outcomes, "exit_code", exit));
    }
    return exit;
  }

  private static Connection connect(Connector connector) {
    try {
      return connector.endpoint().connect(Duration.ZERO);
    } catch (SQLException e) {
      throw connector.unreadable(e);
    }
  }

  private boolean flows(Cluster cluster, Connector sink, SinkSnapshot snapshot)
      throws InterruptedException {
    boolean flows =
        !snapshot.released()
            && snapshot.arrival() == null
            && Stream.of(cluster.requireSource(sink), sink)
                .map(cluster.health())
                .noneMatch(health -> health.halted() || health.failure() != null);
    if (!flows) {
      terminal
          .err()
          .println(
              Text.line(
                  "The "
                      + sink
                      + " does not follow its source now, so changes that it has yet to apply show"
                      + " as differences."));
    }
    return flows;
  }

  private Outcome compare(
      Connector sink,
      ComparedShape shape,
      TableState table,
      Connection source,
      Connection target,
      TableDiff.CatchUp catchUp)
      throws InterruptedException, SQLException {
    Map<TableDiff.Kind, Long> counts = new EnumMap<>(TableDiff.Kind.class);
    List<Difference> rows = new ArrayList<>();
    long unsettled = 0;
    List<String> withheld = List.of();
    String error = null;
    terminal.progress(sink.name() + ": comparing " + table.target().dotted());
    try {
      TableDefinition original = Side.definition(source, table.source());
      TableDefinition copy = Side.definition(target, table.target());
      withheld = shape.inDoubt(table.source(), original.columnNames(), copy.columnNames());
      Side wanted =
          Side.of(
              source,
              original,
              shape.of(table.source(), original.columnNames(), copy.columnNames()));
      unsettled =
          new TableDiff(
                  wanted,
                  Side.ofTarget(target, copy, wanted),
                  catchUp,
                  (kind, key, number) -> {
                    counts.merge(kind, number, Long::sum);
                    if (key != null && rows.size() < limit) {
                      rows.add(new Difference(kind, key));
                    }
                  })
              .run();
    } catch (Failure ofTheCommand) {
      throw ofTheCommand;
    } catch (Refusal ofTheTable) {
      error = ofTheTable.getMessage();
    }
    return new Outcome(
        sink.name(),
        table.target().database(),
        table.target().name(),
        counts.getOrDefault(TableDiff.Kind.MISSING, 0L),
        counts.getOrDefault(TableDiff.Kind.EXTRA, 0L),
        counts.getOrDefault(TableDiff.Kind.CHANGED, 0L),
        unsettled,
        withheld,
        rows,
        error);
  }

  private void print(Outcome outcome) {
    terminal.endProgress();
    if (options.json()) {
      return;
    }
    String table = "%s: %s.%s ".formatted(outcome.sink(), outcome.database(), outcome.table());
    outcome
        .rows()
        .forEach(row -> terminal.out().println(Text.line(table + row.kind() + " " + row.key())));
    terminal.out().println(Text.line(table + outcome.summary()));
    if (!outcome.withheld().isEmpty()) {
      String columns = String.join(", ", outcome.withheld());
      terminal
          .out()
          .println(Text.line(table + "was compared without what the target lacks: " + columns));
    }
  }
}
