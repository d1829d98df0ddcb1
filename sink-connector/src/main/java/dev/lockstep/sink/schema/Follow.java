package dev.lockstep.sink.schema;

import dev.lockstep.common.schema.ColumnClause;
import dev.lockstep.common.schema.CreateTableParser;
import dev.lockstep.common.shape.Condition;
import dev.lockstep.common.shape.Selection;
import dev.lockstep.common.table.ColumnFilter;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.destination.SavedRows;
import dev.lockstep.sink.tables.CopyCause;
import dev.lockstep.sink.tables.TargetTable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Has a table that now has the wanted definition take the stream's changes. The next table's steps
 * may commit all of this, so it leaves a state that a restart can go on from.
 *
 * @param encrypts whether the table is still to be encrypted, as the source's is
 * @param reconciles whether the rows that the table holds are compared, in place of a copy
 * @param withholdsAnew whether its saved rows may hold values that are now withheld
 */
record Follow(
    TableId source,
    WantedDefinition wanted,
    Origin.SchemaRecord origin,
    boolean encrypts,
    boolean reconciles,
    boolean withholdsAnew)
    implements Step {
  private static final Logger LOG = LoggerFactory.getLogger(Follow.class);

  @Override
  public void run(StepRunner runner) {
    TargetTable table = runner.table(source);
    boolean copying = table.takesChanges() && !table.progress().copied();
    if (encrypts) {
      runner.schema.encrypt(wanted.definition());
    }
    OwnerParts.restoreIndexes(runner.schema, table, wanted.definition());
    warnOfNewRisks(table);
    table.map(wanted.mapping());
    runner.context.shapedDdl().aligned(source);
    if (table.takesChanges()) {
      runner.tables.define(table, wanted.definition(), true);
    } else {
      runner.tables.follow(table, wanted.definition(), origin.here());
    }
    if (reconciles && copying) {
      table
          .editProgress()
          .copyAgain("Its shape has changed during its copy.", CopyCause.MISSED_CHANGE);
    } else if (reconciles) {
      LOG.info("Reconciling the rows of {} with the source's", table.target());
      runner.tables.reconcile(table);
      runner.reconciling.add(table);
    }
    if (origin.schemas().earlyAt() != null) {
      // The backlog may hold changes from before the table had this definition.
      OwnerParts.note(runner.schema, table);
      runner.tables.define(table, wanted.definition(), false);
    }
    if (withholdsAnew) {
      withholdFromSavedRows(runner, table);
    }
  }

  private void withholdFromSavedRows(StepRunner runner, TargetTable table) {
    Selection onSink = runner.state.selected();
    ColumnFilter onSource = origin.schemas().scope().excludedColumns();
    if (!onSink.isWhole() || !onSource.isEmpty()) {
      SavedRows saved = runner.context.destination().savedRows();
      saved.withhold(
          table,
          name -> onSink.columns().excludes(source, name) || onSource.excludes(source, name));
    }
  }

  private void warnOfNewRisks(TargetTable table) {
    String caveat = wanted.mapping().caveat();
    if (caveat != null && !caveat.equals(table.mapping().caveat())) {
      LOG.warn("{}: {}", table.target(), caveat);
    }
    Condition filter = wanted.mapping().shape().filter();
    if (filter == null || filter.equals(table.shape().filter())) {
      return;
    }
    for (ColumnClause column : CreateTableParser.parse(wanted.described().definition()).columns()) {
      if (filter.tests(column.name(), Condition.Operator.NOT_IN)
          && String.valueOf(column.collation()).endsWith("_ci")
          && !column.type().at(0, "ENUM")) {
        LOG.warn(
            "The row.filter of {} compares {} by its bytes, though MySQL ignores letter case in it."
                + " So <> 'EU' lets 'eu' through. Name the values to keep, with = or IN.",
            source,
            Names.quote(column.name()));
      }
    }
  }
}
