package dev.lockstep.sink.schema;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.destination.TargetSchema.DdlFailed;
import dev.lockstep.sink.destination.TargetSchema.DdlFailed.Obstacle;
import dev.lockstep.sink.diff.SchemaDiff;
import dev.lockstep.sink.tables.TargetTable;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Alters a table in place until it has the wanted definition.
 *
 * @param ownIndexes the indexes that the target's owner has added, which stay
 * @param earlier the definition whose options and comments are replaced; with null, all stay
 * @param lostColumns the columns whose values it drops or converts
 * @param rebuild the steps to run if the table cannot be altered; empty if it must not be dropped
 */
record Alter(
    TableId source,
    TableDefinition wanted,
    Reach reach,
    List<String> ownIndexes,
    @Nullable TableDefinition earlier,
    List<String> lostColumns,
    List<Step> rebuild)
    implements Step {
  private static final Logger LOG = LoggerFactory.getLogger(Alter.class);

  /** More statements than any {@link SchemaDiff#nextAlignment} needs. */
  private static final int MAX_ALIGNMENTS = 10;

  /** How much of the table may change. */
  enum Reach {
    /** Only indexes, constraints, options and comments. */
    KEYS,
    /** The columns too, since the sink's shape has changed. */
    NEW_SHAPE,
    /** The columns too, since the source's have changed and a rebuild would lose more. */
    NEW_COLUMNS
  }

  @Override
  public List<Losses.Loss> losses() {
    return lostColumns.isEmpty()
        ? List.of()
        : List.of(new Losses.Loss(wanted.id(), wanted, lostColumns));
  }

  @Override
  public void run(StepRunner runner) throws DdlFailed, InterruptedException {
    TargetTable table = runner.table(source);
    DeferredIndexes.buildForChild(runner.context, wanted);
    try {
      if (reach != Reach.KEYS) {
        alterColumns(runner, table);
      }
      align(runner, table);
    } catch (DdlFailed e) {
      if (rebuild.isEmpty() || (e.obstacle() != Obstacle.ROWS && reach != Reach.NEW_COLUMNS)) {
        throw e;
      } else if (reach == Reach.KEYS
          && table.progress().presumedEqual()
          && !diff(runner, table).lacksCheck()) {
        // Rows that are still to be replaced may break a unique index, but the source's own cannot.
        // They can break a check, if that depends on the session.
        throw new Refusal(
            "Target table %s cannot get an index that the source's table has, so its rows are not the source's: %s. Correct them, or drop the table on the target to have it copied again; then restart the task."
                .formatted(table.target(), e.getMessage()));
      }
      runner.run(rebuild);
    }
  }

  private void alterColumns(StepRunner runner, TargetTable table)
      throws DdlFailed, InterruptedException {
    DeferredIndexes.build(runner.schema, table);
    Optional<SchemaDiff> diff = SchemaDiff.between(wanted, OwnerParts.read(runner.schema, table));
    if (diff.isPresent()) {
      runner.intendToAlter(table, ownIndexes);
      LOG.info("Altering the columns of {}: {}", table.target(), diff.get().clauses());
      runner.schema.alter(wanted, List.of(diff.get().clauses()));
    }
  }

  private void align(StepRunner runner, TargetTable table) throws DdlFailed, InterruptedException {
    List<String> clauses = diff(runner, table).nextAlignment();
    if (clauses.isEmpty()) {
      return;
    }
    if (table.definition() == null) {
      // Without a definition, a restart would not take the half-altered table for the sink's.
      runner.tables.define(table, wanted, false);
    }
    runner.intendToAlter(table, ownIndexes);
    for (int done = 0; done < MAX_ALIGNMENTS && !clauses.isEmpty(); done++) {
      LOG.info(
          "Altering {} to the source's definition: {}", table.target(), String.join(", ", clauses));
      try {
        runner.schema.alter(wanted, clauses);
      } catch (DdlFailed e) {
        dropStaleForeignKeysOrThrow(runner, wanted, e);
      }
      clauses = diff(runner, table).nextAlignment();
    }
    if (SchemaDiff.between(wanted, OwnerParts.read(runner.schema, table)).isPresent()) {
      throw new DdlFailed(Obstacle.OTHER, "it makes other indexes of the same statement");
    }
  }

  private SchemaDiff diff(StepRunner runner, TargetTable table) {
    return new SchemaDiff(wanted, OwnerParts.read(runner.schema, table), ownIndexes, earlier);
  }

  /**
   * A table that waits for its own definition still has its old foreign keys, which can hold on to
   * a name or to a parent's old columns. Drops those in the way, and throws if there are none.
   */
  static void dropStaleForeignKeysOrThrow(
      StepRunner runner, TableDefinition wanted, DdlFailed failure)
      throws DdlFailed, InterruptedException {
    boolean any = false;
    if (failure.obstacle() == Obstacle.DEFINITION) {
      for (TargetTable other : runner.tables.unsettled()) {
        if (other.waiting() && !other.target().equals(wanted.id())) {
          any |= dropStaleForeignKeys(runner, other, wanted);
        }
      }
    }
    if (!any) {
      throw failure;
    }
  }

  /** Leaves a table alone that its owner has changed. Returns whether it dropped any key. */
  private static boolean dropStaleForeignKeys(
      StepRunner runner, TargetTable other, TableDefinition wanted)
      throws DdlFailed, InterruptedException {
    TableDefinition known = other.definition();
    if (known == null
        || dropsOfKeysInTheWay(known, wanted).isEmpty()
        || runner.schema.definition(other.target()) == null) {
      return false;
    }
    TableDefinition actual = OwnerParts.read(runner.schema, other);
    List<String> drops = dropsOfKeysInTheWay(actual, wanted);
    if (drops.isEmpty()
        || (!other.departures().altering() && SchemaDiff.between(known, actual).isPresent())) {
      return false;
    }
    runner.intendToAlter(other, OwnerParts.indexes(other, known, actual));
    runner.schema.alter(actual, drops);
    OwnerParts.redefine(runner.context, other);
    return true;
  }

  private static List<String> dropsOfKeysInTheWay(TableDefinition other, TableDefinition wanted) {
    boolean sameDatabase = other.id().database().equals(wanted.id().database());
    return other.foreignKeys().stream()
        .filter(
            key ->
                key.parent().equals(wanted.id())
                    || (sameDatabase
                        && wanted.foreignKeys().stream()
                            .anyMatch(own -> own.name().equalsIgnoreCase(key.name()))))
        .map(key -> "DROP FOREIGN KEY " + Names.quote(key.name()))
        .toList();
  }
}
