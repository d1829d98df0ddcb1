package dev.lockstep.sink.schema;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.ddl.Statement;
import dev.lockstep.common.ddl.Statement.TableDdl;
import dev.lockstep.common.ddl.Statements;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.shape.Selection;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.config.DdlApproval;
import dev.lockstep.sink.config.SinkConfig;
import dev.lockstep.sink.config.TableSelection;
import dev.lockstep.sink.destination.Destination;
import dev.lockstep.sink.destination.StateStore;
import dev.lockstep.sink.destination.TargetSchema;
import dev.lockstep.sink.diff.Definitions;
import dev.lockstep.sink.state.Committer;
import dev.lockstep.sink.state.SinkState;
import dev.lockstep.sink.tables.CopyCause;
import dev.lockstep.sink.tables.TargetTable;
import dev.lockstep.sink.tables.TargetTables;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Applies a source's DDL to the target. It trusts no record: it classifies the statement itself,
 * and touches only tables that the sink owns. If a statement cannot be replayed, its tables wait
 * for the schema record that follows and are copied again; if it changes only indexes, that record
 * has them altered.
 */
public final class DdlApplier {
  private static final Logger LOG = LoggerFactory.getLogger(DdlApplier.class);

  private final TargetSchema schema;
  private final StateStore store;
  private final Committer committer;
  private final TargetNames names;
  private final SinkState state;
  private final TargetTables tables;
  private final TableSelection selection;
  private final SchemaReconciler schemas;
  private final DdlApproval approval;
  private final DdlRunner runner;
  private final ShapedDdl shaped;
  private final TableShapes shapes;
  private final DdlScope scope;
  private final TableRemoval removal;

  public DdlApplier(
      Destination destination,
      SinkState state,
      Committer committer,
      SinkConfig config,
      SchemaReconciler schemas) {
    this.schema = destination.schema();
    this.store = destination.store();
    this.state = state;
    this.committer = committer;
    this.tables = state.tables();
    this.selection = config.selection().on(schema.nameCase());
    this.names = new TargetNames(selection.rename(), tables, config.stateDatabase());
    this.schemas = schemas;
    this.shapes = new TableShapes(state);
    this.shaped = new ShapedDdl(state);
    this.scope = new DdlScope(state, selection);
    this.approval = config.ddlApproval();
    this.removal = new TableRemoval(destination, tables, committer);
    this.runner = new DdlRunner(schema, state, committer, selection.rename());
  }

  public void apply(Message.Ddl message, Position here, String sourceUuid)
      throws InterruptedException {
    Statement statement = Statements.classify(message.statement());

    Selection after =
        TableShapes.followsSchema(state)
            ? state.selected().after(message.statement())
            : state.selected();
    if (statement instanceof Statement.DropDatabase drop) {
      List<TableId> sources =
          tables.all().stream()
              .filter(table -> table.replicated())
              .map(TargetTable::source)
              .filter(source -> source.database().equals(drop.database()))
              .toList();
      if (!sources.isEmpty()) {
        approval.require(message.txn(), "DROP", sources, true);
        noteOwnParts(message, sources);
        runner.intendToDrop(message);
        removal.drop(tablesOf(sources));
      }
    } else if (statement instanceof TableDdl ddl) {
      // Check before and after, since the statement may drop a cascading foreign key or add one.
      tables.recopyChildrenOfWaitingTables(state.catalogKnown());
      noteOwnParts(
          message, Stream.concat(ddl.tables().stream(), Stream.ofNullable(ddl.like())).toList());
      Message.Ddl fitted = shaped.fit(message, ddl, after);
      TargetTable first = tables.of(ddl.tables().get(0));
      if (fitted != null) {
        TableDdl left = fitted.equals(message) ? ddl : classified(fitted, ddl);
        apply(fitted, Renames.withoutViews(left, scope::isNoTable), after, here, sourceUuid);
      } else if (first != null && first.takesChanges()) {
        // The stream's columns may have changed all the same.
        schemas.checkUnchanged(List.of(first));

        tables.define(first, requireNonNull(first.definition()), false);
      }
      Optional.ofNullable(tables.of(new Renames(ddl.renames()).finalName(ddl.tables().get(0))))
          .ifPresent(table -> shaped.afterAlter(message, table));
      if (!after.isWhole()) {
        tablesOf(ddl.tables()).forEach(table -> shapes.afterDdl(after, table));
      }
      tables.recopyChildrenOfWaitingTables(state.catalogKnown());
    } else {
      throw new Refusal(
          "The ddl record of transaction %s is not one statement on tables, and was not run. Only the Lockstep source may write to the topic. Move the sink's offset past the record to copy the tables again."
              .formatted(message.txn()));
    }
    state.selected(after);
    state.intend(null);
  }

