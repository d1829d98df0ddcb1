package dev.lockstep.source.plan;

import dev.lockstep.common.table.Buckets;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.table.TableId;
import dev.lockstep.source.plan.TableScan.Kind;
import dev.lockstep.source.plan.TableScan.Purpose;
import org.jspecify.annotations.Nullable;

/**
 * What a scan is to read, and for whom.
 *
 * @param keySignature the signature of the key under which {@code span}'s bounds are valid
 * @param buckets null for all rows of the span
 * @param requester the sink that has asked for it, if one has
 */
record ScanSpec(
    TableId table,
    Kind kind,
    Purpose purpose,
    KeyRange span,
    String keySignature,
    @Nullable Buckets buckets,
    @Nullable String requester) {

  static ScanSpec whole(TableId table, Kind kind, Purpose purpose) {
    return new ScanSpec(table, kind, purpose, KeyRange.ALL, "", null, null);
  }

  /** The checksum of the same rows, which shows whether their repair has worked. */
  ScanSpec asChecksum(String currentKeySignature) {
    return new ScanSpec(
        table, Kind.CHECKSUM, purpose, span, currentKeySignature, buckets, requester);
  }

  /** Whether it reads every row, and so serves any sink that takes the table from its start. */
  boolean readsAll() {
    return purpose == Purpose.FULL_PASS || (takesAnyWholeScan() && span.after() == null);
  }

  /** Whether a sink that asks for this scan can use any that {@link #readsAll} in its place. */
  boolean takesAnyWholeScan() {
    return purpose != Purpose.REPAIR && buckets == null && span.upTo() == null;
  }
}
