package dev.lockstep.sink.schema;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.sink.destination.TargetSchema;
import dev.lockstep.sink.diff.Definitions;
import dev.lockstep.sink.tables.TargetTable;
import org.jspecify.annotations.Nullable;

/**
 * Builds the indexes that a table was created without. That it lacks them is stored before the
 * table is created and cleared after the build, and the missing indexes are read from the target,
 * so a crash at any point is safe.
 */
public final class DeferredIndexes {

  private DeferredIndexes() {}

  /** What the target's table must at least have now, for the source's definition. */
  static TableDefinition expected(@Nullable TargetTable table, TableDefinition wanted) {
    return table != null && table.departures().unindexed()
        ? Definitions.withoutPlainIndexes(wanted)
        : wanted;
  }

  /** Like all DDL this commits, so nothing may be written and uncommitted. */
  public static void build(TargetSchema schema, TargetTable table) {
    if (table.departures().unindexed() && table.takesChanges()) {
      VirtualColumns.restore(schema, table);
      schema.addMissingIndexes(requireNonNull(table.definition()));
      table.depart(table.departures().withUnindexed(false));
    }
  }
}