  private void apply(
      Message.Ddl message, TableDdl ddl, Selection after, Position here, String sourceUuid)
      throws InterruptedException {
    List<TableId> ours = ddl.tables().stream().filter(scope::takes).toList();
    if (ours.isEmpty()) {
      scope.awaitChildren(ddl);
      return;
    }
    boolean resumed = runner.wasBegun(message);
    if (ddl.kind() == TableDdl.Kind.CREATE
        && ddl.ifNotExists()
        && !resumed
        && tables.of(ours.get(0)) != null) {
      return;
    }
    Renames renames = new Renames(ddl.renames());
    boolean loses = ours.size() < ddl.tables().size() && ddl.kind() != TableDdl.Kind.CREATE;
    approval.require(message.txn(), ddl.kind().name(), ours, ddl.destructive() || loses);
    if (ddl.kind() == TableDdl.Kind.DROP) {
      runner.intendToDrop(message);
      removal.drop(tablesOf(ours));
      return;
    }
    boolean sameServer = sourceUuid.equals(schema.serverUuid());
    List<TableId> targetNames = ours.stream().map(selection.rename()::apply).toList();
    targetNames.forEach(target -> names.requireFreeName(target, sameServer ? state.scope() : null));
    Map<TableId, TableId> sources = new HashMap<>();
    ours.stream()
        .filter(source -> !renames.vacates(source))
        .forEach(source -> names.requireOneSource(source, sources, renames::vacates));
    store.requireUnowned(targetNames);
    if (!resumed) {
      schemas.checkUnchanged(tablesOf(ours));
      for (TargetTable table : needingIndexes(message, ddl)) {
        DeferredIndexes.build(schema, table);
      }
    }
    boolean done =
        !message.partial()
            && (ddl.kind() == TableDdl.Kind.CREATE
                ? after.obstacle(ours.get(0)) == null
                    && !TableShapes.awaitsNewShape(state, selection)
                    && create(message, ddl, after, here, resumed)
                : ours.size() == ddl.tables().size() && alter(message, ddl, renames, resumed));
    if (!done) {
      LOG.info(
          "Transaction {} cannot be replayed, so {} will be copied again", message.txn(), ours);
      List<TargetTable> vacated = tablesOf(ours.stream().filter(renames::vacates).toList());
      // A table stays on the target if nothing there would take its place.
      List<TargetTable> kept =
          vacated.stream()
              .filter(
                  table -> {
                    TableId next = renames.finalName(table.source());
                    return !scope.takes(next)
                        || after.obstacle(next) != null
                        || losesOwnColumns(table, renames);
                  })
              .toList();
      List<TargetTable> dropped = vacated.stream().filter(table -> !kept.contains(table)).toList();
      if (!dropped.isEmpty()) {
        approval.require(
            message.txn(), "DROP", dropped.stream().map(TargetTable::source).toList(), true);
      }
      kept.forEach(tables::releaseOutOfScope);
      removal.drop(dropped);
      for (TableId source : ours) {
        if (!renames.vacates(source)) {
          tables.claim(
              source,
              selection.rename().apply(source),
              "DDL on it could not be replayed.",
              CopyCause.SOURCE_DDL);
        }
      }
      scope.awaitChildren(ddl);
    }
  }

  /** What the shape has left of a statement may be less destructive than the original. */
  private static TableDdl classified(Message.Ddl fitted, TableDdl original) {
    return !fitted.partial() && Statements.classify(fitted.statement()) instanceof TableDdl rest
        ? rest
        : original;
  }

  /**
   * After a crash the statement may have changed the tables, and what was noted before it holds.
   */
  private void noteOwnParts(Message.Ddl message, List<TableId> sources) {
    for (TargetTable table :
        runner.wasBegun(message) ? List.<TargetTable>of() : tablesOf(sources)) {
      TableDefinition actual = table.takesChanges() ? schema.definition(table.target()) : null;
      if (actual != null) {
        OwnerIndexes.note(table, OwnColumns.note(table, actual));
      }
    }
  }

