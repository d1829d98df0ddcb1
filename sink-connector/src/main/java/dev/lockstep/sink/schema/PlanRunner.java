package dev.lockstep.sink.schema;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.table.ForeignKey;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.config.DdlApproval;
import dev.lockstep.sink.destination.CannotSave;
import dev.lockstep.sink.destination.Destination;
import dev.lockstep.sink.destination.TargetSchema;
import dev.lockstep.sink.destination.TargetSchema.DdlFailed;
import dev.lockstep.sink.diff.Alignment;
import dev.lockstep.sink.diff.Definitions;
import dev.lockstep.sink.schema.TablePlan.Action;
import dev.lockstep.sink.state.Committer;
import dev.lockstep.sink.tables.CopyCause;
import dev.lockstep.sink.tables.TargetTable;
import dev.lockstep.sink.tables.TargetTables;
import java.util.HashSet;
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
  private final TableRemoval removal;

  /** The tables whose rows are saved for the plan that is being run. */
  private final Set<TargetTable> saved = new HashSet<>();

  PlanRunner(
      Destination destination, TargetTables tables, Committer committer, DdlApproval approval) {
    this.schema = destination.schema();
    this.tables = tables;
    this.committer = committer;
    this.approval = approval;
    this.shaper = new TableShaper(schema, tables, committer);
    this.removal = new TableRemoval(destination, tables, committer);
  }

  /**
   * Makes sure that a table which is to be rebuilt can be created again, and saves what only it may
   * have. Returns false if either fails. The table is then set aside as it is.
   */
  boolean prepare(TablePlan plan, List<TablePlan> all) throws InterruptedException {
    TargetTable table = requireNonNull(tables.of(plan.source()));
    try {
      if (plan.action() == Action.REBUILD) {
        prepareRebuild(table, plan, all);
      } else if (!plan.lostColumns().isEmpty()) {
        saveOwnRows(table);
      }
      return true;
    } catch (DdlFailed e) {
      setAside(table, e);
    } catch (CannotSave e) {
      setAside(table, e);
    }
    return false;
  }

  private void prepareRebuild(TargetTable table, TablePlan plan, List<TablePlan> all)
      throws DdlFailed, CannotSave, InterruptedException {
    indexParents(plan.wanted());
    schema.tryCreating(
        plan.wanted(),
        Stream.concat(
                tables.all().stream()
                    .filter(
                        other ->
                            other.equals(table)
                                || (other.waiting() && !other.progress().isSetAside()))
                    .map(TargetTable::target),
                all.stream()
                    .filter(other -> other.action() != Action.KEEP || other.alignment() != null)
                    .map(other -> other.wanted().id()))
            .collect(Collectors.toSet()));
    saveOwnRows(table);
    if (table.definition() != null) {
      OwnerIndexes.keepForRebuild(table, plan.wanted(), OwnColumns.readWithout(schema, table));
    }
  }

  private void saveOwnRows(TargetTable table) throws CannotSave, InterruptedException {
    if (!saved.contains(table) && removal.saveOwnRows(table)) {
      saved.add(table);
      table.editProgress().forgetSaveFailure();
    }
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

  /** Returns false if it has set the table aside. */
  boolean run(TargetTable table, TablePlan plan, long offset) throws InterruptedException {
    try {
      shape(table, plan, offset);
      return true;
    } catch (DdlFailed e) {
      setAside(table, e);
      if (saved.contains(table)) {
        // It takes no changes while it is set aside, so the next try need not save it again.
        table.editProgress().nothingToSave();
      }
    } catch (CannotSave e) {
      setAside(table, e);
    } finally {
      saved.remove(table);
    }
    return false;
  }

  private void shape(TargetTable table, TablePlan plan, long offset)
      throws DdlFailed, CannotSave, InterruptedException {
    Alignment alignment = plan.alignment();
    if (plan.creates() || alignment != null) {
      indexParents(plan.wanted());
    }
    if (plan.creates()) {
      shaper.create(table, plan);
      return;
    }
    try {
      if (plan.altersColumns()) {
        shaper.reshape(table, plan);
      } else if (alignment != null) {
        shaper.align(table, plan.wanted(), alignment);
      }
    } catch (DdlFailed e) {
      if (!plan.ownColumns().isEmpty()
          || (e.obstacle() != DdlFailed.Obstacle.ROWS && plan.action() != Action.REDEFINE)) {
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
   * Rebuilds a table that could not be altered in place. Rows that are still to be replaced may
   * well break an index of the source's. If rows that count as the source's do, the task stops.
   */
  private void rebuild(TargetTable table, TablePlan plan, long offset, DdlFailed failure)
      throws DdlFailed, CannotSave, InterruptedException {
    if (table.progress().presumedEqual() && plan.action() != Action.RESHAPE) {
      throw new Refusal(
          "Target table %s cannot get an index that the source's table has, so its rows are not the source's: %s. Correct them, or drop the table on the target to have it copied again; then restart the task."
              .formatted(table.target(), failure.getMessage()));
    } else if (approval.holdsRebuild(offset)) {
      throw DdlApproval.rebuildRefusal(offset, losses(plan));
    }
    prepareRebuild(table, plan, List.of());
    tables.awaitSchema(table, "It is being copied.", CopyCause.SOURCE_DDL);
    committer.commit();
    drop(plan);
    shaper.create(table, plan);
  }

  private void setAside(TargetTable table, CannotSave failure) {
    tables.setAside(
        table,
        "The source's definition has changed so that the sink must drop the table or some of its"
            + " columns, and it may hold rows that exist nowhere else. "
            + failure.getMessage());
    // The next schema record tries again, whatever the room.
    table.editProgress().cannotSave(requireNonNull(failure.getMessage()), Long.MIN_VALUE);
  }

  private void setAside(TargetTable table, DdlFailed failure) {
    TableDefinition actual =
        table.departures().altering() && table.definition() != null
            ? schema.definition(table.target())
            : null;
    if (actual != null) {
      OwnerIndexes.redefine(tables, table, OwnColumns.hidden(table, actual));
    }
    tables.setAside(
        table,
        "The target cannot give %s the source's definition: %s. Remove the cause on either server, or exclude the table."
                .formatted(
                    table.target(), String.valueOf(failure.getMessage()).replaceFirst("\\.$", ""))
            + (table.departures().ownColumns().isEmpty()
                ? ""
                : " A rebuild would lose the values in its own columns %s: save those, and drop the table on the target to have it copied again."
                    .formatted(table.departures().ownColumns())));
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
        TargetTable table = requireNonNull(tables.of(plan.source()));
        table.depart(
            table
                .departures()
                .withUnindexed(
                    !parents.contains(wanted.id())
                        && !Definitions.withoutPlainIndexes(wanted).equals(wanted)));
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
