package dev.lockstep.sink.tables;

import dev.lockstep.common.table.Buckets;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.sink.tables.PendingRange.Step;
import java.util.ArrayList;
import java.util.List;
import java.util.ListIterator;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The one list of key ranges that a table still has to work on.
 *
 * <p>A reconciliation begins as one range of all keys to {@link Step#COMPARE}. Each checksum that
 * differs moves its keys from there to a range to {@link Step#REPLACE}. A copy is the
 * reconciliation of an empty table: every key is known to differ, so its one range is to {@link
 * Step#COPY}. A repair is a range to replace that a checksum pass has added. At most one range is
 * {@linkplain PendingRange#unreached unreached}, and it is the first.
 */
public final class RangeWork {
  /** A pass adds no more ranges than this, and widens the last one instead. */
  private static final int MAX_REPAIRS = 64;

  /** While so many ranges wait for their rows, a reconciliation compares no further. */
  private static final int MAX_BACKLOG = 2048;

  /** So many buckets weigh as one more range, since each commit stores them all. */
  private static final int BUCKETS_PER_RANGE = 50;

  private final List<PendingRange> ranges;

  /**
   * Whether every range that the reconciliation has compared so far differed in all its buckets.
   */
  private boolean allDiffered;

  RangeWork(List<PendingRange> ranges, boolean allDiffered) {
    this.ranges = new ArrayList<>(ranges);
    this.allDiffered = allDiffered;
  }

  static RangeWork none() {
    return new RangeWork(List.of(), false);
  }

  static RangeWork allKeys(Step step) {
    return new RangeWork(List.of(PendingRange.of(step, KeyRange.ALL, null)), true);
  }

  boolean isEmpty() {
    return ranges.isEmpty();
  }

  /** Returns the keys that a copy or a reconciliation has not come to yet, if there are any. */
  @Nullable PendingRange unreached() {
    return !isEmpty() && ranges.get(0).unreached() ? ranges.get(0) : null;
  }

  boolean beginsWith(Step step) {
    return !isEmpty() && ranges.get(0).step() == step;
  }

  /** Returns the ranges that a checksum has found to differ. */
  List<PendingRange> differing() {
    return List.copyOf(ranges.subList(unreached() == null ? 0 : 1, ranges.size()));
  }

  boolean allDiffered() {
    return allDiffered;
  }

  /** Whether the reconciliation is still comparing, and every row so far has differed. */
  public boolean differsFromTheStart() {
    return allDiffered && beginsWith(Step.COMPARE);
  }

  boolean anyFailed() {
    return ranges.stream().anyMatch(range -> range.step() == Step.FAILED);
  }

  /** Whether nothing more will happen to any range. */
  boolean finished() {
    return ranges.stream().allMatch(range -> range.step() == Step.FAILED);
  }

  /**
   * Whether the reconciliation has stopped comparing, and waits for all rows up to the last key.
   */
  public boolean fetchesTheRest() {
    return allDiffered
        && unreached() == null
        && ranges.stream()
            .anyMatch(range -> range.step() == Step.REPLACE && range.keys().upTo() == null);
  }

  /** Returns what to ask the source for. With {@code recheck}, rows come with their checksum. */
  List<NeededRange> needed(boolean recheck) {
    return (backlog() < MAX_BACKLOG / 2 ? ranges : differing())
        .stream().map(range -> range.needed(recheck)).filter(Objects::nonNull).toList();
  }

  boolean takesRows(KeyRange chunk, @Nullable Buckets buckets, KeyOrder order) {
    return ranges.stream().anyMatch(range -> range.takesRows(chunk, buckets, order));
  }

  /** Notes a chunk's rows. Returns how many ranges it has completed that now await a recheck. */
  int replaced(KeyRange chunk, @Nullable Buckets buckets, boolean recheck, KeyOrder order) {
    int toRecheck = 0;
    for (ListIterator<PendingRange> each = ranges.listIterator(); each.hasNext(); ) {
      PendingRange range = each.next();
      if (range.takesRows(chunk, buckets, order)
          && advance(each, range, chunk, order)
          && recheck
          && range.step() == Step.REPLACE) {
        each.add(range.at(Step.RECHECK));
        toRecheck++;
      }
    }
    return toRecheck;
  }

  /** Notes a checksum that equals the source's. */
  void matched(KeyRange chunk, @Nullable Buckets buckets, KeyOrder order) {
    for (ListIterator<PendingRange> each = ranges.listIterator(); each.hasNext(); ) {
      PendingRange range = each.next();
      if (range.takesChecksum(chunk, buckets, order)) {
        advance(each, range, chunk, order);
        allDiffered &= !range.unreached();
      }
    }
  }

  /** Moves the range on to the chunk's end. If that completes it, removes it and returns true. */
  private static boolean advance(
      ListIterator<PendingRange> at, PendingRange range, KeyRange chunk, KeyOrder order) {
    if (order.endsBy(range.keys().upTo(), chunk.upTo())) {
      at.remove();
      return true;
    }
    at.set(range.doneUpTo(chunk.upTo()));
    return false;
  }

  /**
   * Notes a checksum that differs from the source's.
   *
   * @param buckets the checksum's own
   * @param differing those in which it differs; null for all
   */
  void mismatched(
      KeyRange chunk, @Nullable Buckets buckets, @Nullable Buckets differing, KeyOrder order) {
    if (failRecheck(chunk, buckets, order)) {
      return;
    }
    PendingRange unreached = unreached();
    if (unreached == null) {
      addRepair(chunk, buckets != null ? buckets : differing, order);
    } else if (unreached.takesChecksum(chunk, buckets, order) && backlog() < MAX_BACKLOG) {
      replaceUnreached(new KeyRange(unreached.done(), chunk.upTo()), differing);
    }
  }

  /** Takes all keys that the reconciliation has not compared yet to differ. */
  public void fetchTheRest() {
    replaceUnreached(new KeyRange(ranges.get(0).done(), null), null);
  }

  /** Moves the first unreached keys to a range to replace. Whole neighbours are fetched as one. */
  private void replaceUnreached(KeyRange keys, @Nullable Buckets differing) {
    allDiffered &= differing == null;
    PendingRange last = ranges.get(ranges.size() - 1);
    if (differing == null
        && last.step() == Step.REPLACE
        && last.buckets() == null
        && Objects.equals(last.keys().upTo(), keys.after())) {
      ranges.set(ranges.size() - 1, last.widened(keys.upTo()));
    } else {
      ranges.add(PendingRange.of(Step.REPLACE, keys, differing));
    }
    if (keys.upTo() == null) {
      ranges.remove(0);
    } else {
      ranges.set(0, ranges.get(0).doneUpTo(keys.upTo()));
    }
  }

  /** If the checksum is the recheck of a replaced range, gives that range up and returns true. */
  private boolean failRecheck(KeyRange chunk, @Nullable Buckets buckets, KeyOrder order) {
    for (int i = 0; i < ranges.size(); i++) {
      PendingRange range = ranges.get(i);
      if (range.step() == Step.RECHECK
          && range.takesChecksum(chunk, buckets, order)
          && order.endsBy(chunk.upTo(), range.keys().upTo())
          && (buckets != null || range.buckets() == null)) {
        ranges.set(i, range.at(Step.FAILED));
        return true;
      }
    }
    return false;
  }

  private void addRepair(KeyRange keys, @Nullable Buckets differing, KeyOrder order) {
    // If the keys overlap a known range, the pass after its repair finds whatever else differs.
    if (ranges.stream().anyMatch(range -> order.overlap(range.keys(), keys))) {
      return;
    }
    if (ranges.size() < MAX_REPAIRS) {
      ranges.add(PendingRange.of(Step.REPLACE, keys, differing));
      return;
    }
    PendingRange last = ranges.get(ranges.size() - 1);
    if (last.step() == Step.REPLACE && order.endsBy(last.keys().upTo(), keys.upTo())) {
      ranges.set(ranges.size() - 1, last.widened(keys.upTo()));
    }
  }

  private int backlog() {
    return differing().stream()
        .map(PendingRange::buckets)
        .mapToInt(
            buckets -> 1 + (buckets == null ? 0 : buckets.chosen().size() / BUCKETS_PER_RANGE))
        .sum();
  }

  /**
   * Gives each repair one more try. That includes one that awaits its recheck, since the writer
   * that an operator has just stopped may have changed the range again.
   */
  public void retryRepairs() {
    ranges.replaceAll(
        range ->
            range.step() == Step.FAILED || range.step() == Step.RECHECK
                ? PendingRange.of(Step.REPLACE, range.keys(), null)
                : range);
  }

  /** A range that has changed unseen since it was replaced must not count as a failed repair. */
  void forgetRechecks() {
    ranges.removeIf(range -> range.step() == Step.RECHECK);
  }
}
