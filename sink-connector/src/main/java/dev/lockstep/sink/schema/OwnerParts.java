package dev.lockstep.sink.schema;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.schema.CreateTableParser;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.table.ShadowTables;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.sink.destination.TargetSchema;
import dev.lockstep.sink.destination.TargetSchema.DdlFailed;
import dev.lockstep.sink.diff.Definitions;
import dev.lockstep.sink.tables.Departures;
import dev.lockstep.sink.tables.TargetTable;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tells the columns and indexes that a target's owner has added from the source's. The stored
 * definition leaves them out, which is how they are known. Before the sink changes a table, they
 * are noted in its {@link Departures}. The rest of the sink sees the table without those columns.
 */
final class OwnerParts {
  private static final Logger LOG = LoggerFactory.getLogger(OwnerParts.class);

  private OwnerParts() {}

  /**
   * The owner's columns at a schema record. A column that the source has, or that is {@code
   * withheld}, is the owner's only if that was known before.
   */
  static List<String> columns(
      @Nullable TargetTable held,
      TableDefinition wanted,
      TableDefinition actual,
      Predicate<String> withheld) {
    List<String> noted = held == null ? List.of() : held.departures().ownColumns();
    List<String> extra =
        held != null && held.definition() != null
            ? columns(held, actual)
            : Definitions.optionalExtraColumns(wanted, actual).stream()
                .filter(name -> noted.contains(name) || !withheld.test(name))
                .toList();
    return extra.stream()
        .filter(
            name ->
                noted.contains(name)
                    || wanted.columnNames().stream().noneMatch(name::equalsIgnoreCase))
        .toList();
  }

  private static List<String> columns(TargetTable table, TableDefinition actual) {
    List<String> noted = table.departures().ownColumns();
    if (table.departures().altering()) {
      return noted;
    }
    TableDefinition stored = requireNonNull(table.definition());
    List<String> optional = Definitions.optionalExtraColumns(stored, actual);
    // A column stays the owner's when the source takes the table's key away.
    return actual.columnNames().stream()
        .filter(name -> optional.contains(name) || (stored.key().isEmpty() && noted.contains(name)))
        .toList();
  }

  /** Why a table with these columns of the owner's cannot have that definition; null if it can. */
  static @Nullable String obstacle(
      TableDefinition wanted, TableDefinition actual, List<String> own) {
    List<String> stored =
        actual.columns().stream()
            .filter(column -> own.contains(column.name()) && !column.generated())
            .map(column -> Names.quote(column.name()))
            .toList();
    return stored.isEmpty() || !wanted.key().isEmpty()
        ? null
        : "The source's table has lost its key, so the values in the columns %s of %s cannot stay with their rows. Give it a key again. Or copy those values elsewhere, and drop the columns on the target."
            .formatted(stored, wanted.id());
  }

  /** A shadow table has none, since it has only copied the definitions of the owner's columns. */
  static boolean hasOwnValues(TargetTable table) {
    return !table.departures().ownColumns().isEmpty()
        && ShadowTables.withOriginals(table.source()).size() == 1;
  }

  /**
   * The owner's indexes. Where the stored definition cannot tell them, every index counts that
   * {@code wanted} lacks.
   */
  static List<String> indexes(
      @Nullable TargetTable table, TableDefinition wanted, TableDefinition actual) {
    if (table == null || !canTellIndexes(table)) {
      return Definitions.extraIndexes(wanted, actual);
    }
    return table.departures().altering()
        ? table.departures().ownIndexes()
        : Definitions.extraIndexes(requireNonNull(table.definition()), actual);
  }

  /** Format 1 stored a table as it was after DDL, with the owner's indexes. */
  private static boolean canTellIndexes(TargetTable table) {
    return table.definition() != null
        && (table.confirmed() || table.departures().notedIndexes() != null);
  }

  /** Notes the owner's columns and indexes. Returns false if the target lacks the table. */
  static boolean note(TargetSchema schema, TargetTable table) {
    TableDefinition found = schema.definition(table.target());
    if (found != null) {
      note(table, found);
    }
    return found != null;
  }

  static void note(TargetTable table, TableDefinition found) {
    TableDefinition actual = noteColumns(table, found);
    if (canTellIndexes(table)) {
      table.depart(table.departures().withOwnIndexes(indexes(table, actual, actual), false));
    }
  }

  /** Notes the owner's columns, and returns the table without them. */
  static TableDefinition noteColumns(TargetTable table, TableDefinition actual) {
    List<String> own = columns(table, actual);
    table.depart(table.departures().withOwnColumns(own));
    return Definitions.withoutColumns(actual, own);
  }

  /** The table as the target has it now, without the owner's columns that were noted. */
  static TableDefinition read(TargetSchema schema, TargetTable table) {
    TableDefinition definition = schema.definition(table.target());
    if (definition == null) {
      throw new Refusal(
          "Target table %s vanished while DDL was applied to it. Restart the task to copy it again."
              .formatted(table.target()));
    }
    return Definitions.withoutColumns(definition, table.departures().ownColumns());
  }

  /** The same, without the owner's indexes either. */
  static TableDefinition readWithoutIndexes(TargetSchema schema, TargetTable table) {
    return Definitions.withoutIndexes(read(schema, table), table.departures().ownIndexes());
  }

  /** Stores the table's definition as the sink's own DDL has left it. */
  static void redefine(SchemaContext context, TargetTable table) {
    context.tables().define(table, readWithoutIndexes(context.schema(), table), false);
    Departures departures = table.departures();
    if (departures.altering()) {
      table.depart(departures.withOwnIndexes(departures.ownIndexes(), false));
    }
  }

  /** Notes the clauses of the owner's indexes, which must be stored before the table is dropped. */
  static void keepIndexesForRebuild(
      TargetSchema schema, TargetTable table, TableDefinition wanted) {
    if (canTellIndexes(table)) {
      TableDefinition actual = read(schema, table);
      keepIndexes(table, indexes(table, wanted, actual), actual);
    }
  }

  /** Has the table get these indexes of {@code model} at the next schema record. */
  static void keepIndexes(TargetTable table, List<String> names, TableDefinition model) {
    Set<String> clauses = new LinkedHashSet<>(table.departures().indexesToRestore());
    CreateTableParser.parse(model).indexes().stream()
        .filter(index -> names.contains(index.name()))
        .forEach(index -> clauses.add(index.toString()));
    table.depart(table.departures().withIndexesToRestore(List.copyOf(clauses)));
  }

  /**
   * Puts the owner's indexes back on the rebuilt table. One whose columns or name the source has
   * taken away is lost.
   */
  static void restoreIndexes(TargetSchema schema, TargetTable table, TableDefinition wanted) {
    for (String clause : table.departures().indexesToRestore()) {
      try {
        schema.alter(wanted, List.of("ADD " + clause));
      } catch (DdlFailed e) {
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
