package dev.lockstep.sink.schema;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.sink.destination.TargetSchema;
import dev.lockstep.sink.diff.Definitions;
import dev.lockstep.sink.tables.TargetTable;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The columns that a target's owner has added to a table. The rest of the sink sees the table
 * without them.
 */
final class OwnColumns {
  private OwnColumns() {}

  /**
   * The owner's columns of a table whose definition the sink has stored, and has not changed since.
   */
  static List<String> of(TargetTable table, TableDefinition actual) {
    if (table.departures().altering()) {
      return table.departures().ownColumns();
    }
    TableDefinition stored = requireNonNull(table.definition());
    List<String> optional = Definitions.optionalExtraColumns(stored, actual);
    // A column stays the owner's when the source takes the table's key away.
    return actual.columnNames().stream()
        .filter(
            name ->
                optional.contains(name)
                    || (stored.key().isEmpty() && table.departures().ownColumns().contains(name)))
        .toList();
  }

  /**
   * Notes the owner's columns, which must be stored before a statement changes the table. Returns
   * the table without them.
   */
  static TableDefinition note(TargetTable table, TableDefinition actual) {
    set(table, of(table, actual));
    return hidden(table, actual);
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

  static void set(TargetTable table, List<String> columns) {
    table.depart(table.departures().withOwnColumns(columns));
  }

  /** The table without the owner's columns that were noted. */
  static TableDefinition hidden(TargetTable table, TableDefinition actual) {
    return Definitions.withoutColumns(actual, table.departures().ownColumns());
  }

  /** The table as the target has it now, without the owner's columns that were noted. */
  static TableDefinition readWithout(TargetSchema schema, TargetTable table) {
    TableDefinition definition = schema.definition(table.target());
    if (definition == null) {
      throw new Refusal(
          "Target table %s vanished while DDL was applied to it. Restart the task to copy it again."
              .formatted(table.target()));
    }
    return hidden(table, definition);
  }
}
