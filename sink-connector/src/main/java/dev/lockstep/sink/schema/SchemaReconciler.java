package dev.lockstep.sink.schema;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.position.Position;
import dev.lockstep.common.shape.Selection;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.stream.Selections;
import dev.lockstep.common.table.ColumnFilter;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableFilter;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.config.SinkConfig;
import dev.lockstep.sink.config.TableSelection;
import dev.lockstep.sink.destination.Destination;
import dev.lockstep.sink.destination.SavedRows;
import dev.lockstep.sink.destination.StateStore;
import dev.lockstep.sink.destination.TargetSchema;
import dev.lockstep.sink.diff.Definitions;
import dev.lockstep.sink.schema.TablePlan.Action;
import dev.lockstep.sink.state.Committer;
import dev.lockstep.sink.state.Force;
import dev.lockstep.sink.state.SinkState;
import dev.lockstep.sink.tables.CopyCause;
import dev.lockstep.sink.tables.TargetTable;
import dev.lockstep.sink.tables.TargetTables;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Makes sure that each target table is defined as its source, before any row is written to it. */
public final class SchemaReconciler {
  private static final Logger LOG = LoggerFactory.getLogger(SchemaReconciler.class);

  /**
   * How long the schema record that opens a stream at {@code start.position} can be used. An older
   * one more likely belongs to a long-running stream than to the backup that is being adopted.
   */
  private static final Duration EARLY_RECORD_LASTS = Duration.ofHours(1);

  private static final long INSPECTION_MILLIS = 10;

  /** The tables that a large schema record has left to be compared with the target bit by bit. */
  private final Set<TargetTable> uninspected = new LinkedHashSet<>();

  private final InstantSource clock;
  private final boolean adopts;
  private final TargetSchema schema;
  private final StateStore store;
  private final SinkState state;
  private final Committer committer;
  private final TargetTables tables;
  private final TableSelection selection;
  private final boolean force;
  private final boolean deferIndexes;
  private final DefinitionCheck check;
  private final SchemaPlanner planner;
  private final PlanRunner runner;
  private final OtherWriters otherWriters;
  private final SavedRows saved;

  private long usableFrom;

  /** {@code currentFrom} is the offset from which records were written after this attempt began. */
  public SchemaReconciler(
      Destination destination,
      SinkState state,
      Committer committer,
      SinkConfig config,
      long currentFrom,
      InstantSource clock) {
    this.clock = clock;
    this.adopts = config.adopts();
    this.schema = destination.schema();
    this.store = destination.store();
    this.saved = destination.savedRows();
    this.state = state;
    this.committer = committer;
    this.tables = state.tables();
    this.selection = config.selection().on(schema.nameCase());
    this.force = config.force();
    this.deferIndexes = config.deferIndexes();
    new TableShapes(state).load(selection);
    this.check = new DefinitionCheck(schema, state, force);
    this.otherWriters = new OtherWriters(schema, tables, committer, check);
    this.planner = new SchemaPlanner(destination, state, committer, config, check, currentFrom);
    this.runner = new PlanRunner(destination, tables, committer, config.ddlApproval());
  }

  /** Has the sink take no table by a schema record before this offset. */
  public void useRecordsFrom(long offset) {
    usableFrom = offset;
  }

  /** Refuses tables that someone has changed since the sink last saw them. */
  public void checkUnchanged(Collection<TargetTable> toCheck) {
    check.checkUnchanged(toCheck);
  }

  /** A table must not become verified before its definition was compared. */
  public void inspectIfDue(TargetTable table) {
    if (uninspected.remove(table) && table.equals(tables.at(table.target()))) {
      checkUnchanged(List.of(table));
    }
  }

  /** A copy must leave the values in the owner's columns alone. */
  public void noteOwnColumns(TargetTable table) {
    TableDefinition actual = schema.definition(table.target());
    if (actual != null) {
      OwnColumns.note(table, actual);
    }
  }

  /** Goes on with the comparisons that are due, for a moment. */
  public void inspectSome() {
    long until = clock.millis() + INSPECTION_MILLIS;
    while (!uninspected.isEmpty() && clock.millis() < until) {
      inspectIfDue(uninspected.iterator().next());
    }
  }

