package dev.lockstep.common.value;

/** TINYINT to BIGINT. BIGINT UNSIGNED does not fit a long and is carried as decimal text. */
public record IntegerType(int bytes, boolean unsigned) implements ColumnType {
  @Override
  public WireType wireType() {
    return unsigned && bytes == 8 ? WireType.STRING : WireType.LONG;
  }

  @Override
  public String signature() {
    String name =
        switch (bytes) {
          case 1 -> "tinyint";
          case 2 -> "smallint";
          case 3 -> "mediumint";
          case 4 -> "int";
          default -> "bigint";
        };
    return unsigned ? name + " unsigned" : name;
  }

  @Override
  public Object decode(ByteReader in) {
    long value = unsigned ? in.unsigned(bytes) : in.signed(bytes);
    return wireType() == WireType.LONG ? Long.valueOf(value) : Long.toUnsignedString(value);
  }

  @Override
  public Object read(byte[] cell) {
    return wireType() == WireType.LONG ? Long.valueOf(Digits.parse(cell)) : Digits.unpadded(cell);
  }

  @Override
  public void write(SqlText out, Object value) {
    if (wireType() == WireType.LONG) {
      out.append((Long) value);
    } else {
      out.append(Digits.checked((String) value));
    }
  }
}
