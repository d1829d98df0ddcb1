package dev.lockstep.sink.tables;

import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.value.Row;
import org.jspecify.annotations.Nullable;

/**
 * How far a table that came with rows of its own has been compared with the source. The components'
 * names are part of the format.
 *
 * @param checkedTo the key up to which each range has matched, was replaced, or is among the
 *     mismatched ones
 * @param checked whether that holds for all keys
 * @param needsPass whether only a clean pass ends it, since cascades or DDL may carry a wrong row's
 *     effect into a range that is checked
 * @param allDiffered whether no range up to there has matched, or differed in a few buckets only
 */
record Reconciliation(
    @Nullable Row checkedTo, boolean checked, boolean needsPass, boolean allDiffered) {
  /** Whether the range goes further, and leaves no keys out. */
  boolean isExtendedBy(KeyRange range, KeyOrder order) {
    return !checked
        && order.startsBy(range.after(), checkedTo)
        && (checkedTo == null || !order.endsBy(range.upTo(), checkedTo));
  }

  Reconciliation needingPass() {
    return new Reconciliation(checkedTo, checked, true, allDiffered);
  }

  Reconciliation upTo(@Nullable Row key, boolean differed) {
    return new Reconciliation(key, key == null, needsPass, allDiffered && differed);
  }
}