  /** Releases the tables that this sink's config no longer takes, or takes under another name. */
  public void releaseUnselected() {
    for (TargetTable table : List.copyOf(tables.all())) {
      if (!selection.filter().matches(table.source())
          || !selection.rename().apply(table.source()).equals(table.target())) {
        tables.releaseOutOfScope(table);
      }
    }
    state.select(selection.signature());
  }

  /** Releases the tables that a run of the source does not capture. */
  public void releaseUncaptured(TableFilter scope) {
    if (!scope.equals(state.scope())) {
      TableFilter before = state.scope();
      if (before == null
          ? !scope.excludedColumns().isEmpty()
          : !before.excludedColumns().equals(scope.excludedColumns())) {
        // Columns may come and go without DDL, and that is no fault.
        tables.all().stream()
            .filter(TargetTable::takesChanges)
            .forEach(table -> tables.define(table, requireNonNull(table.definition()), false));
      }
      state.forgetCatalog();
      List.copyOf(tables.all()).stream()
          .filter(table -> !scope.matches(table.source()))
          .forEach(tables::releaseOutOfScope);
    }
  }

  /** Checks all of the record's tables, and only then creates and alters them. */
  public void apply(Message.Schemas schemas, long offset, Position here, String sourceUuid)
      throws InterruptedException {
    Long earlyAt = schemas.earlyAt();
    if (earlyAt != null
        && !(adopts
            && tables.all().isEmpty()
            && clock.millis() - earlyAt < EARLY_RECORD_LASTS.toMillis()
            && !store.cutOverSince(Instant.ofEpochMilli(earlyAt)))) {
      return;
    }
    Selection seen = Selections.after(state.selected(), schemas, table -> tables.of(table) == null);
    Selection checked =
        schemas.complete() && SchemaPlanner.mistakes(schemas, seen).isEmpty()
            ? seen.accepted()
            : seen;
    SchemaPlanner.Plans planned =
        offset < usableFrom ? null : planner.plan(schemas, checked, offset, sourceUuid);
    if (schemas.complete() || TableShapes.followsSchema(state)) {
      // A record that is passed over still shows what the renames after it have moved.
      state.selected(planned == null ? seen : checked);
    }
    if (planned == null) {
      LOG.info(
          "The schema record at offset {} is too old to take a table over by. Asking the source for"
              + " a new one.",
          offset);
      state.forgetCatalog();
      return;
    }
    uninspected.addAll(planned.uninspected());
    List<TablePlan> plans = planned.tables();
    if (plans.isEmpty()
        && planned.setAside().isEmpty()
        && planned.unwritten().isEmpty()
        && !schemas.complete()) {
      return;
    }
    state.acceptTarget();
    for (Message.Schemas.SetAside aside : planned.setAside()) {
      TargetTable known = tables.of(aside.table());
      tables.setAside(
          known != null
              ? known
              : tables.claim(
                  aside.table(), selection.rename().apply(aside.table()), aside.reason()),
          aside.reason());
    }
    for (TablePlan plan : plans) {
      TargetTable known = tables.of(plan.source());
      if (plan.action() != Action.KEEP
          && (known == null || (known.takesChanges() && plan.action() != Action.RESHAPE))) {
        known =
            tables.claim(
                plan.source(), plan.wanted().id(), "It is being copied.", CopyCause.SOURCE_DDL);
      }
      requireNonNull(known).lineage(plan.described().lineage());
      OwnColumns.set(known, plan.creates() ? List.of() : plan.ownColumns());
    }
    // Commit the claims before any DDL. After a crash the sink then still owns these tables, and
    // does not take a dropped or empty one for copied.
    committer.commit();
    List<TablePlan> ready = new ArrayList<>();
    for (TablePlan plan : plans) {
      if (runner.prepare(plan, plans)) {
        ready.add(plan);
      }
    }
    if (deferIndexes) {
      runner.deferIndexes(ready);
    }
    if (state.changed()) {
      committer.commit();
    }
    ready.stream().filter(TablePlan::drops).forEach(runner::drop);
    Set<TargetTable> toReconcile = new HashSet<>();
    for (TablePlan plan : TablePlan.parentsFirst(ready)) {
      TargetTable table = requireNonNull(tables.of(plan.source()));
      table.estimate(plan.described().estimatedRows());
      if (runner.run(table, plan, offset) && follow(table, plan, schemas.scope(), here)) {
        toReconcile.add(table);
      }
    }
    followUnwritten(planned.unwritten(), schemas);
    tables.setAsideDescendants();

    // Only now are all cascades known, which decide whether a reconciliation needs a clean pass.
    for (TablePlan plan : plans) {
      TargetTable table = requireNonNull(tables.of(plan.source()));
      if (table.takesChanges() && toReconcile.contains(table)) {
        LOG.info("Reconciling the rows of {} with the source's", table.target());
        tables.reconcile(table);
      }
      if (table.takesChanges() && earlyAt != null) {
        // The backlog may hold changes from before the table had this definition.
        table.depart(
            table
                .departures()
                .withOwnIndexes(
                    OwnerIndexes.of(table, plan.wanted(), OwnColumns.readWithout(schema, table)),
                    false));
        tables.define(table, plan.wanted(), false);
      }
    }
    if (schemas.complete()) {
      Set<TableId> listed =
          Stream.concat(
                  plans.stream().map(TablePlan::source),
                  planned.setAside().stream().map(Message.Schemas.SetAside::table))
              .collect(Collectors.toSet());
      List.copyOf(tables.all()).stream()
          .filter(
              table ->
                  !listed.contains(table.source()) && !schemas.pending().contains(table.source()))
          .forEach(tables::release);
      state.catalogApplied(schemas.scope(), schemas.checksums());
      state.shapeApplied(selection.shape());
      selection.warnOfUnusedRenames(schemas.scope());
      selection.warnOfUnusedRenames(listed);
    }
    boolean usedForce = plans.stream().anyMatch(TablePlan::drops);
    if (force && (usedForce || (schemas.complete() && state.force() == Force.ACTING))) {
      state.spendForce();
    }
  }

