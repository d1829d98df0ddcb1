package dev.lockstep.sink.tables;

import dev.lockstep.common.table.Buckets;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.sink.tables.MismatchedRange.Phase;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The ranges of one table that differ from the source, each on its way through a repair. */
final class MismatchedRanges {
  private static final int MAX_MISMATCHED = 64;

  /** So many buckets weigh as one more range, since each commit stores them all. */
  private static final int BUCKETS_PER_RANGE = 50;

  private final List<MismatchedRange> ranges;

  MismatchedRanges(List<MismatchedRange> ranges) {
    this.ranges = new ArrayList<>(ranges);
  }

  List<MismatchedRange> all() {
    return Collections.unmodifiableList(ranges);
  }

  boolean isEmpty() {
    return ranges.isEmpty();
  }

  void clear() {
    ranges.clear();
  }

  boolean anyFailed() {
    return ranges.stream().anyMatch(mismatch -> mismatch.phase() == Phase.FAILED);
  }

  boolean allFailed() {
    return ranges.stream().allMatch(mismatch -> mismatch.phase() == Phase.FAILED);
  }

  /** Whether a range without an upper bound waits for its rows. */
  boolean replacesToTheEnd() {
    return ranges.stream()
        .anyMatch(mismatch -> mismatch.phase() == Phase.REPLACE && mismatch.keys().upTo() == null);
  }

  /** Whether one of them waits for the rows of this chunk. */
  boolean awaitRows(KeyRange range, @Nullable Buckets buckets) {
    return ranges.stream().anyMatch(mismatch -> mismatch.awaits(Phase.REPLACE, range, buckets));
  }

  void retryFailed() {
    ranges.replaceAll(
        mismatch ->
            mismatch.phase() == Phase.FAILED
                ? MismatchedRange.of(mismatch.keys(), null)
                : mismatch);
  }

  /** Notes a chunk's rows. Returns how many ranges it has completed that now await a recheck. */
  int replaced(KeyRange range, @Nullable Buckets buckets, boolean rechecks, KeyOrder order) {
    int toRecheck = 0;
    for (int i = ranges.size() - 1; i >= 0; i--) {
      MismatchedRange mismatch = ranges.get(i);
      if (!mismatch.awaits(Phase.REPLACE, range, buckets)) {
        continue;
      }
      if (!order.endsBy(mismatch.keys().upTo(), range.upTo())) {
        ranges.set(i, mismatch.doneUpTo(range.upTo()));
      } else if (rechecks) {
        ranges.set(i, mismatch.at(Phase.RECHECK));
        toRecheck++;
      } else {
        ranges.remove(i);
      }
    }
    return toRecheck;
  }

  /** Notes a chunk that equals the source. */
  void matched(KeyRange range, @Nullable Buckets buckets, KeyOrder order) {
    for (int i = ranges.size() - 1; i >= 0; i--) {
      MismatchedRange mismatch = ranges.get(i);
      if (!mismatch.awaits(Phase.RECHECK, range, buckets)) {
        continue;
      }
      if (order.endsBy(mismatch.keys().upTo(), range.upTo())) {
        ranges.remove(i);
      } else {
        ranges.set(i, mismatch.doneUpTo(range.upTo()));
      }
    }
  }

  /** Notes a chunk that differs. Returns whether it was the recheck of a repair. */
  boolean failRecheck(KeyRange range, @Nullable Buckets buckets, KeyOrder order) {
    for (int i = 0; i < ranges.size(); i++) {
      MismatchedRange mismatch = ranges.get(i);
      if (mismatch.awaits(Phase.RECHECK, range, buckets)
          && order.endsBy(range.upTo(), mismatch.keys().upTo())
          && (buckets != null || mismatch.buckets() == null)) {
        ranges.set(i, mismatch.at(Phase.FAILED));
        return true;
      }
    }
    return false;
  }

  /** Adds a range that a pass has found, or widens the last one if there are too many. */
  void add(KeyRange range, @Nullable Buckets differing, KeyOrder order) {
    for (MismatchedRange mismatch : ranges) {
      // Any difference outside the known mismatched range is found by the pass after its repair.
      if (order.overlap(mismatch.keys(), range)) {
        return;
      }
    }
    if (ranges.size() < MAX_MISMATCHED) {
      ranges.add(MismatchedRange.of(range, differing));
      return;
    }
    MismatchedRange last = ranges.get(ranges.size() - 1);
    if (last.phase() == Phase.REPLACE && order.endsBy(last.keys().upTo(), range.upTo())) {
      ranges.set(ranges.size() - 1, last.widened(range.upTo()));
    }
  }

  int backlog() {
    return ranges.stream()
        .mapToInt(
            mismatch ->
                1
                    + (mismatch.buckets() == null
                        ? 0
                        : mismatch.buckets().chosen().size() / BUCKETS_PER_RANGE))
        .sum();
  }

  /** Neighbours that differ throughout are fetched as one. */
  void addUnchecked(KeyRange range, @Nullable Buckets differing) {
    int last = ranges.size() - 1;
    MismatchedRange before = last < 0 ? null : ranges.get(last);
    if (differing == null
        && before != null
        && before.buckets() == null
        && before.phase() == Phase.REPLACE
        && Objects.equals(before.keys().upTo(), range.after())) {
      ranges.set(last, before.widened(range.upTo()));
    } else {
      ranges.add(MismatchedRange.of(range, differing));
    }
  }

  /** A range that has changed unseen since its repair must not count as one whose repair failed. */
  void forgetRechecks() {
    ranges.removeIf(range -> range.phase() == MismatchedRange.Phase.RECHECK);
  }
}
