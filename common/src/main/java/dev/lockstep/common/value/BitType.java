package dev.lockstep.common.value;

/** BIT, carried as a long. The top bit of a BIT(64) is the long's sign bit. */
public record BitType(int bits) implements ColumnType {
  @Override
  public WireType wireType() {
    return WireType.LONG;
  }

  @Override
  public String signature() {
    return "bit(" + bits + ")";
  }

  @Override
  public Object decode(ByteReader in) {
    return in.bigEndian((bits + 7) / 8);
  }

  @Override
  public String select(String column) {
    return "CAST(" + column + " AS UNSIGNED)";
  }

  @Override
  public Object read(byte[] cell) {
    return Digits.parse(cell);
  }

  @Override
  public void write(SqlText out, Object value) {
    out.append(Long.toUnsignedString((Long) value));
  }
}
