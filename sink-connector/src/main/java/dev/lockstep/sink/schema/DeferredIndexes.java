package dev.lockstep.sink.schema;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.schema.IndexClause;
import dev.lockstep.common.table.ForeignKey;
import dev.lockstep.common.table.KeyPart;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.value.ColumnDefinition;
import dev.lockstep.sink.destination.TargetSchema;
import dev.lockstep.sink.diff.Definitions;
import dev.lockstep.sink.tables.Departures;
import dev.lockstep.sink.tables.TargetTable;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Chooses the tables that are created without their plain indexes, and builds those later. {@link
 * Departures#unindexed} is stored before the table is created and cleared after the build, and the
 * missing indexes are read from the target, so a crash at any point is safe.
 */
public final class DeferredIndexes {

  /** Fewer index entries than this cost less to insert one by one than an ALTER TABLE costs. */
  private static final long MIN_ENTRIES = 100_000;

  private DeferredIndexes() {}

  /**
   * Whether to create the table without its plain indexes.
   *
   * @param override the value of {@code copy.defer.indexes}, if it is set
   * @param children the foreign keys that refer to the table
   */
  static boolean chosen(
      @Nullable Boolean override, TableDefinition table, long rows, List<ForeignKey> children) {
    if (Boolean.FALSE.equals(override)
        || !children.stream().allMatch(key -> refersToKey(key, table))) {
      return false;
    }
    List<IndexClause> deferrable = Definitions.lastPlainIndexes(table);
    return !deferrable.isEmpty() && (override != null || pays(table, rows, deferrable));
  }

  /**
   * An index that begins as the key does is filled in order anyway. A generated column may have
   * values that only some sessions can compute, so its index is safer to fill row by row.
   */
  private static boolean pays(TableDefinition table, long rows, List<IndexClause> indexes) {
    String leading = table.key().isEmpty() ? "" : table.key().get(0).column();
    long unordered =
        indexes.stream().filter(index -> !index.columns().get(0).column().equals(leading)).count();
    return rows * unordered >= MIN_ENTRIES
        && table.columns().stream()
            .filter(ColumnDefinition::generated)
            .noneMatch(column -> indexes.stream().anyMatch(index -> index.mentions(column.name())));
  }

  /** A foreign key that refers to other columns of its parent may need a plain index there. */
  private static boolean refersToKey(ForeignKey key, TableDefinition parent) {
    return parent.key().stream().allMatch(part -> part.prefix() == 0)
        && parent.key().stream().map(KeyPart::column).toList().equals(key.parentColumns());
  }

  /** A parent whose copy began before it had this child may lack an index that the child needs. */
  static void buildForChild(SchemaContext context, TableDefinition child) {
    for (ForeignKey key : child.foreignKeys()) {
      TargetTable parent = context.tables().at(key.parent());
      if (parent != null
          && parent.takesChanges()
          && !refersToKey(key, requireNonNull(parent.definition()))) {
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
