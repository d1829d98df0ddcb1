package dev.lockstep.sink.tables;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.value.Row;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A range that differed from the source, and how far its repair has come.
 *
 * @param done the key up to which the phase is done
 */
record MismatchedRange(KeyRange keys, @JsonProperty("stage") Phase phase, @Nullable Row done) {

  enum Phase {
    REPLACE,
    RECHECK,
    /** It differed again after its repair, and is left alone. */
    FAILED
  }

  static MismatchedRange of(KeyRange keys, Phase phase) {
    return new MismatchedRange(keys, phase, keys.after());
  }

  boolean awaits(Phase wanted, KeyRange range) {
    return phase == wanted && Objects.equals(range.after(), done);
  }

  KeyRange rest() {
    return new KeyRange(done, keys.upTo());
  }
}
