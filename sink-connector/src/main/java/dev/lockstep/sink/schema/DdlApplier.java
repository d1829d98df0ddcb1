package dev.lockstep.sink.schema;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.ddl.Statement;
import dev.lockstep.common.ddl.Statement.TableDdl;
import dev.lockstep.common.ddl.Statements;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.ForeignKey;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableFilter;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.config.DdlApproval;
import dev.lockstep.sink.config.SinkConfig;
import dev.lockstep.sink.config.TableSelection;
import dev.lockstep.sink.destination.Destination;
import dev.lockstep.sink.destination.StateStore;
import dev.lockstep.sink.destination.TargetSchema;
import dev.lockstep.sink.state.Committer;
import dev.lockstep.sink.state.SinkState;
import dev.lockstep.sink.tables.TargetTable;
import dev.lockstep.sink.tables.TargetTables;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Brings a source's DDL about on the target. It trusts no record: it classifies the statement
 * itself, and touches only tables that the sink owns. What it cannot replay it leaves to the schema
 * record that follows, and to a new copy.
 */
public final class DdlApplier {
  private static final Logger LOG = LoggerFactory.getLogger(DdlApplier.class);

  private final TargetSchema schema;
  private final StateStore store;
  private final Committer committer;
  private final TargetNames names;
  private final SinkState state;
  private final TargetTables targets;
  private final TableSelection selection;
  private final SchemaReconciler schemas;
  private final DdlApproval approval;
  private final DdlRunner runner;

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
    this.targets = state.tables();
    this.selection = config.selection().on(schema.nameCase());
    this.names = new TargetNames(selection.rename(), targets, config.stateDatabase());
    this.schemas = schemas;
    this.approval = config.ddlApproval();
    this.runner = new DdlRunner(schema, state, committer, selection.rename());
  }

  public void apply(Message.Ddl message, Position here, String sourceUuid)
      throws InterruptedException {
    Statement statement = Statements.classify(message.statement());
    if (statement instanceof Statement.DropDatabase drop) {
      List<TableId> tables =
          targets.all().stream()
              .filter(owned -> !owned.released())
              .map(TargetTable::source)
              .filter(table -> table.database().equals(drop.database()))
              .toList();
      if (!tables.isEmpty()) {
        approval.require(message.txn(), "DROP", tables, true);
        runner.intendToDrop(message);
        drop(tables);
      }
    } else if (statement instanceof TableDdl ddl) {
      // The statement may end a foreign key, or make one.
      targets.copyWhatMissesCascades(state.catalogKnown());
      apply(message, ddl, here, sourceUuid);
      targets.copyWhatMissesCascades(state.catalogKnown());
    } else {
      throw new Refusal(
          "The ddl record of transaction %s is not one statement on tables, and was not run. Only the Lockstep source may write to the topic. Move the sink's offset past the record to copy the tables again."
              .formatted(message.txn()));
    }
    state.intend(null);
  }

  private void apply(Message.Ddl message, TableDdl ddl, Position here, String sourceUuid)
      throws InterruptedException {
    List<TableId> ours = ddl.tables().stream().filter(this::takes).toList();
    if (ours.isEmpty()) {
      awaitChildren(ddl);
      return;
    }
    boolean resumed = runner.wasBegun(message);
    if (ddl.kind() == TableDdl.Kind.CREATE
        && ddl.ifNotExists()
        && !resumed
        && targets.of(ours.get(0)) != null) {
      return;
    }
    Renames renames = new Renames(ddl.renames());
    boolean loses = ours.size() < ddl.tables().size() && ddl.kind() != TableDdl.Kind.CREATE;
    approval.require(message.txn(), ddl.kind().name(), ours, ddl.destructive() || loses);
    if (ddl.kind() == TableDdl.Kind.DROP) {
      runner.intendToDrop(message);
      drop(ours);
      return;
    }
    boolean sameServer = sourceUuid.equals(schema.serverUuid());
    List<TableId> targetNames = ours.stream().map(selection.rename()::apply).toList();
    targetNames.forEach(target -> names.requireFreeName(target, sameServer ? state.scope() : null));
    Map<TableId, TableId> sources = new HashMap<>();
    ours.stream()
        .filter(table -> !renames.vacates(table))
        .forEach(table -> names.requireOneSource(table, sources, renames::vacates));
    store.requireUnowned(targetNames);
    if (!resumed) {
      schemas.checkUnchanged(targetsOf(ours));
      for (TargetTable owned : needingIndexes(message, ddl)) {
        DeferredIndexes.build(schema, owned);
      }
    }
    boolean done =
        ddl.kind() == TableDdl.Kind.CREATE
            ? create(message, ddl, here, resumed)
            : ours.size() == ddl.tables().size() && alter(message, ddl, renames, resumed);
    if (!done) {
      LOG.info(
          "Transaction {} cannot be replayed, so {} will be copied again", message.txn(), ours);
      List<TableId> vacated = ours.stream().filter(renames::vacates).toList();
      if (!vacated.isEmpty()) {
        approval.require(message.txn(), "DROP", vacated, true);
      }
      drop(vacated);
      for (TableId table : ours) {
        if (!renames.vacates(table)) {
          targets.claim(table, selection.rename().apply(table), "DDL on it could not be replayed.");
        }
      }
      awaitChildren(ddl);
    }
  }

  /** A statement may name an index of its tables, copy its model's, or rest a key on a parent's. */
  private Collection<TargetTable> needingIndexes(Message.Ddl message, TableDdl ddl) {
    return !Statements.parents(message.statement(), ddl.tables().get(0)).isEmpty()
        ? targets.all()
        : targetsOf(Stream.concat(ddl.tables().stream(), Stream.ofNullable(ddl.like())).toList());
  }

  /** The source's foreign keys have followed a renaming that did not happen here. */
  private void awaitChildren(TableDdl ddl) {
    if (!ddl.changesNames()) {
      return;
    }
    Set<TableId> parents =
        ddl.tables().stream().map(selection.rename()::apply).collect(Collectors.toSet());
    for (TargetTable owned : targets.all()) {
      if (owned.following() && refersTo(owned, parents)) {
        targets.markAwaitingSchema(
            owned, "DDL on a table that it refers to could not be replayed.");
      }
    }
  }

  /**
   * The schema record refuses a cascade from a table that the sink does not take. It comes later,
   * though, and the foreign key may have acted and be gone by then.
   */
  private void awaitIfCascadesUnseen(TargetTable owned, Message.Ddl message, TableDdl ddl) {
    TableFilter scope = state.scope();
    // On the target, such a parent's name may be that of a table which the sink does take.
    List<TableId> strangers =
        Statements.parents(message.statement(), ddl.tables().get(0)).stream()
            .filter(parent -> !takes(parent))
            .map(selection.rename()::apply)
            .toList();
    for (ForeignKey key : requireNonNull(owned.definition()).foreignKeys()) {
      if (key.cascades()
          && scope != null
          && (strangers.contains(key.parent()) || !takesAs(key.parent(), scope))) {
        targets.markAwaitingSchema(
            owned, "A foreign key cascades to it from a table out of scope.");
      }
    }
  }

  /** Whether a table that the sink takes has this name on the target, or will have. */
  private boolean takesAs(TableId target, TableFilter scope) {
    TargetTable owned = targets.at(target);
    return (owned != null && !owned.released())
        || scope.databases().stream()
            .map(database -> new TableId(database, target.name()))
            .anyMatch(table -> takes(table) && selection.rename().apply(table).equals(target));
  }

  /** Until the source has listed its tables, a name that we do not own yet is left to that list. */
  private boolean takes(TableId table) {
    TableFilter scope = state.scope();
    return targets.of(table) != null
        || (scope != null && scope.matches(table) && selection.filter().matches(table));
  }

  private boolean create(Message.Ddl message, TableDdl ddl, Position here, boolean resumed)
      throws InterruptedException {
    TableId source = ddl.tables().get(0);
    TableId target = selection.rename().apply(source);
    if (!ddl.replayable() || (ddl.like() != null && !follows(ddl.like()))) {
      return false;
    }
    TargetTable owned = targets.claimNew(source, target, "It is being created.");
    if (!resumed && schema.definition(target) != null) {
      if (owned.definition() == null || ddl.ifNotExists()) {
        return false;
      }
      // The source had no such table: ours is left over, or this CREATE ... SELECT began before.
      approval.require(message.txn(), "DROP and CREATE", List.of(source), true);
      committer.commit();
      schema.dropIfExists(target);
    }
    if (!runner.runOnce(message, ddl, true)) {
      return false;
    }
    targets.followNew(owned, definitionOf(owned), here);
    awaitIfCascadesUnseen(owned, message, ddl);
    return true;
  }

  private boolean alter(Message.Ddl message, TableDdl ddl, Renames renames, boolean resumed)
      throws InterruptedException {
    List<TableId> existing =
        ddl.tables().stream().filter(table -> !renames.creates(table)).toList();
    if (!existing.stream().allMatch(this::follows)
        || !Statements.replayableOn(
            message.statement(), requireNonNull(targetsOf(existing).get(0).definition()))) {
      return false;
    }
    for (TableId table : ddl.tables()) {
      TableId target = selection.rename().apply(table);
      if (renames.creates(table)
          && (targets.at(target) != null || (!resumed && schema.definition(target) != null))) {
        return false;
      }
    }
    List<TargetTable> before = targetsOf(existing);
    boolean whole = before.stream().allMatch(owned -> owned.progress().whole());
    // A waiting table still has its old columns, keys and constraint names, which can be in the
    // way.
    boolean mayFail = !whole || targets.all().stream().anyMatch(TargetTable::waiting);
    boolean reordered =
        Statements.mayReorderKey(message.statement(), requireNonNull(before.get(0).definition()));
    if ((ddl.exchangedWith() != null && !whole) || !runner.runOnce(message, ddl, mayFail)) {
      return false;
    }
    Set<TableId> oldNames = before.stream().map(TargetTable::target).collect(Collectors.toSet());
    Map<TargetTable, TableId> moves = new HashMap<>();
    for (TargetTable owned : before) {
      if (!renames.finalName(owned.source()).equals(owned.source())) {
        moves.put(owned, renames.finalName(owned.source()));
      }
    }
    targets.rename(moves, selection.rename());
    for (TargetTable owned : targets.all()) {
      boolean altered = !owned.released() && ddl.tables().contains(owned.source());
      if (altered || (!owned.released() && stillRefersTo(owned, oldNames))) {
        String keyShape = owned.keyShape();
        targets.define(owned, definitionOf(owned), false);
        if (altered) {
          owned.editProgress().redefined(reordered || !keyShape.equals(owned.keyShape()));
          awaitIfCascadesUnseen(owned, message, ddl);
        }
      }
    }
    return true;
  }

  private void drop(List<TableId> tables) {
    List<TargetTable> doomed = targetsOf(tables);
    for (TargetTable owned : doomed) {
      if (owned.definition() != null) {
        schema.dropIfExists(owned.target());
      }
    }
    doomed.forEach(targets::remove);
  }

  private static boolean refersTo(TargetTable owned, Set<TableId> parents) {
    return requireNonNull(owned.definition()).foreignKeys().stream()
        .anyMatch(key -> parents.contains(key.parent()));
  }

  /** A waiting table may be gone from the target, or not there yet. */
  private boolean stillRefersTo(TargetTable owned, Set<TableId> parents) {
    return owned.definition() != null
        && refersTo(owned, parents)
        && (owned.following() || schema.definition(owned.target()) != null);
  }

  private TableDefinition definitionOf(TargetTable owned) {
    TableDefinition definition = schema.definition(owned.target());
    if (definition == null) {
      throw new Refusal(
          "Target table %s vanished while DDL was applied to it. Restart the task to copy it again."
              .formatted(owned.target()));
    }
    return definition;
  }

  private boolean follows(TableId source) {
    TargetTable owned = targets.of(source);
    return owned != null && owned.following();
  }

  private List<TargetTable> targetsOf(List<TableId> sources) {
    return sources.stream().map(targets::of).filter(Objects::nonNull).toList();
  }
}
