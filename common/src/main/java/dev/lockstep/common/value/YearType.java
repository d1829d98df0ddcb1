package dev.lockstep.common.value;

/** YEAR: 0, or 1901 to 2155. */
public record YearType() implements ColumnType {
  @Override
  public WireType wireType() {
    return WireType.LONG;
  }

  @Override
  public String signature() {
    return "year";
  }

  @Override
  public Object decode(ByteReader in) {
    long stored = in.u8();
    return stored == 0 ? 0L : 1900 + stored;
  }

  @Override
  public Object read(byte[] cell) {
    return Digits.parse(cell);
  }

  /** Writes the year unquoted, because MySQL reads the string '0' as the year 2000. */
  @Override
  public void write(SqlText out, Object value) {
    out.append((Long) value);
  }
}
