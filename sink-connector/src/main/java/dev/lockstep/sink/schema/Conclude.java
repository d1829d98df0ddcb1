package dev.lockstep.sink.schema;

import dev.lockstep.common.state.Force;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.RenameRules;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.config.TableSelection;
import dev.lockstep.sink.diff.Definitions;
import dev.lockstep.sink.tables.TargetTable;
import dev.lockstep.sink.tables.TargetTables;
import java.util.List;
import java.util.Set;

/**
 * The last step for a schema record, which does what depends on all of its tables together.
 *
 * @param unwritten the parents that the sink leaves out, and follows only for their cascades
 * @param listed the record's source tables that the sink takes
 * @param dropped whether a table was dropped in order to be created again
 */
record Conclude(
    Message.Schemas schemas, List<TableDefinition> unwritten, Set<TableId> listed, boolean dropped)
    implements Step {

  @Override
  public void run(StepRunner runner) {
    TargetTables tables = runner.tables;
    TableSelection selection = runner.context.selection();
    followUnwritten(tables, selection.rename());
    tables.setAsideDescendants();
    // In a cycle of foreign keys, a parent is followed after its child, and asks for a new copy of
    // it. A child that was to be reconciled is still only reconciled.
    runner.reconciling.stream().filter(TargetTable::takesChanges).forEach(tables::reconcile);
    if (schemas.complete()) {
      for (TargetTable table : List.copyOf(tables.all())) {
        if (!listed.contains(table.source()) && !schemas.pending().contains(table.source())) {
          tables.release(table);
        }
      }
      runner.state.catalogApplied(schemas.scope(), schemas.checksums());
      runner.state.shapeApplied(selection.shape());
      selection.warnOfUnusedRenames(schemas.scope());
      selection.warnOfUnusedRenames(listed);
    }
    if (runner.context.config().force()
        && (dropped || (schemas.complete() && runner.state.force() == Force.ACTING))) {
      runner.state.spendForce();
    }
  }

  private void followUnwritten(TargetTables tables, RenameRules rename) {
    if (schemas.complete()) {
      tables.all().stream().filter(TargetTable::unwritten).toList().forEach(tables::remove);
    }
    for (TableDefinition parent : unwritten) {
      tables.followUnwritten(parent.id(), Definitions.renamed(parent, rename));
    }
    for (Message.Schemas.SetAside aside : schemas.setAside()) {
      TargetTable parent = tables.unwritten(aside.table());
      if (parent != null) {
        tables
            .descendantsTakingChanges(parent)
            .forEach(child -> tables.setAside(child, aside.reason()));
        tables.remove(parent);
      }
    }
  }
}
