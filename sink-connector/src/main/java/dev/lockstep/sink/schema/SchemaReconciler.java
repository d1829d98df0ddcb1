package dev.lockstep.sink.schema;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.position.Position;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.ForeignKey;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableFilter;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.config.SinkConfig;
import dev.lockstep.sink.config.TableSelection;
import dev.lockstep.sink.destination.Destination;
import dev.lockstep.sink.destination.TargetSchema;
import dev.lockstep.sink.diff.Definitions;
import dev.lockstep.sink.schema.TablePlan.Action;
import dev.lockstep.sink.state.Committer;
import dev.lockstep.sink.state.Force;
import dev.lockstep.sink.state.SinkState;
import dev.lockstep.sink.tables.TargetTable;
import dev.lockstep.sink.tables.TargetTables;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Makes sure that each target table is defined as its source, before any row is written to it. */
public final class SchemaReconciler {
  private static final Logger LOG = LoggerFactory.getLogger(SchemaReconciler.class);

  private final TargetSchema schema;
  private final SinkState state;
  private final Committer committer;
  private final TargetTables targets;
  private final TableSelection selection;
  private final boolean force;
  private final boolean deferIndexes;
  private final SchemaPlanner planner;

  /** {@code currentFrom} is the offset from which records were written after this attempt began. */
  public SchemaReconciler(
      Destination destination,
      SinkState state,
      Committer committer,
      SinkConfig config,
      long currentFrom) {
    this.schema = destination.schema();
    this.state = state;
    this.committer = committer;
    this.targets = state.tables();
    this.selection = config.selection().on(schema.nameCase());
    this.force = config.force();
    this.deferIndexes = config.deferIndexes();
    this.planner = new SchemaPlanner(destination, state, committer, config, currentFrom);
  }

  /** Refuses tables that someone has changed since the sink last saw them. */
  public void checkUnchanged(Collection<TargetTable> tables) {
    planner.checkUnchanged(tables);
  }

  /** Releases the tables that this sink's config no longer takes, or takes under another name. */
  public void releaseUnselected() {
    for (TargetTable owned : List.copyOf(targets.all())) {
      if (!selection.filter().matches(owned.source())
          || !selection.rename().apply(owned.source()).equals(owned.target())) {
        targets.release(owned);
      }
    }
    state.select(selection.signature());
  }

  /** Releases the tables that a run of the source does not capture. */
  public void releaseUncaptured(TableFilter scope) {
    if (!scope.equals(state.scope())) {
      state.forgetCatalog();
      List.copyOf(targets.all()).stream()
          .filter(owned -> !scope.matches(owned.source()))
          .forEach(targets::release);
    }
  }

  /** Checks all of the record's tables, and only then creates those that are missing. */
  public void apply(Message.Schemas schemas, long offset, Position here, String sourceUuid)
      throws InterruptedException {
    List<TablePlan> steps = planner.plan(schemas, offset, sourceUuid);
    if (steps == null) {
      LOG.info(
          "The schema record at offset {} is too old to take a table over by. Asking the source for"
              + " a new one.",
          offset);
      state.forgetCatalog();
      return;
    } else if (steps.isEmpty() && !schemas.complete()) {
      return;
    }
    state.acceptTarget();
    for (TablePlan step : steps) {
      if (step.action() != Action.KEEP) {
        TargetTable known = targets.of(step.source());
        if (known == null || known.following()) {
          targets.claim(step.source(), step.wanted().id(), "It is being copied.");
        }
      }
      requireNonNull(targets.of(step.source())).lineage(step.described().lineage());
    }
    if (deferIndexes) {
      deferIndexes(steps);
    }
    // The names are ours before any table is touched, and no table is ever taken for whole.
    committer.commit();
    for (TablePlan step : steps) {
      if (step.drops()) {
        LOG.warn(
            "To copy it afresh, dropping {}",
            new Losses(schema).of(TablePlan.definitions(List.of(step))));
        schema.dropIfExists(step.wanted().id());
      }
    }
    for (TablePlan step : steps) {
      if (step.creates()) {
        indexParents(step.wanted());
        schema.create(
            DeferredIndexes.expected(targets.of(step.source()), step.wanted()),
            step.described().autoIncrement());
      } else if (step.encrypts()) {
        schema.encrypt(step.wanted());
      }
    }
    for (TablePlan step : steps) {
      TargetTable owned = requireNonNull(targets.of(step.source()));
      owned.estimate(step.described().estimatedRows());
      if (step.action() == Action.KEEP) {
        targets.define(owned, step.wanted(), true);
      } else {
        targets.follow(owned, step.wanted(), here);
      }
    }
    if (schemas.complete()) {
      Set<TableId> listed = steps.stream().map(TablePlan::source).collect(Collectors.toSet());
      List.copyOf(targets.all()).stream()
          .filter(owned -> !listed.contains(owned.source()))
          .forEach(targets::release);
      state.catalogApplied(schemas.scope(), schemas.checksums());
      selection.warnOfUnusedRenames(schemas.scope());
    }
    boolean usedForce = steps.stream().anyMatch(TablePlan::drops);
    if (force && (usedForce || (schemas.complete() && state.force() == Force.ACTING))) {
      state.spendForce();
    }
  }

  /** A foreign key may rest on a plain index of its parent, so parents keep theirs. */
  private void deferIndexes(List<TablePlan> steps) {
    Set<TableId> parents =
        Stream.concat(
                steps.stream().map(TablePlan::wanted),
                targets.all().stream().map(TargetTable::definition))
            .filter(Objects::nonNull)
            .flatMap(table -> table.foreignKeys().stream())
            .map(ForeignKey::parent)
            .collect(Collectors.toSet());
    for (TablePlan step : steps) {
      TableDefinition wanted = step.wanted();
      if (step.creates()) {
        requireNonNull(targets.of(step.source()))
            .unindexed(
                !parents.contains(wanted.id())
                    && !Definitions.withoutPlainIndexes(wanted).equals(wanted));
      }
    }
  }

  /** A parent whose copy began before it had this child may still lack its indexes. */
  private void indexParents(TableDefinition child) {
    for (ForeignKey key : child.foreignKeys()) {
      TargetTable parent = targets.at(key.parent());
      if (parent != null) {
        DeferredIndexes.build(schema, parent);
      }
    }
  }
}
