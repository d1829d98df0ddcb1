package dev.lockstep.sink.schema;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.sequence.Checkpoint;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.destination.CannotSave;
import dev.lockstep.sink.destination.TargetSchema;
import dev.lockstep.sink.destination.TargetSchema.DdlFailed;
import dev.lockstep.sink.state.Committer;
import dev.lockstep.sink.state.SinkState;
import dev.lockstep.sink.tables.Departures;
import dev.lockstep.sink.tables.TargetTable;
import dev.lockstep.sink.tables.TargetTables;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Runs the steps for one schema record or statement. The guards that all steps share are here:
 * approval, the stored intent, saving rows before a loss, and setting a table aside when one of its
 * steps fails.
 */
final class StepRunner {
  final SchemaContext context;
  final TargetSchema schema;
  final SinkState state;
  final TargetTables tables;

  /** The tables whose rows this run has begun to reconcile. */
  final Set<TargetTable> reconciling = new LinkedHashSet<>();

  /** The target tables that {@link CreateAhead} has created, until their own steps are run. */
  final Set<TableId> createdAhead = new HashSet<>();

  private final Committer committer;
  private final Origin origin;
  private final Set<TargetTable> saved = new HashSet<>();
  private final Set<TableId> failed = new HashSet<>();

  StepRunner(SchemaContext context, Committer committer, Origin origin) {
    this.context = context;
    this.schema = context.schema();
    this.state = context.state();
    this.tables = context.tables();
    this.committer = committer;
    this.origin = origin;
  }

  /**
   * Has all of the steps approved before it runs the first. A table whose step fails is set aside
   * and its other steps are skipped, while the other tables go on. A step that finds other steps
   * necessary passes them to this method too.
   */
  void run(List<Step> steps) throws InterruptedException {
    origin.requireApproval(
        context, steps.stream().flatMap(step -> step.losses().stream()).toList());
    for (Step step : steps) {
      try {
        if (!failed.contains(step.source())) {
          step.run(this);
        }
      } catch (DdlFailed e) {
        setAside(table(requireNonNull(step.source())), e);
      } catch (CannotSave e) {
        setAside(table(requireNonNull(step.source())), e);
      }
    }
  }

  boolean hasFailed(TableId source) {
    return failed.contains(source);
  }

  /** The table of a source that the sink has claimed. */
  TargetTable table(TableId source) {
    return requireNonNull(tables.of(source));
  }

  void commit() throws InterruptedException {
    committer.commit();
  }

  /** Commits which statement is about to run, since DDL commits apart from the checkpoint. */
  void intend(Checkpoint.@Nullable Intent intent) throws InterruptedException {
    state.intend(intent);
    commit();
  }

  /**
   * Commits that the table is about to be altered, so that a restart does not take a half-altered
   * table for the owner's work.
   */
  void intendToAlter(TargetTable table, List<String> ownIndexes) throws InterruptedException {
    table.depart(table.departures().withOwnIndexes(ownIndexes, true));
    commit();
  }

  /** Saves all of the table's rows in {@code displaced_rows}, once in a run. */
  void saveRows(TargetTable table) throws CannotSave, InterruptedException {
    if (!saved.contains(table)) {
      commit();
      context.destination().savedRows().saveAll(table.target());
      commit();
      saved.add(table);
      table.editProgress().forgetSaveFailure();
    }
  }

  private void setAside(TargetTable table, CannotSave failure) {
    setAside(
        table,
        "The source's definition has changed so that the sink must drop the table or some of its"
            + " columns, and it may hold rows that exist nowhere else. "
            + failure.getMessage());
    // The next schema record tries again, whatever the room.
    table.editProgress().cannotSave(requireNonNull(failure.getMessage()), Long.MIN_VALUE);
  }

  private void setAside(TargetTable table, DdlFailed failure) {
    Departures departures = table.departures();
    if (departures.altering() && schema.definition(table.target()) == null) {
      // The sink has made no table, so one that appears under this name is not its own.
      table.depart(departures.withOwnIndexes(departures.ownIndexes(), false));
    } else if (departures.altering() && table.definition() != null) {
      OwnerParts.redefine(context, table);
    }
    String error = String.valueOf(failure.getMessage()).replaceFirst("\\.$", "");
    List<String> ownColumns = departures.ownColumns();
    setAside(
        table,
        "The target cannot give %s the source's definition: %s. Remove the cause on either server, or exclude the table."
                .formatted(table.target(), error)
            + (ownColumns.isEmpty()
                ? ""
                : " A rebuild would lose the values in its own columns %s: save those, and drop the table on the target to have it copied again."
                    .formatted(ownColumns)));
    if (saved.contains(table)) {
      // It takes no changes while it is set aside, so the next try need not save it again.
      table.editProgress().nothingToSave();
    }
  }

  private void setAside(TargetTable table, String reason) {
    failed.add(table.source());
    tables.setAside(table, reason);
  }
}
