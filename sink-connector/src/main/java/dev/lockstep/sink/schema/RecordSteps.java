package dev.lockstep.sink.schema;

import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.tables.TargetTable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * What the tables of one schema record call for. All tables pass each stage before any enters the
 * next, so no table is dropped until every rebuild has been tried and its rows are saved.
 */
final class RecordSteps {
  /**
   * The steps that take the tables' names. They are committed before any DDL, so that after a crash
   * the sink still owns the tables, and does not take a dropped or empty one for copied.
   */
  final List<Step> claims = new ArrayList<>();

  final List<Step> databases = new ArrayList<>();
  final List<Step> preparations = new ArrayList<>();
  final List<Step> drops = new ArrayList<>();

  /** The steps that note which tables are about to be created. */
  final List<Step> intents = new ArrayList<>();

  /** The steps that create, alter and follow the tables, parents first. */
  final List<Step> builds = new ArrayList<>();

  /** Why the record is refused. If there is any problem, none of the steps is run. */
  final List<String> problems = new ArrayList<>();

  /** The sink's tables among the problems, each with the definition that it ought to have. */
  final Map<TargetTable, TableDefinition> expected = new HashMap<>();

  /** The tables among the problems that have rows and are not the sink's. */
  final List<WantedDefinition> inTheWay = new ArrayList<>();

  /** The target tables that are to be encrypted, and so need a keyring. */
  final List<TableId> encrypted = new ArrayList<>();

  final List<TargetTable> uninspected = new ArrayList<>();

  /** Whether {@code force} would drop a table by a record from before force was set. */
  boolean awaitsCurrentRecord;

  void setAside(TableId source, String reason) {
    claims.add(new Step.SetAside(source, reason));
  }

  List<Step> inOrder() {
    List<Step> all = new ArrayList<>(claims);
    all.add(new Step.Commit());
    all.addAll(databases);
    addCommitted(all, preparations);
    all.addAll(drops);
    addCommitted(all, intents);
    all.add(
        new CreateAhead(
            builds.stream()
                .filter(Step.Create.class::isInstance)
                .map(Step.Create.class::cast)
                .toList()));
    all.addAll(builds);
    return all;
  }

  private static void addCommitted(List<Step> all, List<Step> stage) {
    if (!stage.isEmpty()) {
      all.addAll(stage);
      all.add(new Step.Commit());
    }
  }
}
