package dev.lockstep.sink.tables;

import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.value.Row;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A range that differed from the source, on its way to being mended.
 *
 * @param done the key up to which the stage is done
 */
record MismatchedRange(KeyRange keys, Stage stage, @Nullable Row done) {

  enum Stage {
    REPLACE,
    RECHECK,
    /** It differed again after its repair, and is left alone. */
    FAILED
  }

  static MismatchedRange of(KeyRange keys, Stage stage) {
    return new MismatchedRange(keys, stage, keys.after());
  }

  boolean awaits(Stage wanted, KeyRange range) {
    return stage == wanted && Objects.equals(range.after(), done);
  }

  KeyRange rest() {
    return new KeyRange(done, keys.upTo());
  }
}
