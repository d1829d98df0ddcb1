package dev.lockstep.sink.apply;

import dev.lockstep.common.state.TableState;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.tables.Progress;
import java.util.HashMap;
import java.util.Map;

/**
 * Keeps checksums from making a sink lag for ever. A source can emit checksum passes faster than a
 * target checks them, so a sink that stays behind skips a table's passes for twice as long as the
 * last one took.
 */
final class ChecksumThrottle {
  private static final long BEHIND_MILLIS = 5_000;
  private static final long MIN_REST_MILLIS = 5_000;

  /** A backlog with no more passes than this in it is checked in full. */
  private static final int PASSES_BEFORE_REST = 3;

  private static final class Passes {
    int whileBehind;
    long began;
    boolean resting;
  }

  private final Map<TableId, Passes> tables = new HashMap<>();

  /** Whether to skip this range. A pass is skipped or checked as a whole, from its first range. */
  boolean skips(TableId table, Progress progress, KeyRange range, long lagMillis, long now) {
    if (progress.state() != TableState.VERIFIED) {
      tables.remove(table);
      return false;
    }
    Passes passes = tables.computeIfAbsent(table, id -> new Passes());
    if (range.after() == null) {
      long ended = progress.proof().lastVerified();
      passes.whileBehind = lagMillis > BEHIND_MILLIS ? passes.whileBehind + 1 : 0;
      passes.resting =
          passes.whileBehind > PASSES_BEFORE_REST
              && now < ended + Math.max(MIN_REST_MILLIS, 2 * (ended - passes.began));
      passes.began = passes.resting ? passes.began : now;
    }
    return passes.resting;
  }
}
