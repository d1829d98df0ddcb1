package dev.lockstep.admin.displaced;

import dev.lockstep.common.state.Displacement;
import dev.lockstep.common.value.Row;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * One row of {@code displaced_rows}.
 *
 * @param replacedBy the hash of the source's row that overwrote it; null if that is not known
 * @param copyNumber in a table without a key, which of the equal rows it was, counted from 1
 */
record SavedRow(
    long id,
    Instant time,
    Displacement displacement,
    @Nullable String replacedBy,
    long copyNumber,
    Row values) {
  boolean added() {
    return displacement.action() == Displacement.Action.ADDED;
  }
}