  /**
   * The tables whose deferred indexes must be built before the statement runs. It may name an index
   * of its own tables, or copy those of its LIKE table. If it adds a foreign key, which needs an
   * index on the parent, all tables are returned.
   */
  private Collection<TargetTable> needingIndexes(Message.Ddl message, TableDdl ddl) {
    return !Statements.parents(message.statement(), ddl.tables().get(0)).isEmpty()
        ? tables.all()
        : tablesOf(Stream.concat(ddl.tables().stream(), Stream.ofNullable(ddl.like())).toList());
  }

  private boolean create(
      Message.Ddl message, TableDdl ddl, Selection after, Position here, boolean resumed)
      throws InterruptedException {
    TableId source = ddl.tables().get(0);
    TableId target = selection.rename().apply(source);
    if (!ddl.replayable() || (ddl.like() != null && !follows(ddl.like()))) {
      return false;
    }
    TargetTable table =
        tables.claimNew(source, target, "It is being created.", CopyCause.SOURCE_DDL);
    if (!resumed && schema.definition(target) != null) {
      if (table.definition() == null
          || ddl.ifNotExists()
          || table.progress().mayHoldOwnRows()
          || !table.departures().ownColumns().isEmpty()) {
        return false;
      }
      // The source had no such table, so the target's is a leftover or comes from an earlier,
      // unfinished try of this CREATE ... SELECT.
      approval.require(message.txn(), "DROP and CREATE", List.of(source), true);
      committer.commit();
      schema.dropIfExists(target);
    }
    if (runner.runOnce(message, ddl, failure -> true) != DdlRunner.Outcome.RAN) {
      return false;
    }
    TargetTable model = ddl.like() == null ? null : tables.of(ddl.like());
    table.depart(
        table
            .departures()
            .withOwnIndexes(
                model == null ? List.of() : model.departures().notedIndexes(),
                model != null && model.departures().altering()));
    OwnColumns.set(table, model == null ? List.of() : model.departures().ownColumns());
    TableShapes.created(after, table);
    tables.followNew(
        table,
        Definitions.withoutIndexes(
            OwnColumns.readWithout(schema, table), OwnerIndexes.noted(table)),
        here);
    scope.awaitIfUnreplicable(table, message, ddl);
    return true;
  }

  private boolean alter(Message.Ddl message, TableDdl ddl, Renames renames, boolean resumed)
      throws InterruptedException {
    List<TableId> existing =
        ddl.tables().stream().filter(source -> !renames.creates(source)).toList();
    if (!existing.stream().allMatch(this::follows)
        || !Statements.replayableOn(
            message.statement(), requireNonNull(tablesOf(existing).get(0).definition()))) {
      return false;
    }
    for (TableId source : ddl.tables()) {
      TableId target = selection.rename().apply(source);
      if (renames.creates(source)
          && (tables.at(target) != null || (!resumed && schema.definition(target) != null))) {
        return false;
      }
    }
    List<TargetTable> before = tablesOf(existing);
    if (before.stream().anyMatch(table -> losesOwnColumns(table, renames))) {
      return false;
    } else if (!resumed) {
      OwnerIndexes.handOver(schema, before, renames);
    }
    boolean whole = before.stream().allMatch(table -> table.progress().presumedEqual());
    // A waiting table still has its old columns, keys and constraint names, which can make the
    // statement fail on the target.
    boolean mayFail =
        !whole || tables.all().stream().anyMatch(table -> mayBeInTheWay(table, message, ddl));
    TargetTable first = before.get(0);
    TableDefinition old = requireNonNull(first.definition());
    boolean reordered = Statements.mayReorderKey(message.statement(), old);
    if ((ddl.exchangedWith() != null && !whole) || (!resumed && numbersRows(message, first))) {
      return false;
    }
    boolean onlyIndexes =
        ddl.kind() == TableDdl.Kind.ALTER
            && Statements.changesOnlyIndexes(message.statement(), old);
    DdlRunner.Outcome outcome =
        runner.runOnce(message, ddl, failure -> mayFail || isOwnFault(failure, first, onlyIndexes));
    if (outcome == DdlRunner.Outcome.FAILED && onlyIndexes) {
      tables.define(first, old, false);
      first.editProgress().redefined(false);
      return true;
    } else if (outcome != DdlRunner.Outcome.RAN) {
      return false;
    }
    Set<TableId> oldNames = before.stream().map(TargetTable::target).collect(Collectors.toSet());
    Map<TargetTable, TableId> moves = new HashMap<>();
    for (TargetTable table : before) {
      if (!renames.finalName(table.source()).equals(table.source())) {
        moves.put(table, renames.finalName(table.source()));
      }
    }
    tables.rename(moves, selection.rename());
    for (TargetTable table : tables.all()) {
      boolean altered = table.replicated() && ddl.tables().contains(table.source());
      if (altered || (table.replicated() && stillRefersTo(table, oldNames))) {
        String keyShape = table.keyShape();
        if (!altered) {
          schemas.noteOwnColumns(table);
        }
        TableDefinition actual = OwnColumns.readWithout(schema, table);
        if (!altered) {
          OwnerIndexes.note(table, actual);
        }
        OwnerIndexes.redefine(tables, table, actual);
        if (altered && ddl.kind() == TableDdl.Kind.TRUNCATE) {
          // Both sides are empty at this point, so a proof stands and nothing is left to compare.
          if (table.progress().copied() && !whole) {
            table.editProgress().createdInStream();
          }
        } else if (altered) {
          boolean newKey = !keyShape.equals(table.keyShape());
          table.editProgress().redefined(reordered || newKey);
          if (newKey
              && table.layout().key().isEmpty()
              && !table.departures().ownColumns().isEmpty()) {
            // Without a key, the next update would lose the owner's values.
            tables.awaitSchema(table, "It has lost its key.", CopyCause.SOURCE_DDL);
          }
          scope.awaitIfUnreplicable(table, message, ddl);
        }
      }
    }
    return true;
  }

