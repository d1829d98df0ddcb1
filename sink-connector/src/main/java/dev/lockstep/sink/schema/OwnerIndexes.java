package dev.lockstep.sink.schema;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.schema.CreateTableParser;
import dev.lockstep.common.schema.IndexClause;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.sink.destination.TargetSchema;
import dev.lockstep.sink.diff.Definitions;
import dev.lockstep.sink.tables.TargetTable;
import dev.lockstep.sink.tables.TargetTables;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The indexes that a target's owner has added to a table. The stored definition leaves them out,
 * which is how they are known; while the sink changes the table, its {@link Shaping} lists them.
 */
final class OwnerIndexes {
  private static final Logger LOG = LoggerFactory.getLogger(OwnerIndexes.class);

  private OwnerIndexes() {}

  /**
   * Where the stored definition may be the owner's too, every index counts that {@code wanted}
   * lacks.
   */
  static List<String> of(
      @Nullable TargetTable table, TableDefinition wanted, TableDefinition actual) {
    if (table == null || !canTell(table)) {
      return Definitions.extraIndexes(wanted, actual);
    }
    return table.departures().altering()
        ? noted(table)
        : Definitions.extraIndexes(requireNonNull(table.definition()), actual);
  }

  /** Format 1 stored a table as it was after DDL, with the owner's indexes. */
  private static boolean canTell(TargetTable table) {
    return table.definition() != null
        && (table.confirmed() || table.departures().notedIndexes() != null);
  }

  /** Notes the owner's indexes, which must be stored before a statement changes the table. */
  static void note(TargetTable table, TableDefinition actual) {
    if (canTell(table)) {
      table.depart(table.departures().withOwnIndexes(of(table, actual, actual), false));
    }
  }

  static List<String> noted(TargetTable table) {
    return table.departures().ownIndexes();
  }

  /** Stores the table as the sink's own statement has left it. */
  static void redefine(TargetTables tables, TargetTable table, TableDefinition actual) {
    tables.define(table, Definitions.withoutIndexes(actual, noted(table)), false);
    if (table.departures().altering()) {
      table.depart(table.departures().withOwnIndexes(noted(table), false));
    }
  }

  /** Notes the clauses of the owner's indexes, which must be stored before the table is dropped. */
  static void keepForRebuild(TargetTable table, TableDefinition wanted, TableDefinition actual) {
    keep(table, canTell(table) ? of(table, wanted, actual) : List.of(), actual);
  }

  /** Has the table that an online schema change swaps in get the owner's indexes of the old one. */
  static void handOver(TargetSchema schema, List<TargetTable> renamed, Renames renames) {
    for (TargetTable old : renamed) {
      for (TargetTable next : renamed) {
        List<String> lacking =
            noted(old).stream().filter(name -> !noted(next).contains(name)).toList();
        if (!lacking.isEmpty()
            && renames.putsAway(old.source())
            && renames.finalName(next.source()).equals(old.source())) {
          keep(next, lacking, OwnColumns.readWithout(schema, old));
        }
      }
    }
  }

  private static void keep(TargetTable table, List<String> names, TableDefinition actual) {
    Stream<String> clauses =
        CreateTableParser.parse(actual).indexes().stream()
            .filter(index -> names.contains(index.name()))
            .map(IndexClause::toString);
    table.depart(
        table
            .departures()
            .withIndexesToRestore(
                Stream.concat(table.departures().indexesToRestore().stream(), clauses)
                    .distinct()
                    .toList()));
  }

  /**
   * Puts the owner's indexes back on the rebuilt table. One whose columns or name the source has
   * taken away is lost.
   */
  static void restore(TargetSchema schema, TargetTable table, TableDefinition wanted) {
    for (String clause : table.departures().indexesToRestore()) {
      try {
        schema.alter(wanted, List.of("ADD " + clause));
      } catch (TargetSchema.DdlFailed e) {
        LOG.warn(
            "{} of {} was not put back after the table's rebuild: {}",
            clause,
            table.target(),
            e.getMessage());
      }
    }
    table.depart(table.departures().withIndexesToRestore(List.of()));
  }
}
