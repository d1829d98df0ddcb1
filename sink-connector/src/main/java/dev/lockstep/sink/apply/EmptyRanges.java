package dev.lockstep.sink.apply;

import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import dev.lockstep.sink.tables.TargetTable;
import dev.lockstep.sink.tables.TargetTables;
import java.util.Map;
import java.util.Objects;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Knows which tables have no rows past the key that their copy has reached.
 *
 * <p>This is never stored, since chunks commit ahead of the checkpoint: a new attempt may find rows
 * anywhere.
 */
final class EmptyRanges {
  /**
   * The keys after this one have no rows.
   *
   * @param copy how often the table's copy had begun; a later copy knows nothing of the rows
   */
  private record Rest(@Nullable Row after, long copy) {}

  private final TargetTables tables;
  private final Map<TargetTable, Rest> rests = new WeakHashMap<>();

  EmptyRanges(TargetTables tables) {
    this.tables = tables;
  }

  /** Notes a table that has no rows, and for which no change or chunk waits to be written. */
  void noteEmpty(TargetTable table) {
    rests.put(table, new Rest(null, table.progress().copies()));
  }

  /** A change may put a row anywhere, but none is written to a keyless table before its copy. */
  void noteChange(TableId source) {
    TargetTable table = rests.isEmpty() ? null : tables.of(source);
    if (table != null && rests.containsKey(table) && !table.layout().key().isEmpty()) {
      rests.remove(table);
    }
  }

  /**
   * Returns whether a chunk that begins now finds its range empty. The table is forgotten until
   * {@link #filled}, since a chunk that is abandoned may leave some of its rows behind.
   */
  boolean take(TargetTable table, KeyRange keys) {
    Rest rest = rests.remove(table);
    return rest != null
        && rest.copy() == table.progress().copies()
        && Objects.equals(rest.after(), keys.after());
  }

  /** Notes the end of a chunk that found its range empty. */
  void filled(TargetTable table, KeyRange keys) {
    if (keys.upTo() != null) {
      rests.put(table, new Rest(keys.upTo(), table.progress().copies()));
    }
  }
}
