package dev.lockstep.sink.schema;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.sequence.Checkpoint;
import dev.lockstep.common.shape.Selection;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.destination.CannotSave;
import dev.lockstep.sink.destination.TargetSchema.DdlFailed;
import dev.lockstep.sink.destination.TargetSchema.NewTable;
import dev.lockstep.sink.diff.Definitions;
import dev.lockstep.sink.tables.CopyCause;
import dev.lockstep.sink.tables.TargetTable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One change to the target's tables or to the sink's state. Planners make steps, and only a {@link
 * StepRunner} runs them. The short ones are declared here, and the longer ones in their own files.
 */
sealed interface Step
    permits Step.Select,
        Step.Commit,
        Step.IntendDrop,
        Step.Refuse,
        Step.DefineDatabase,
        Step.Claim,
        Step.ClaimNew,
        Step.AwaitRecord,
        Step.SetAside,
        Step.Unconfirm,
        Step.Rejoin,
        Step.BuildIndexes,
        Step.IntendCreate,
        Step.HandOverIndexes,
        Step.TryCreating,
        Step.SaveRows,
        Step.Drop,
        Step.Remove,
        Step.Create,
        CreateAhead,
        Alter,
        Follow,
        Replay,
        ReadBack,
        Conclude {

  void run(StepRunner runner) throws DdlFailed, CannotSave, InterruptedException;

  /** The source table that is set aside if the step fails; null if it has no single table. */
  default @Nullable TableId source() {
    return null;
  }

  /** What the step destroys on the target without {@code force}. */
  default List<Losses.Loss> losses() {
    return List.of();
  }

  /** Moves the sink's selection on to a schema record. */
  record Select(Selection selection) implements Step {
    @Override
    public void run(StepRunner runner) {
      runner.state.selected(selection);
    }
  }

  /** Notes that a table had all of the source's rows and columns when the stream began. */
  record Rejoin(TableId source) implements Step {
    @Override
    public void run(StepRunner runner) {
      runner.table(source).editProgress().rejoin();
    }
  }

  /** Makes the steps so far durable, which also shows that this task is not fenced. */
  record Commit() implements Step {
    @Override
    public void run(StepRunner runner) throws InterruptedException {
      runner.state.acceptTarget();
      runner.commit();
    }
  }

  /**
   * Commits that a DROP is about to run, which tells a restart why tables are gone. A DROP can run
   * twice, so its intent needs no fingerprint.
   */
  record IntendDrop(Position txn) implements Step {
    @Override
    public void run(StepRunner runner) throws InterruptedException {
      runner.intend(new Checkpoint.Intent(txn, ""));
    }
  }

  /**
   * Stops the task. It first stores the definitions that the refusal asks the operator to give
   * these tables, so that the check at the next start passes once that is done.
   */
  record Refuse(Refusal refusal, Map<TargetTable, TableDefinition> expected) implements Step {
    @Override
    public void run(StepRunner runner) throws InterruptedException {
      expected.forEach(
          (table, wanted) -> {
            String key = table.keySignature();
            runner.tables.define(table, wanted, true);
            table.editProgress().redefined(!key.equals(table.keySignature()));
          });
      if (!expected.isEmpty()) {
        runner.commit();
      }
      throw refusal;
    }
  }

  /** Has a database exist with this default collation. No table depends on that, so it may fail. */
  record DefineDatabase(String database, String collation) implements Step {
    private static final Logger LOG = LoggerFactory.getLogger(DefineDatabase.class);

    @Override
    public void run(StepRunner runner) {
      try {
        runner.schema.defineDatabase(database, collation);
      } catch (DdlFailed e) {
        LOG.warn(
            "Database {} cannot be created or altered to have the source's default collation {}. Do"
                + " that by hand, or grant the sink CREATE and ALTER on it. The target answered:"
                + " {}",
            Names.quote(database),
            collation,
            e.getMessage());
      }
    }
  }

  /**
   * Takes a table's name on the target if the sink does not hold it yet, and stores what the schema
   * record and the target tell of the table beside its definition.
   *
   * @param stops whether a table that takes changes must pass them over until its new copy
   */
  record Claim(TableId source, WantedDefinition wanted, List<String> ownColumns, boolean stops)
      implements Step {
    @Override
    public void run(StepRunner runner) {
      TargetTable table = runner.tables.of(source);
      if (table == null || (stops && table.takesChanges())) {
        table =
            runner.tables.claim(
                source, wanted.target(), "It is being copied.", CopyCause.EXPLAINED);
      }
      table.lineage(wanted.described().lineage());
      table.estimate(wanted.described().estimatedRows());
      table.depart(table.departures().withOwnColumns(ownColumns));
    }
  }

  /** Takes the name of a table that a statement creates, and that has begun no cascade yet. */
  record ClaimNew(TableId source, TableId target) implements Step {
    @Override
    public void run(StepRunner runner) {
      runner.tables.claimNew(source, target, "It is being created.", CopyCause.EXPLAINED);
    }
  }

  /** Sets a table aside, and claims it first if it is new to the sink. */
  record SetAside(TableId source, String reason) implements Step {
    @Override
    public void run(StepRunner runner) {
      if (runner.tables.of(source) == null) {
        runner.tables.claim(source, runner.context.targetOf(source), reason);
      }
      runner.tables.setAside(runner.table(source), reason);
    }
  }

  /**
   * Has the next schema record compare a table again, since the source has run a statement on it
   * that the target has not.
   *
   * @param failed whether the target has tried the statement, which ends the table's proof
   */
  record Unconfirm(TargetTable table, boolean failed) implements Step {
    @Override
    public void run(StepRunner runner) {
      runner.tables.define(table, requireNonNull(table.definition()), false);
      if (failed) {
        table.editProgress().redefined(false);
      }
    }
  }

  /**
   * Has the tables of a statement that is not replayed wait for a schema record.
   *
   * @param renamed the target tables whose names, or whose columns' names, it changes. Their
   *     children wait too, since their foreign keys still have the old names on the target.
   */
  record AwaitRecord(List<TableId> sources, Set<TableId> renamed) implements Step {
    @Override
    public void run(StepRunner runner) {
      for (TableId source : sources) {
        TableId target = runner.context.targetOf(source);
        runner.tables.claim(
            source, target, "DDL on it could not be replayed.", CopyCause.EXPLAINED);
      }
      String why = "DDL on a table that it refers to could not be replayed.";
      for (TargetTable table : runner.tables.childrenOf(renamed)) {
        if (table.takesChanges()) {
          runner.tables.awaitSchema(table, why, CopyCause.EXPLAINED);
        }
      }
    }
  }

  /** Builds the indexes that these tables were created without. */
  record BuildIndexes(List<TargetTable> tables) implements Step {
    @Override
    public void run(StepRunner runner) {
      tables.forEach(table -> DeferredIndexes.build(runner.schema, table));
    }
  }

  /**
   * Notes that a table is about to be created, once any table of its name is gone. If a crash
   * follows, and the next schema record has another definition, the sink then knows the table for
   * its own work.
   *
   * @param ownIndexes the owner's indexes on the table that it replaces
   * @param unindexed whether it gets its plain indexes only after its copy
   */
  record IntendCreate(TableId source, List<String> ownIndexes, boolean unindexed) implements Step {
    @Override
    public void run(StepRunner runner) {
      TargetTable table = runner.table(source);
      table.depart(table.departures().withOwnIndexes(ownIndexes, true).withUnindexed(unindexed));
    }
  }

  /** Has the table that an online schema change swaps in get the owner's indexes of the old one. */
  record HandOverIndexes(TargetTable old, TargetTable next) implements Step {
    @Override
    public void run(StepRunner runner) {
      List<String> lacking = new ArrayList<>(old.departures().ownIndexes());
      lacking.removeAll(next.departures().ownIndexes());
      OwnerParts.keepIndexes(next, lacking, OwnerParts.read(runner.schema, old));
    }
  }

  /**
   * Fails unless the target would create the table again once it is dropped, and notes the owner's
   * indexes that are to be put back then.
   *
   * @param changing the target tables that the same schema record creates or alters
   */
  record TryCreating(TableId source, TableDefinition wanted, Set<TableId> changing)
      implements Step {
    @Override
    public void run(StepRunner runner) throws DdlFailed {
      Set<TableId> unsettled = new HashSet<>(changing);
      unsettled.add(wanted.id());
      runner.tables.unsettled().stream()
          .filter(other -> other.waiting() && !other.progress().isSetAside())
          .forEach(other -> unsettled.add(other.target()));
      DeferredIndexes.buildForChild(runner.context, wanted);
      runner.schema.tryCreating(wanted, unsettled);
      OwnerParts.keepIndexesForRebuild(runner.schema, runner.table(source), wanted);
    }
  }

  /** Saves all rows of a table that is about to lose values, if some may exist nowhere else. */
  record SaveRows(TableId source) implements Step {
    @Override
    public void run(StepRunner runner) throws CannotSave, InterruptedException {
      if (runner.table(source).progress().mayHoldOwnRows()) {
        runner.saveRows(runner.table(source));
      }
    }
  }

  /**
   * Drops a target table in order to create it again.
   *
   * @param wanted null if a statement of the source creates it
   * @param forced whether an operator has asked for it by force=true, so it needs no approval
   */
  record Drop(TableId source, TableId target, @Nullable TableDefinition wanted, boolean forced)
      implements Step {
    private static final Logger LOG = LoggerFactory.getLogger(Drop.class);

    @Override
    public List<Losses.Loss> losses() {
      return forced ? List.of() : List.of(new Losses.Loss(target, wanted, List.of()));
    }

    @Override
    public void run(StepRunner runner) {
      LOG.warn(
          "To copy it afresh, dropping {}",
          new Losses(runner.schema).ofTables(Collections.singletonMap(target, wanted), forced));
      runner.schema.dropIfExists(target);
    }
  }

  /**
   * Gives up the tables that the source no longer has under their names. All rows are saved first,
   * since saving commits, and a restart must find either all of the tables or none.
   *
   * @param dropped those that are dropped and forgotten. One whose own rows or columns cannot be
   *     saved is released instead.
   * @param released those that are left to their owner, while they live on in the source under
   *     other names
   */
  record Remove(List<TargetTable> dropped, List<TargetTable> released) implements Step {
    private static final Logger LOG = LoggerFactory.getLogger(Remove.class);

    @Override
    public List<Losses.Loss> losses() {
      return dropped.stream()
          .map(table -> new Losses.Loss(table.target(), null, List.of()))
          .toList();
    }

    @Override
    public void run(StepRunner runner) throws InterruptedException {
      List<TargetTable> unsaved = new ArrayList<>();
      for (TargetTable table : dropped) {
        if (!save(runner, table)) {
          unsaved.add(table);
        }
      }
      // A drop would hide the cascades that lead on from a released table.
      released.forEach(runner.tables::releaseOutOfScope);
      for (TargetTable table : dropped) {
        if (unsaved.contains(table)) {
          runner.tables.release(table);
          continue;
        }
        // Without a definition, the sink has only claimed the name, and the table is not its own.
        if (table.definition() != null) {
          runner.schema.dropIfExists(table.target());
        }
        runner.tables.remove(table);
      }
    }

    /** Returns false if the table has values that need saving, and that cannot be saved. */
    private static boolean save(StepRunner runner, TargetTable table) throws InterruptedException {
      try {
        if (table.definition() != null
            && (table.progress().mayHoldOwnRows() || OwnerParts.hasOwnValues(table))) {
          runner.saveRows(table);
        }
        return true;
      } catch (CannotSave e) {
        LOG.warn(
            "The source has dropped or renamed {}. The target keeps it, since it may hold values"
                + " that exist nowhere else, and displaced.max.bytes has no room for them.",
            table.target());
        return false;
      }
    }
  }

  /** Creates a table, without the indexes that are deferred. */
  record Create(TableId source, WantedDefinition wanted) implements Step {
    @Override
    public void run(StepRunner runner) throws DdlFailed, InterruptedException {
      if (runner.createdAhead.remove(wanted.target())) {
        return;
      }
      TableDefinition whole = wanted.definition();
      NewTable table = table(runner);
      DeferredIndexes.buildForChild(runner.context, whole);
      try {
        runner.schema.create(table.definition(), table.autoIncrement());
      } catch (DdlFailed e) {
        Alter.dropStaleForeignKeysOrThrow(runner, whole, e);
        runner.schema.create(table.definition(), table.autoIncrement());
      }
      runner.run(alignment(runner));
    }

    NewTable table(StepRunner runner) {
      TableDefinition whole = wanted.definition();
      return new NewTable(
          runner.table(source).departures().unindexed()
              ? Definitions.withoutLastPlainIndexes(whole)
              : whole,
          wanted.described().autoIncrement());
    }

    /** MySQL may name or order the indexes of foreign keys otherwise than on the source. */
    List<Step> alignment(StepRunner runner) {
      TableDefinition created = table(runner).definition();
      return created.foreignKeys().isEmpty()
          ? List.of()
          : List.of(
              new Alter(source, created, Alter.Reach.KEYS, List.of(), null, List.of(), List.of()));
    }
  }
}