  /**
   * Has a table that now has its definition take changes. Returns whether its rows are reconciled.
   * The next table's DDL commits all of this, so it must leave a state that a restart can go on
   * from.
   */
  private boolean follow(TargetTable table, TablePlan plan, TableFilter scope, Position here) {
    OwnerIndexes.restore(schema, table, plan.wanted());
    boolean withholdsAnew =
        plan.action() == Action.KEEP
            ? !plan.mapping().shape().equals(table.shape())
            : plan.action() != Action.CREATE;
    TableShapes.map(table, plan.mapping(), plan.described().definition());
    boolean reconciles = plan.action() == Action.RESHAPE || plan.action() == Action.RECONCILE;
    if (plan.action() == Action.RESHAPE && table.takesChanges() && !table.progress().copied()) {
      table
          .editProgress()
          .copyAgain("Its shape has changed during its copy.", CopyCause.MISSED_CHANGE);
      reconciles = false;
    }
    if (table.takesChanges()) {
      tables.define(table, plan.wanted(), true);
    } else {

      tables.follow(table, plan.wanted(), here);
    }
    if (reconciles) {
      tables.reconcile(table);
    }
    ColumnFilter columns = state.selected().columns();
    if (withholdsAnew && !(state.selected().isWhole() && scope.excludedColumns().isEmpty())) {
      saved.withhold(
          table,
          name ->
              columns.excludes(table.source(), name)
                  || scope.excludedColumns().excludes(table.source(), name));
    }
    return reconciles;
  }

  private void followUnwritten(List<TableDefinition> parents, Message.Schemas schemas) {
    if (schemas.complete()) {
      tables.all().stream().filter(TargetTable::unwritten).toList().forEach(tables::remove);
    }
    parents.forEach(
        parent ->
            tables.followUnwritten(parent.id(), Definitions.renamed(parent, selection.rename())));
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

  /** Looks for triggers and events that write to the sink's tables. */
  public void checkOtherWriters() throws InterruptedException {
    otherWriters.check();
  }
}
