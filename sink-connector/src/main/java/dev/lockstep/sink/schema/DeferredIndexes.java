package dev.lockstep.sink.schema;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.table.ForeignKey;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.sink.destination.TargetSchema;
import dev.lockstep.sink.tables.Departures;
import dev.lockstep.sink.tables.TargetTable;

/**
 * Builds the indexes that a table was created without. {@link Departures#unindexed} is stored
 * before the table is created and cleared after the build, and the missing indexes are read from
 * the target, so a crash at any point is safe.
 */
public final class DeferredIndexes {

  private DeferredIndexes() {}

  /** A parent whose copy began before it had this child may still lack its indexes. */
  static void buildForChild(SchemaContext context, TableDefinition child) {
    for (ForeignKey key : child.foreignKeys()) {
      TargetTable parent = context.tables().at(key.parent());
      if (parent != null) {
        build(context.schema(), parent);
      }
    }
  }

  /** Builds the missing indexes. Like all DDL this commits, so no rows may be uncommitted. */
  public static void build(TargetSchema schema, TargetTable table) {
    if (table.departures().unindexed() && table.takesChanges()) {
      VirtualColumns.restore(schema, table);
      schema.addMissingIndexes(requireNonNull(table.definition()));
      table.depart(table.departures().withUnindexed(false));
    }
  }
}
