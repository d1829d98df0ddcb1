package dev.lockstep.common.wire;

import dev.lockstep.common.position.Position;
import org.jspecify.annotations.Nullable;

/**
 * The positions of one pack's changes. Most follow from the ones before them, and are then a number
 * in place of a text that would be printed and parsed for each transaction. The writer and the
 * reader each keep one of these, and pass it the same positions in the same order.
 */
final class PackedPositions {
  private @Nullable Position txn;
  private @Nullable Position end;

  /** The value that stands for a transaction's id. */
  Object writeTxn(Position next) {
    long distance = distanceTo(next);
    Object value = next.equals(txnAt(distance)) ? (Object) distance : next.toString();
    txn = next;
    return value;
  }

  /** The value that stands for the position after a transaction. */
  Object writeEnd(Position next) {
    long distance = next.isGtids() ? 0 : distanceTo(next);
    Object value = next.equals(endAt(distance)) ? (Object) distance : next.toString();
    end = next;
    return value;
  }

  Position readTxn(Object value) {
    txn = value instanceof Long distance ? required(txnAt(distance)) : parse(value);
    return txn;
  }

  Position readEnd(Object value) {
    end = value instanceof Long distance ? required(endAt(distance)) : parse(value);
    return end;
  }

  private long distanceTo(Position next) {
    return txn == null ? 0 : next.lastNumber() - txn.lastNumber();
  }

  private @Nullable Position txnAt(long distance) {
    return txn == null ? null : txn.idNumbered(txn.lastNumber() + distance);
  }

  private @Nullable Position endAt(long distance) {
    if (txn == null || !txn.isGtids()) {
      return txnAt(distance);
    }
    return end != null && end.isGtids() ? end.union(txn) : null;
  }

  private static Position parse(Object value) {
    return required(value instanceof String text ? Position.parse(text) : null);
  }

  private static Position required(@Nullable Position position) {
    if (position == null) {
      throw PackReader.malformedHeader();
    }
    return position;
  }
}
