package dev.lockstep.common.value;

import java.util.List;

/**
 * ENUM, carried as the member's index from 1; 0 is MySQL's error value.
 *
 * @param labels for display only: the server's catalog does not keep every character
 */
public record EnumType(List<String> labels, Collation collation) implements UnsignedType {

  @Override
  public String signature() {
    return "enum(" + labels.size() + ")" + collation.suffix();
  }

  @Override
  public String describe() {
    return "enum" + Labels.print(labels) + collation.suffix();
  }

  @Override
  public Object decode(ByteReader in) {
    return in.unsigned(labels.size() < 256 ? 1 : 2);
  }

  @Override
  public int listableValues() {
    return labels.size() + 1;
  }

  @Override
  public String hash(String column) {
    return select(column) + "," + ByteStrings.hashShort(column);
  }

  /** The label of a carried value; MySQL's error value is the empty string. */
  public String label(long index) {
    return index == 0 ? "" : labels.get((int) index - 1);
  }
}
