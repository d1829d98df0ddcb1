package dev.lockstep.sink.tables;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import dev.lockstep.common.stream.Request;
import dev.lockstep.common.table.Buckets;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.value.Row;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A key range that is not known to equal the source's, and the step that it awaits. The names of
 * the components and of the steps are part of the format.
 *
 * @param done the key up to which the step is done
 * @param buckets those of the range that differed; null for all
 */
public record PendingRange(
    KeyRange keys,
    @JsonProperty("stage") Step step,
    @Nullable Row done,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Buckets buckets) {
  /** What must happen to a range next. */
  public enum Step {
    /** The table lacks the range's rows, so they are fetched without a comparison. */
    COPY,
    /** The table has rows there, and checksums must show which of them differ. */
    COMPARE,
    /** The range differs, and its rows are fetched. */
    REPLACE,
    /** Its rows were replaced, and a checksum must confirm them. */
    RECHECK,
    /** It differed again after its rows were replaced, and is left alone until a restart. */
    FAILED
  }

  static PendingRange of(Step step, KeyRange keys, @Nullable Buckets buckets) {
    return new PendingRange(keys, step, keys.after(), buckets);
  }

  /** Returns the same range at the start of another step. */
  PendingRange at(Step next) {
    return of(next, keys, buckets);
  }

  PendingRange doneUpTo(@Nullable Row key) {
    return new PendingRange(keys, step, key, buckets);
  }

  /** Returns the range with all of its buckets, and up to a later key. */
  PendingRange widened(@Nullable Row upTo) {
    return new PendingRange(
        new KeyRange(keys.after(), upTo), step, buckets == null ? done : keys.after(), null);
  }

  /** Whether these are the keys that a copy or a reconciliation has not come to yet. */
  boolean unreached() {
    return step == Step.COPY || step == Step.COMPARE;
  }

  boolean takesRows(KeyRange chunk, @Nullable Buckets ofChunk, KeyOrder order) {
    return (unreached() || step == Step.REPLACE) && continuedBy(chunk, ofChunk, order);
  }

  boolean takesChecksum(KeyRange chunk, @Nullable Buckets ofChunk, KeyOrder order) {
    return (step == Step.COMPARE || step == Step.RECHECK) && continuedBy(chunk, ofChunk, order);
  }

  /**
   * Any chunk that leaves no gap advances the unreached keys, whichever sink asked for it. A range
   * that differs takes only the chunk that begins where it stands.
   */
  private boolean continuedBy(KeyRange chunk, @Nullable Buckets ofChunk, KeyOrder order) {
    return unreached()
        ? ofChunk == null && order.continues(chunk, done)
        : Objects.equals(chunk.after(), done) && (ofChunk == null || ofChunk.equals(buckets));
  }

  /** Returns what to ask the source for, or null if the range is left alone. */
  @Nullable NeededRange needed(boolean recheck) {
    KeyRange rest = new KeyRange(done, keys.upTo());
    return switch (step) {
      case COPY -> new NeededRange(Request.Kind.COPY, rest, buckets);
      case COMPARE, RECHECK -> new NeededRange(Request.Kind.CHECKSUM, rest, buckets);
      case REPLACE ->
          new NeededRange(recheck ? Request.Kind.REPAIR : Request.Kind.COPY, rest, buckets);
      case FAILED -> null;
    };
  }
}
