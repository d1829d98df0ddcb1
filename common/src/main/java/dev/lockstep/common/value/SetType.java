package dev.lockstep.common.value;

import java.util.List;
import java.util.StringJoiner;

/**
 * SET, carried as a bit mask; the 64th member is the long's sign.
 *
 * @param labels for display only: the server's catalog does not keep every character
 */
public record SetType(List<String> labels, Collation collation) implements UnsignedType {
  private static final int MOST_LISTED_MEMBERS = 10;
  private static final int BITS_OF_A_DOUBLE = 53;

  @Override
  public String signature() {
    return "set(" + labels.size() + ")" + collation.suffix();
  }

  @Override
  public String describe() {
    return "set" + Labels.print(labels) + collation.suffix();
  }

  @Override
  public Object decode(ByteReader in) {
    return in.unsigned(labels.size() > 32 ? 8 : (labels.size() + 7) / 8);
  }

  /**
   * Converts a SET with many members to an integer, because MySQL compares a bare SET with a number
   * as doubles, which lose the low bits of a large mask.
   */
  @Override
  public String compared(String column) {
    return labels.size() > BITS_OF_A_DOUBLE ? select(column) : column;
  }

  @Override
  public int listableValues() {
    return labels.size() <= MOST_LISTED_MEMBERS ? 1 << labels.size() : 0;
  }

  @Override
  public String hash(String column) {
    return select(column) + "," + ByteStrings.hashShort(column);
  }

  /** A carried value as MySQL prints it. */
  public String members(long mask) {
    StringJoiner members = new StringJoiner(",");
    for (int i = 0; i < Math.min(labels.size(), Long.SIZE); i++) {
      if ((mask >>> i & 1) == 1) {
        members.add(labels.get(i));
      }
    }
    return members.toString();
  }
}
