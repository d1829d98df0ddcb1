package dev.lockstep.sink.schema;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.table.ForeignKey;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.config.DdlApproval;
import dev.lockstep.sink.destination.TargetSchema;
import dev.lockstep.sink.destination.TargetSchema.DdlFailed;
import dev.lockstep.sink.diff.Alignment;
import dev.lockstep.sink.diff.Definitions;
import dev.lockstep.sink.schema.TablePlan.Action;
import dev.lockstep.sink.state.Committer;
import dev.lockstep.sink.tables.TargetTable;
import dev.lockstep.sink.tables.TargetTables;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs the DDL that a {@link TablePlan} calls for, and decides what follows when it fails. */
final class PlanRunner {
  private static final Logger LOG = LoggerFactory.getLogger(PlanRunner.class);

  private final TargetSchema schema;
  private final TargetTables tables;
  private final Committer committer;
  private final DdlApproval approval;
  private final TableShaper shaper;

  PlanRunner(TargetSchema schema, TargetTables tables, Committer committer, DdlApproval approval) {
    this.schema = schema;
    this.tables = tables;
    this.committer = committer;
    this.approval = approval;
    this.shaper = new TableShaper(schema, tables, committer);
  }

  void drop(TablePlan plan) {
    LOG.warn("To copy it afresh, dropping {}", losses(plan));
    schema.dropIfExists(plan.wanted().id());
  }

  private String losses(TablePlan plan) {
    return plan.action() == Action.FORCE
        ? new Losses(schema).of(TablePlan.definitions(List.of(plan)))
        : new Losses(schema).ofRebuild(TablePlan.definitions(List.of(plan)));
  }

  void shape(TargetTable table, TablePlan plan, long offset)
      throws DdlFailed, InterruptedException {
    Alignment alignment = plan.alignment();
    if (plan.creates() || alignment != null) {
      indexParents(plan.wanted());
    }
    if (plan.creates()) {
      shaper.create(table, plan);
      return;
    }
    try {
      if (plan.action() == Action.RESHAPE) {
        shaper.reshape(table, plan);
      } else if (alignment != null) {
        shaper.align(table, plan.wanted(), alignment);
      }
    } catch (DdlFailed e) {
      if (e.obstacle() != DdlFailed.Obstacle.ROWS || !plan.ownColumns().isEmpty()) {
        throw e;
      }
      rebuild(table, plan, offset, e);
      return;
    }
    if (plan.encrypts()) {
      schema.encrypt(plan.wanted());
    }
  }

  /**
   * Rows that are still to be replaced may break an index of the source's. Rows that should be the
   * source's may not.
   */
  private void rebuild(TargetTable table, TablePlan plan, long offset, DdlFailed failure)
      throws DdlFailed, InterruptedException {
    if (table.progress().whole() && plan.action() != Action.RESHAPE) {
      throw new Refusal(
          "Target table %s cannot get an index that the source's table has, so its rows are not the source's: %s. Correct them, or drop the table on the target to have it copied again; then restart the task."
              .formatted(table.target(), failure.getMessage()));
    } else if (approval.holdsRebuild(offset)) {
      throw DdlApproval.rebuildRefusal(offset, losses(plan));
    }
    if (table.definition() != null) {
      OwnerIndexes.keepForRebuild(table, plan.wanted(), OwnColumns.readWithout(schema, table));
    }
    tables.markAwaitingSchema(table, "It is being copied.");
    committer.commit();
    drop(plan);
    shaper.create(table, plan);
  }

  void setAside(TargetTable table, DdlFailed failure) {
    TableDefinition actual =
        table.altering() && table.definition() != null ? schema.definition(table.target()) : null;
    if (actual != null) {
      OwnerIndexes.redefine(tables, table, OwnColumns.hidden(table, actual));
    }
    tables.setAside(
        table,
        "The target cannot give %s the source's definition: %s. Remove the cause on either server, or exclude the table."
                .formatted(
                    table.target(), String.valueOf(failure.getMessage()).replaceFirst("\\.$", ""))
            + (table.own().columns().isEmpty()
                ? ""
                : " A rebuild would lose the values in its own columns %s: save those, and drop the table on the target to have it copied again."
                    .formatted(table.own().columns())));
  }

  /**
   * A foreign key may need a non-unique index of its parent, so parents' indexes are not deferred.
   */
  void deferIndexes(List<TablePlan> plans) {
    Set<TableId> parents =
        Stream.concat(
                plans.stream().map(TablePlan::wanted),
                tables.all().stream().map(TargetTable::definition))
            .filter(Objects::nonNull)
            .flatMap(table -> table.foreignKeys().stream())
            .map(ForeignKey::parent)
            .collect(Collectors.toSet());
    for (TablePlan plan : plans) {
      TableDefinition wanted = plan.wanted();
      if (plan.creates()) {
        requireNonNull(tables.of(plan.source()))
            .unindexed(
                !parents.contains(wanted.id())
                    && !Definitions.withoutPlainIndexes(wanted).equals(wanted));
      }
    }
  }

  /** A parent whose copy began before it had this child may still lack its indexes. */
  private void indexParents(TableDefinition child) {
    for (ForeignKey key : child.foreignKeys()) {
      TargetTable parent = tables.at(key.parent());
      if (parent != null) {
        DeferredIndexes.build(schema, parent);
      }
    }
  }
}
