package dev.lockstep.common.sequence;

import dev.lockstep.common.position.Position;
import dev.lockstep.common.stream.Message;
import org.jspecify.annotations.Nullable;

/**
 * What a reader must do for one record, in the order of the components. A unit is a transaction, a
 * copied range or a single control message: it takes effect whole or not at all.
 *
 * @param abandons whether to roll back the open unit
 * @param startsOver whether a new stream begins, so that every table must be copied again
 * @param message what to apply as part of the open unit; null for nothing
 * @param completes whether the open unit is now whole
 * @param rewinds whether the reader must restart at its checkpoint, and read the topic again
 */
public record Decision(
    boolean abandons,
    boolean startsOver,
    Message.@Nullable Content message,
    boolean completes,
    boolean rewinds) {
  static final Decision IGNORE = new Decision(false, false, null, false, false);
  static final Decision ABANDON = new Decision(true, false, null, false, false);
  static final Decision REWIND = new Decision(true, false, null, false, true);

  static Decision applying(Message.Content message, boolean completes) {
    return new Decision(false, false, message, completes, false);
  }

  /** The source's clock at the message; 0 if there is none, or it does not say. */
  public long time() {
    return message == null ? 0 : message.time();
  }

  /** The id of the transaction that the message begins, if it does. */
  public @Nullable Position begins() {
    return message instanceof Message.Transactional part ? part.txn() : null;
  }
}
