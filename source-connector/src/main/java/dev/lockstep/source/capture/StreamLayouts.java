package dev.lockstep.source.capture;

import dev.lockstep.common.shape.Projection;
import dev.lockstep.common.shape.Selection;
import dev.lockstep.common.table.ColumnFilter;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The layouts that the binlog's rows have in the stream, which lack the excluded columns. */
final class StreamLayouts {
  /**
   * A table's layout in the binlog and in the stream. {@code kept} is null if no column is
   * excluded. {@code obstacle} says why the table cannot be replicated without those that are.
   */
  record Projected(
      Layout logged, Layout layout, @Nullable List<Integer> kept, @Nullable String obstacle) {
    @Nullable Row of(@Nullable Row row) {
      return row == null || kept == null ? row : row.project(kept);
    }
  }

  private final Map<TableId, Projected> latest = new HashMap<>();
  private ColumnFilter excluded = ColumnFilter.NONE;

  /** Returns null if this layout is new to the table, and must be {@linkplain #add added}. */
  @Nullable Projected known(Layout logged, Selection selection) {
    follow(selection.columns());
    Projected known = latest.get(logged.table());
    return known != null && known.logged().equals(logged) ? known : null;
  }

  @SuppressWarnings("ReferenceEquality") // This runs for each row, so it compares identity first.
  private void follow(ColumnFilter current) {
    if (current != excluded && !current.equals(excluded)) {
      latest.clear();
    }
    excluded = current;
  }

  Projected add(Layout logged, Selection selection) {
    follow(selection.columns());
    List<String> left = excluded.among(logged.table(), logged.names());
    List<Integer> kept = logged.positionsWithout(left);
    String obstacle =
        logged.key().stream()
            .filter(column -> !kept.contains(column))
            .map(
                column ->
                    Projection.needed(
                            logged.table(),
                            logged.names().get(column),
                            "the table's key identifies its rows by it")
                        .reason())
            .findFirst()
            .orElse(selection.obstacle(logged.table()));
    Projected projected =
        left.isEmpty()
            ? new Projected(logged, logged, null, null)
            : new Projected(logged, logged.project(kept), kept, obstacle);
    latest.put(logged.table(), projected);
    return projected;
  }

  /** After DDL, even a table with the same columns may be another one. */
  void forget(Collection<TableId> tables) {
    tables.forEach(latest::remove);
  }
}
