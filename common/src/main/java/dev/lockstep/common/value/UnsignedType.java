package dev.lockstep.common.value;

/** A type that MySQL stores as an unsigned number, and prints as something else. */
sealed interface UnsignedType extends ColumnType permits BitType, EnumType, SetType {
  @Override
  default WireType wireType() {
    return WireType.LONG;
  }

  @Override
  default String select(String column) {
    return "CAST(" + column + " AS UNSIGNED)";
  }

  @Override
  default Object read(byte[] cell) {
    return Digits.parse(cell);
  }

  @Override
  default void write(SqlText out, Object value) {
    out.append(Long.toUnsignedString((Long) value));
  }
}
