package dev.lockstep.sink.schema;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.schema.ColumnClause;
import dev.lockstep.common.schema.CreateTableParser;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.sink.destination.TargetSchema;
import dev.lockstep.sink.diff.Definitions;
import dev.lockstep.sink.state.Committer;
import dev.lockstep.sink.tables.TargetTable;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Takes a table's last virtual columns off while rows are written for which MySQL cannot compute
 * them, and puts them back. Neither reads a row. Like all DDL both commit, so nothing may be
 * written and uncommitted.
 */
public final class VirtualColumns {
  private VirtualColumns() {}

  /**
   * Drops the columns. It reads from the target which ones are there and have no index of the
   * owner's, so it can run twice.
   */
  public static void drop(TargetSchema schema, TargetTable table, Committer committer)
      throws InterruptedException {
    TableDefinition definition = requireNonNull(table.definition());
    Optional.ofNullable(schema.definition(table.target()))
        .ifPresent(actual -> OwnerParts.noteColumns(table, actual));
    table.depart(table.departures().withVirtualDropped(true));
    committer.commit();
    List<String> columns = Definitions.droppableVirtualColumns(OwnerParts.read(schema, table));
    if (!columns.isEmpty()) {
      alter(
          schema,
          definition,
          columns.stream().map(name -> "DROP COLUMN " + Names.quote(name)).toList());
    }
  }

  /** Adds the columns again. It reads from the target which are missing, so it can run twice. */
  public static void restore(TargetSchema schema, TargetTable table) {
    if (!table.departures().virtualDropped()) {
      return;
    }
    TableDefinition definition = requireNonNull(table.definition());
    TableDefinition actual = schema.definition(table.target());
    List<String> clauses = new ArrayList<>();
    String place = " FIRST";
    for (ColumnClause column : CreateTableParser.parse(definition).columns()) {
      if (column.isVirtual()
          && actual != null
          && actual.columns().stream().noneMatch(found -> found.name().equals(column.name()))) {
        clauses.add("ADD COLUMN " + column.sql(false) + place);
      }
      place = " AFTER " + Names.quote(column.name());
    }
    if (!clauses.isEmpty()) {
      alter(schema, definition, clauses);
    }
    table.depart(table.departures().withVirtualDropped(false));
  }

  private static void alter(TargetSchema schema, TableDefinition table, List<String> clauses) {
    try {
      schema.alter(table, clauses);
    } catch (TargetSchema.DdlFailed e) {
      throw new Refusal(
          "Table %s has a row for which MySQL cannot compute a virtual column, and the target cannot take the column off and on to store it: %s. Correct that row on the source and drop the table on the target, or exclude the table; then restart the task."
              .formatted(table.id(), e.getMessage()));
    }
  }
}
