package dev.lockstep.sink.schema;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.ddl.Statement;
import dev.lockstep.common.ddl.Statement.TableDdl;
import dev.lockstep.common.ddl.Statements;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.shape.Selection;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.TableFilter;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.config.SinkConfig;
import dev.lockstep.sink.config.TableSelection;
import dev.lockstep.sink.destination.Destination;
import dev.lockstep.sink.destination.TargetSchema;
import dev.lockstep.sink.state.Committer;
import dev.lockstep.sink.state.SinkState;
import dev.lockstep.sink.tables.TargetTable;
import dev.lockstep.sink.tables.TargetTables;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the definitions of the target's tables equal to the source's. A schema record and a DDL
 * statement take the same way: a planner decides on {@link Step}s and changes nothing, and a {@link
 * StepRunner} has them approved and runs them.
 */
public final class SchemaPipeline {
  private static final Logger LOG = LoggerFactory.getLogger(SchemaPipeline.class);

  private final SchemaContext context;
  private final SinkState state;
  private final TargetTables tables;
  private final Committer committer;
  private final TargetInspector inspector;
  private final TableShapes shapes;
  private final long currentFrom;
  private final InstantSource clock;
  private long usableFrom;

  /** {@code currentFrom} is the offset from which records were written after this attempt began. */
  public SchemaPipeline(
      Destination destination,
      SinkState state,
      Committer committer,
      SinkConfig config,
      long currentFrom,
      InstantSource clock) {
    TargetSchema schema = destination.schema();
    TableSelection selection = config.selection().on(schema.nameCase());
    this.context =
        new SchemaContext(
            destination, state, config, selection, schema.serverUuid(), new ShapedDdl(state));
    this.state = state;
    this.tables = state.tables();
    this.committer = committer;
    this.inspector = new TargetInspector(context, committer, clock);
    this.shapes = new TableShapes(context);
    this.currentFrom = currentFrom;
    this.clock = clock;
    shapes.load();
  }

  public TargetInspector inspector() {
    return inspector;
  }

  /** Has the sink take no table by a schema record before this offset. */
  public void useRecordsFrom(long offset) {
    usableFrom = offset;
  }

  public void apply(Message.Schemas schemas, long offset, Position here, String sourceUuid)
      throws InterruptedException {
    if (schemas.earlyAt() != null && !usesEarlyRecord(Instant.ofEpochMilli(schemas.earlyAt()))) {
      return;
    }
    Origin.SchemaRecord origin =
        new Origin.SchemaRecord(schemas, offset, here, sourceUuid, offset >= currentFrom);
    RecordPlanner planner = new RecordPlanner(context, origin);
    StepRunner runner = new StepRunner(context, committer, origin);
    List<Step> steps = offset < usableFrom ? null : planner.plan();
    if (steps == null) {
      LOG.info(
          "The schema record at offset {} is too old to take a table over by. Asking the source for"
              + " a new one.",
          offset);
      runner.run(planner.passOver());
      state.forgetCatalog();
    } else {
      runner.run(steps);
      inspector.inspectLater(planner.uninspected());
    }
  }

  /**
   * An early record opens a stream at {@code start.position}, and serves only to adopt a backup.
   * One that is over an hour old more likely belongs to a long-running stream than to that backup.
   * A server that rejoins is known to have stopped where the stream begins, however long ago.
   */
  private boolean usesEarlyRecord(Instant writtenAt) {
    return context.config().adopts()
        && tables.all().isEmpty()
        && (context.config().rejoins()
            || clock.instant().isBefore(writtenAt.plus(Duration.ofHours(1))))
        && !context.destination().store().cutOverSince(writtenAt);
  }

  /** Trusts no record: it classifies the statement itself, and touches only the sink's tables. */
  public void apply(Message.Ddl message, Position here, String sourceUuid)
      throws InterruptedException {
    Statement statement = Statements.classify(message.statement());
    Selection after =
        context.followsSchema() ? state.selected().after(message.statement()) : state.selected();

    if (statement instanceof Statement.DropDatabase drop) {
      List<TableId> sources =
          tables.all().stream()
              .filter(TargetTable::replicated)
              .map(TargetTable::source)
              .filter(source -> source.database().equals(drop.database()))
              .toList();
      inspector.beforeStatement(message, sources, List.of());
      run(DdlPlanner.planDrop(context, message, sources));
    } else if (statement instanceof TableDdl ddl) {
      // Cascades are checked before and after, since the statement may drop or add a foreign key.
      tables.recopyChildrenOfWaitingTables(state.catalogKnown());
      inspector.beforeStatement(
          message,
          DdlPlanner.tablesAndModel(ddl),
          ddl.kind() == TableDdl.Kind.DROP ? List.of() : ddl.tables());
      context.shapedDdl().beforeStatement();
      run(DdlPlanner.plan(context, message, ddl, after, here, sourceUuid));
      shapes.afterStatement(message, ddl, after);
      tables.recopyChildrenOfWaitingTables(state.catalogKnown());
    } else {
      throw new Refusal(
          "The ddl record of transaction %s is not one statement on tables, and was not run. Only the Lockstep source may write to the topic. Move the sink's offset past the record to copy the tables again."
              .formatted(message.txn()));
    }
    state.selected(after);
    state.intend(null);
  }

  private void run(DdlPlanner.Plan plan) throws InterruptedException {
    new StepRunner(context, committer, plan.origin()).run(plan.steps());
  }

  /** Takes note of the columns that a table's changes have in the stream from here on. */
  public void follow(Message.Columns columns) {
    shapes.follow(columns);
  }

  /** Releases the tables that this sink's config no longer takes, or takes under another name. */
  public void releaseUnselected() {
    for (TargetTable table : List.copyOf(tables.all())) {
      if (!context.selection().filter().matches(table.source())
          || !context.targetOf(table.source()).equals(table.target())) {
        tables.releaseOutOfScope(table);
      }
    }
    state.select(context.selection().signature());
  }

  /** Releases the tables that a run of the source does not capture. */
  public void releaseUncaptured(TableFilter scope) {
    TableFilter before = state.scope();
    if (scope.equals(before)) {
      return;
    }
    if (before == null
        ? !scope.excludedColumns().isEmpty()
        : !before.excludedColumns().equals(scope.excludedColumns())) {
      // The source's column lists have changed, so columns may come and go without DDL.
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
