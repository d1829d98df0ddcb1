package dev.lockstep.common.sequence;

import dev.lockstep.common.stream.Message;
import org.jspecify.annotations.Nullable;

/**
 * What one record means for the target, in the order of the components. A unit is a transaction, a
 * range or a single control message: it takes effect whole or not at all.
 *
 * @param abandons the open unit is to be dropped
 * @param startsOver transactions were missed, so every table must be copied again
 * @param message to be applied as part of the open unit
 * @param completes the open unit is whole
 * @param rewind reading must go back to the checkpoint, with this preference
 */
public record Decision(
    boolean abandons,
    boolean startsOver,
    @Nullable Message message,
    boolean completes,
    TransactionSequencer.@Nullable Preference rewind) {
  static final Decision IGNORE = new Decision(false, false, null, false, null);
}
