package dev.lockstep.common.sequence;

import dev.lockstep.common.stream.Message;
import org.jspecify.annotations.Nullable;

/**
 * What the sink must do for one record, in the order of the components. A unit is a transaction, a
 * copied range or a single control message: it takes effect whole or not at all.
 *
 * @param abandons whether to roll back the open unit
 * @param startsOver whether a new stream begins, so that every table must be copied again
 * @param message what to apply as part of the open unit; null for nothing
 * @param completes whether the open unit is now whole
 * @param rewind if not null, the sink reads again from its checkpoint, through a new sequencer with
 *     this preference
 */
public record Decision(
    boolean abandons,
    boolean startsOver,
    @Nullable Message message,
    boolean completes,
    TransactionSequencer.@Nullable Preference rewind) {
  static final Decision IGNORE = new Decision(false, false, null, false, null);
}
