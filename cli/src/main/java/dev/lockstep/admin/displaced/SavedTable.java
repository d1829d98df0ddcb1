package dev.lockstep.admin.displaced;

import dev.lockstep.common.state.Displacement;
import dev.lockstep.common.state.TableStatus;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.TableId;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The rows that one sink has saved of one table, while that had the same columns.
 *
 * @param variant tells these rows from the table's other saved rows
 * @param names the columns that the rows have
 * @param layout the table when they were saved; null for rows of an earlier version
 * @param counts how many rows there are of each kind
 */
record SavedTable(
    SavedStore store,
    TableId target,
    String variant,
    List<String> names,
    @Nullable Layout layout,
    Map<Displacement, Long> counts) {

  TableId source() {
    return store.sourceOf(target);
  }

  boolean answersTo(String typed) {
    return TableStatus.answersTo(source(), target, typed);
  }

  long count(Predicate<Displacement> kind) {
    return counts.keySet().stream().filter(kind).mapToLong(counts::get).sum();
  }
}
