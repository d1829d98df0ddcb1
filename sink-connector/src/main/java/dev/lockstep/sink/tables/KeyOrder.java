package dev.lockstep.sink.tables;

import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.value.Row;
import org.jspecify.annotations.Nullable;

/** The order of one table's keys, which only MySQL knows. */
public interface KeyOrder {
  int compare(Row a, Row b);

  /**
   * Whether a range that starts after {@code after} leaves no gap behind one that ends at {@code
   * end}. A null {@code end} means that nothing is covered yet.
   */
  private boolean startsBy(@Nullable Row after, @Nullable Row end) {
    return after == null || (end != null && (after.equals(end) || compare(after, end) <= 0));
  }

  /** Whether the range leaves no gap behind the keys up to {@code end}, and goes further. */
  default boolean continues(KeyRange range, @Nullable Row end) {
    if (end != null && end.equals(range.after())) {
      // This is the usual case, and a comparison would cost a round trip.
      return !end.equals(range.upTo());
    }
    return startsBy(range.after(), end) && (end == null || !endsBy(range.upTo(), end));
  }

  /** Whether one range's upper end is at most another's. */
  default boolean endsBy(@Nullable Row upTo, @Nullable Row limit) {
    return limit == null || (upTo != null && (upTo.equals(limit) || compare(upTo, limit) <= 0));
  }

  default boolean overlap(KeyRange a, KeyRange b) {
    return !(a.after() != null && endsBy(b.upTo(), a.after()))
        && !(b.after() != null && endsBy(a.upTo(), b.after()));
  }
}
