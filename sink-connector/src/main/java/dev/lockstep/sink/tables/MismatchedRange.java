package dev.lockstep.sink.tables;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import dev.lockstep.common.table.Buckets;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.value.Row;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A range that differed from the source, and how far its repair has come.
 *
 * @param done the key up to which the phase is done
 * @param buckets those of the range that differed; null for all
 */
record MismatchedRange(
    KeyRange keys,
    @JsonProperty("stage") Phase phase,
    @Nullable Row done,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Buckets buckets) {

  enum Phase {
    REPLACE,
    RECHECK,
    /** It differed again after its repair, and is left alone. */
    FAILED
  }

  static MismatchedRange of(KeyRange keys, @Nullable Buckets buckets) {
    return new MismatchedRange(keys, Phase.REPLACE, keys.after(), buckets);
  }

  MismatchedRange at(Phase next) {
    return new MismatchedRange(keys, next, keys.after(), buckets);
  }

  MismatchedRange doneUpTo(@Nullable Row key) {
    return new MismatchedRange(keys, phase, key, buckets);
  }

  /** With all of its rows, and up to a later key. */
  MismatchedRange widened(@Nullable Row upTo) {
    return new MismatchedRange(
        new KeyRange(keys.after(), upTo), phase, buckets == null ? done : keys.after(), null);
  }

  /** Whether a chunk of this range and these buckets is the next that the phase needs. */
  boolean awaits(Phase wanted, KeyRange range, @Nullable Buckets chunkBuckets) {
    return phase == wanted
        && Objects.equals(range.after(), done)
        && (chunkBuckets == null || chunkBuckets.equals(buckets));
  }

  KeyRange rest() {
    return new KeyRange(done, keys.upTo());
  }
}
