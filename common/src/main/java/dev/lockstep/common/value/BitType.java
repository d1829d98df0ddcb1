package dev.lockstep.common.value;

/** BIT, carried as a long. The top bit of a BIT(64) is the long's sign bit. */
public record BitType(int bits) implements UnsignedType {

  @Override
  public String signature() {
    return "bit(" + bits + ")";
  }

  @Override
  public Object decode(ByteReader in) {
    return in.bigEndian((bits + 7) / 8);
  }
}
