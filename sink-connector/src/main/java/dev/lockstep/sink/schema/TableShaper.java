package dev.lockstep.sink.schema;

import dev.lockstep.common.table.ForeignKey;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.sink.destination.TargetSchema;
import dev.lockstep.sink.destination.TargetSchema.DdlFailed;
import dev.lockstep.sink.destination.TargetSchema.DdlFailed.Obstacle;
import dev.lockstep.sink.diff.Alignment;
import dev.lockstep.sink.diff.Definitions;
import dev.lockstep.sink.diff.SchemaDiff;
import dev.lockstep.sink.state.Committer;
import dev.lockstep.sink.tables.TargetTable;
import dev.lockstep.sink.tables.TargetTables;
import java.util.List;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Creates or alters one target table to the definition in a schema record. */
final class TableShaper {
  private static final Logger LOG = LoggerFactory.getLogger(TableShaper.class);

  /** More than any {@link Alignment} needs. */
  private static final int MAX_STEPS = 10;

  private final TargetSchema schema;
  private final TargetTables tables;
  private final Committer committer;

  TableShaper(TargetSchema schema, TargetTables tables, Committer committer) {
    this.schema = schema;
    this.tables = tables;
    this.committer = committer;
  }

  void create(TargetTable table, TablePlan plan) throws DdlFailed, InterruptedException {
    TableDefinition wanted = plan.wanted();
    TableDefinition first =
        table.departures().unindexed() ? Definitions.withoutLastPlainIndexes(wanted) : wanted;
    try {
      schema.create(first, plan.described().autoIncrement());
    } catch (DdlFailed e) {
      if (!dropStaleForeignKeys(wanted, e)) {
        throw e;
      }
      schema.create(first, plan.described().autoIncrement());
    }

    if (!wanted.foreignKeys().isEmpty()) {
      align(table, wanted, new Alignment(wanted, List.of(), null));
    }
  }

  /** Alters the columns too. The caller has the rows replaced afterwards. */
  void reshape(TargetTable table, TablePlan plan) throws DdlFailed, InterruptedException {
    DeferredIndexes.build(schema, table);
    TableDefinition actual = read(table);
    List<String> ownerIndexes = OwnerIndexes.of(table, plan.wanted(), actual);
    Optional<SchemaDiff> diff = SchemaDiff.between(plan.wanted(), actual);
    if (diff.isPresent()) {
      table.depart(table.departures().withOwnIndexes(ownerIndexes, true));
      committer.commit();
      LOG.info("Altering the columns of {}: {}", table.target(), diff.get().clauses());
      schema.alter(plan.wanted(), List.of(diff.get().clauses()));
    }
    align(
        table,
        plan.wanted(),
        new Alignment(
            plan.wanted(), ownerIndexes, table.takesChanges() ? null : table.definition()));
  }

  /**
   * Commits {@link Shaping#altering} first, so that a restart does not take a half-altered table
   * for the owner's work.
   */
  void align(TargetTable table, TableDefinition wanted, Alignment alignment)
      throws DdlFailed, InterruptedException {
    TableDefinition actual = read(table);
    List<String> clauses = alignment.next(actual);
    if (clauses.isEmpty()) {
      return;
    }
    if (table.definition() == null) {
      // Without a definition, a restart would take the half-altered table for one that is not the
      // sink's.
      tables.define(table, wanted, false);
    }
    table.depart(table.departures().withOwnIndexes(alignment.ownerIndexes(), true));
    committer.commit();
    for (int step = 0; step < MAX_STEPS && !clauses.isEmpty(); step++) {
      LOG.info(
          "Altering {} to the source's definition: {}", table.target(), String.join(", ", clauses));
      try {
        schema.alter(wanted, clauses);
      } catch (DdlFailed e) {
        if (!dropStaleForeignKeys(wanted, e)) {
          throw e;
        }
      }
      actual = read(table);
      clauses = alignment.next(actual);
    }
    if (SchemaDiff.between(wanted, actual).isPresent()) {
      throw new DdlFailed(Obstacle.OTHER, "it makes other indexes of the same statement");
    }
  }

  /**
   * A table that waits for its own definition still has its old foreign keys, which can hold on to
   * a name or to its parent's old columns. Returns whether any was in the way.
   */
  private boolean dropStaleForeignKeys(TableDefinition wanted, DdlFailed failure)
      throws DdlFailed, InterruptedException {
    boolean any = false;
    for (TargetTable other : tables.all()) {
      TableDefinition known = other.definition();
      if (failure.obstacle() != Obstacle.DEFINITION
          || known == null
          || !other.waiting()
          || other.target().equals(wanted.id())
          || inTheWay(known, wanted).isEmpty()) {
        continue;
      }
      TableDefinition found = schema.definition(other.target());
      TableDefinition actual = found == null ? null : OwnColumns.hidden(other, found);
      if (actual == null
          || inTheWay(actual, wanted).isEmpty()
          || !(other.departures().altering() || SchemaDiff.between(known, actual).isEmpty())) {
        continue;
      }
      other.depart(other.departures().withOwnIndexes(OwnerIndexes.of(other, known, actual), true));
      committer.commit();
      schema.alter(
          actual,
          inTheWay(actual, wanted).stream()
              .map(key -> "DROP FOREIGN KEY " + Names.quote(key.name()))
              .toList());
      OwnerIndexes.redefine(tables, other, read(other));
      any = true;
    }
    return any;
  }

  private static List<ForeignKey> inTheWay(TableDefinition other, TableDefinition wanted) {
    boolean sameDatabase = other.id().database().equals(wanted.id().database());
    return other.foreignKeys().stream()
        .filter(
            key ->
                key.parent().equals(wanted.id())
                    || (sameDatabase
                        && wanted.foreignKeys().stream()
                            .anyMatch(own -> own.name().equalsIgnoreCase(key.name()))))
        .toList();
  }

  private TableDefinition read(TargetTable table) {
    return OwnColumns.readWithout(schema, table);
  }
}
