package dev.lockstep.admin.diff;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Poller;
import dev.lockstep.admin.await.SinkWait;
import dev.lockstep.admin.connect.Cluster;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.diff.TableDifferences.Difference;
import dev.lockstep.admin.diff.TableDifferences.How;
import dev.lockstep.admin.state.NoTables;
import dev.lockstep.admin.state.SinkSnapshot;
import dev.lockstep.admin.state.StateReader;
import dev.lockstep.admin.state.TableNames;
import dev.lockstep.common.Refusal;
import dev.lockstep.common.state.TableStatus;
import dev.lockstep.common.table.TableDefinition;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * Finds the rows in which targets differ from their sources. It changes nothing.
 *
 * @param limit how many rows of each table to name
 */
public record Diff(Cluster cluster, Poller poller, int limit) {
  /**
   * Compares the named tables, or all of them if there is no name.
   *
   * @param compared hears of each table as soon as it is compared
   */
  public List<TableDifferences> run(List<String> tables, Consumer<TableDifferences> compared)
      throws InterruptedException, SQLException {
    TableNames names = new TableNames(tables);
    List<SinkSnapshot> snapshots = new ArrayList<>();
    for (Connector sink : cluster.sinks()) {
      SinkSnapshot snapshot = StateReader.readOnce(sink);
      if (snapshot.owned().isEmpty()) {
        throw NoTables.explain(snapshot);
      }
      snapshots.add(snapshot);
    }
    names.requireEachAmong(snapshots.stream().flatMap(each -> each.owned().stream()).toList());
    List<TableDifferences> outcomes = new ArrayList<>();
    for (SinkSnapshot snapshot : snapshots) {
      Connector sink = snapshot.sink();
      ComparedShape shape =
          new ComparedShape(cluster.requireSource(sink).shape().columns(), sink.shape());
      try (StateReader reader = new StateReader(sink);
          Server source = Server.of(cluster.requireSource(sink));
          Server target = Server.of(sink)) {
        TableDiff.CatchUp catchUp =
            flows(sink, snapshot)
                ? () -> new SinkWait(cluster, poller).untilCaughtUp(reader)
                : () -> {};
        for (TableStatus table : snapshot.owned().stream().filter(names::select).toList()) {
          TableDifferences outcome = compare(sink, shape, table, source, target, catchUp);
          outcomes.add(outcome);
          compared.accept(outcome);
        }
      }
    }
    return outcomes;
  }

  /** Whether it is worth waiting for the sink to catch up. Warns if it is not. */
  private boolean flows(Connector sink, SinkSnapshot snapshot) throws InterruptedException {

    boolean flows =
        !snapshot.released()
            && snapshot.arrival() == null
            && cluster.obstacles(sink, cluster.health()).isEmpty();
    if (!flows) {
      poller
          .progress()
          .note(
              "The "
                  + sink
                  + " does not follow its source now, so changes that it has yet to apply show as"
                  + " differences.");
    }
    return flows;
  }

  private TableDifferences compare(
      Connector sink,
      ComparedShape shape,
      TableStatus table,
      Server source,
      Server target,
      TableDiff.CatchUp catchUp)
      throws InterruptedException, SQLException {
    Map<How, Long> counts = new EnumMap<>(How.class);
    List<Difference> rows = new ArrayList<>();
    long unsettled = 0;
    List<String> withheld = List.of();
    String error = null;
    poller.progress().working(sink.name() + ": comparing " + table.target().dotted());
    try {
      TableDefinition original = source.definition(table.source());
      TableDefinition copy = target.definition(table.target());
      withheld = shape.inDoubt(table.source(), original.columnNames(), copy.columnNames());
      Side wanted =
          Side.of(
              source.connection(),
              original,
              shape.of(table.source(), original.columnNames(), copy.columnNames()));
      unsettled =
          new TableDiff(
                  wanted,
                  Side.ofTarget(target.connection(), copy, wanted),
                  catchUp,
                  (kind, key, number) -> {
                    counts.merge(kind, number, Long::sum);
                    if (key != null && rows.size() < limit) {
                      rows.add(new Difference(kind, key));
                    }
                  })
              .run();
    } catch (Failure ofTheOperation) {
      throw ofTheOperation;
    } catch (Refusal ofTheTable) {
      error = ofTheTable.getMessage();
    }
    return new TableDifferences(
        sink.name(),
        table.target().database(),
        table.target().name(),
        counts.getOrDefault(How.MISSING, 0L),
        counts.getOrDefault(How.EXTRA, 0L),
        counts.getOrDefault(How.CHANGED, 0L),
        unsettled,
        withheld,
        rows,
        error);
  }
}