  /** A table can be set aside for months, so it counts only where a foreign key may be involved. */
  private boolean mayBeInTheWay(TargetTable table, Message.Ddl message, TableDdl ddl) {
    if (!table.waiting() || !table.progress().isSetAside()) {
      return table.waiting();
    }
    Set<TableId> altered =
        ddl.tables().stream().map(selection.rename()::apply).collect(Collectors.toSet());
    return table.definition() != null
        && (table.refersTo(altered)
            || !Statements.parents(message.statement(), ddl.tables().get(0)).isEmpty()
            || tablesOf(ddl.tables()).stream()
                .anyMatch(own -> own.refersTo(Set.of(table.target()))));
  }

  /**
   * Whether the statement may give rows new AUTO_INCREMENT values, which depend on the order in
   * which each server holds them.
   */
  private boolean numbersRows(Message.Ddl message, TargetTable table) {
    return Statements.newlyNumbered(message.statement(), requireNonNull(table.definition()))
        .stream()
        .anyMatch(
            column ->
                !table.progress().presumedEqual() || schema.hasNullOrZero(table.target(), column));
  }

  /**
   * Whether a statement has failed on what the sink itself has made of the table, and not on
   * anything of the owner's.
   */
  private boolean isOwnFault(
      TargetSchema.DdlFailed failure, TargetTable table, boolean onlyIndexes) {
    String error = String.valueOf(failure.getMessage()).toLowerCase(Locale.ROOT);
    return failure.obstacle() == TargetSchema.DdlFailed.Obstacle.DEFINITION
        && OwnerIndexes.noted(table).stream()
            .allMatch(
                index -> onlyIndexes && !error.contains("'" + index.toLowerCase(Locale.ROOT) + "'"))
        && (onlyIndexes
            || Definitions.haveSameOptions(
                requireNonNull(table.definition()), OwnColumns.readWithout(schema, table)))
        && tables.replicatedNames().containsAll(schema.children(table.target()));
  }

  /**
   * Whether an online schema change is putting away a table that has columns of the owner's.
   * Replayed, it would drop their values with the old table, so the table is altered in place
   * instead.
   */
  private static boolean losesOwnColumns(TargetTable table, Renames renames) {
    return !table.departures().ownColumns().isEmpty() && renames.putsAway(table.source());
  }

  /** A waiting table may be gone from the target, or not there yet. */
  private boolean stillRefersTo(TargetTable table, Set<TableId> parents) {
    return table.definition() != null
        && table.refersTo(parents)
        && (table.takesChanges() || schema.definition(table.target()) != null);
  }

  private boolean follows(TableId source) {
    TargetTable table = tables.of(source);
    return table != null && table.takesChanges();
  }

  private List<TargetTable> tablesOf(List<TableId> sources) {
    return sources.stream().map(tables::of).filter(Objects::nonNull).toList();
  }
}
