package dev.lockstep.common.position;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import org.jspecify.annotations.Nullable;

/**
 * A point between two transactions, which stands for all transactions before it. A transaction's id
 * is a position too, chosen so that {@code boundary.contains(id)} says whether the boundary
 * includes that transaction.
 */
public sealed interface Position permits GtidSet, FilePosition {

  /**
   * Reads the stored text. The empty string is the empty GTID set.
   *
   * @throws IllegalArgumentException if it is neither a GTID set nor {@code file:offset}
   */
  @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
  static Position parse(String text) {
    // Every binlog file's name has a dot, and no GTID has.
    return text.indexOf('.') >= 0 ? FilePosition.parse(text) : GtidSet.parse(text);
  }

  /** Whether this includes all that {@code other} does. False across kinds. */
  boolean contains(Position other);

  /**
   * The least position that contains both.
   *
   * @throws IllegalArgumentException across kinds
   */
  Position union(Position other);

  /** Whether this is a GTID set, and not a binlog file and offset. */
  default boolean isGtids() {
    return this instanceof GtidSet;
  }

  /** Whether both are GTID sets, or both file positions. Only such positions can be compared. */
  default boolean isSameKindAs(Position other) {
    return isGtids() == other.isGtids();
  }

  /**
   * The offset in the file, or the highest number of a GTID set's last origin; 0 if it has none.
   */
  long lastNumber();

  /**
   * The id of the transaction with this number, in the file or of the origin that {@link
   * #lastNumber} belongs to; null if there can be none.
   */
  @Nullable Position idNumbered(long number);

  /** A bound on the stored text's size in bytes, which is quicker to get than the text. */
  int mostTextBytes();

  /** The stored text. */
  @JsonValue
  @Override
  String toString();
}
