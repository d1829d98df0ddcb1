package dev.lockstep.sink.schema;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.sink.diff.Definitions;
import dev.lockstep.sink.tables.Shaping;
import dev.lockstep.sink.tables.TargetTable;
import dev.lockstep.sink.tables.TargetTables;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The indexes that a target's owner has added to a table. The stored definition leaves them out,
 * which is how they are known; while the sink changes the table, its {@link Shaping} lists them.
 */
final class OwnerIndexes {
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
    return table.altering()
        ? noted(table)
        : Definitions.extraIndexes(requireNonNull(table.definition()), actual);
  }

  /** Format 1 stored a table as it was after DDL, with the owner's indexes. */
  private static boolean canTell(TargetTable table) {
    return table.definition() != null && (table.confirmed() || table.shaping() != null);
  }

  /** To be stored before a statement changes the table. */
  static void note(TargetTable table, TableDefinition actual) {
    if (canTell(table)) {
      table.shaping(new Shaping(of(table, actual, actual), false, false));
    }
  }

  static List<String> noted(TargetTable table) {
    Shaping shaping = table.shaping();
    return shaping == null ? List.of() : shaping.ownerIndexes();
  }

  /** Stores the table as the sink's own statement has left it. */
  static void redefine(TargetTables tables, TargetTable table, TableDefinition actual) {
    tables.define(table, Definitions.withoutIndexes(actual, noted(table)), false);
    if (table.altering()) {
      table.shaping(new Shaping(noted(table), false, false));
    }
  }
}
