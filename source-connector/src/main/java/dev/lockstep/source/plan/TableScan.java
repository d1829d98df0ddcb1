package dev.lockstep.source.plan;

import dev.lockstep.common.table.Buckets;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import java.time.InstantSource;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A scan of one key range of a table, chunk by chunk. Its position changes only under the {@link
 * ScanScheduler}'s monitor. Its sizer and its retry state belong to the one worker that has taken
 * it.
 */
public final class TableScan {
  /** What is read for each chunk: its rows, or their digest. */
  public enum Kind {
    COPY,
    CHECKSUM
  }

  /** Why the scan was scheduled. */
  enum Purpose {
    FULL_PASS,
    REQUEST,
    REPAIR
  }

  final ScanSpec spec;
  final ScanQueue.Turn turn = new ScanQueue.Turn();
  private final ChunkSizer sizer;
  private final RetryState retries;
  private @Nullable Row after;
  private String keySignature;
  private boolean boundsDiscarded;

  TableScan(ScanSpec spec, InstantSource clock) {
    this.spec = spec;
    this.sizer = new ChunkSizer(spec, clock);
    this.retries = new RetryState(clock);
    this.after = spec.span().after();
    this.keySignature = spec.keySignature();
  }

  public TableId table() {
    return spec.table();
  }

  public Kind kind() {
    return spec.kind();
  }

  /** Returns null if the scan reads all rows of its range. */
  public @Nullable Buckets buckets() {
    return spec.buckets();
  }

  public ChunkSizer sizer() {
    return sizer;
  }

  public RetryState retries() {
    return retries;
  }

  public KeyRange remaining() {
    return new KeyRange(after, spec.span().upTo());
  }

  public boolean isRequested() {
    return spec.purpose() == Purpose.REQUEST;
  }

  /** Whether this is a copy of the table, and not a repair of some of its rows. */
  public boolean copiesTable() {
    return kind() == Kind.COPY && spec.purpose() != Purpose.REPAIR && buckets() == null;
  }

  /**
   * Whether a bound of {@link #remaining} came from a request or an offset, and may be malformed.
   */
  public boolean hasGivenBounds() {
    return spec.span().upTo() != null
        || (after != null && !boundsDiscarded && after.equals(spec.span().after()));
  }

  String keySignature() {
    return keySignature;
  }

  /**
   * Restarts from the first row if the table's key has changed. Returns false if the scan has an
   * upper bound, which means nothing under the new key.
   */
  boolean useKeySignature(String currentKeySignature) {
    if (!currentKeySignature.equals(keySignature)) {
      if (spec.span().upTo() != null) {
        return false;
      }
      after = null;
      keySignature = currentKeySignature;
    }
    return true;
  }

  void startOver() {
    after = null;
    boundsDiscarded = true;
  }

  void advance(@Nullable Row upTo) {
    after = upTo;
    retries.succeeded();
  }

  /** Whether the sink that asks for {@code wanted} should wait for this scan's chunks. */
  boolean answers(ScanSpec wanted) {
    if (kind() != wanted.kind() || !table().equals(wanted.table())) {
      return false;
    } else if (Objects.equals(after, wanted.span().after())
        && (buckets() == null || buckets().equals(wanted.buckets()))) {
      return true;
    }
    // A stalled scan is retried after its delay. A new one would retry the table at each request.
    boolean standsFor =
        turn.stalled() || (spec.requester() != null && spec.requester().equals(wanted.requester()));
    return wanted.takesAnyWholeScan()
        && (spec.readsAll() || (standsFor && spec.takesAnyWholeScan()));
  }
}
