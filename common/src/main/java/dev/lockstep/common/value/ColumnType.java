package dev.lockstep.common.value;

/**
 * All that is known about one type of column. A value {@linkplain #decode decoded} from the binlog
 * and the same value {@linkplain #read read} by a SELECT are equal. No method takes or gives SQL
 * NULL, and a {@code column} argument is a quoted name.
 */
public sealed interface ColumnType
    permits BitType,
        DecimalType,
        EnumType,
        FloatType,
        IntegerType,
        JsonType,
        OpaqueType,
        SetType,
        StringType,
        TemporalType,
        YearType {

  /** What it takes to store a value. */
  enum Effort {
    LITERAL,
    /** A subquery, of which a statement should hold only a few. */
    SUBQUERY,
    /** A statement for its row alone, which may not store it exactly, so that it is read back. */
    OWN_STATEMENT
  }

  WireType wireType();

  /** What a value's meaning depends on; the same from a table map and from a definition. */
  String signature();

  /** The form that {@link ColumnTypes#parse} reads back. */
  default String describe() {
    return signature();
  }

  /** Takes one value from a row image. */
  Object decode(ByteReader in);

  /** The expression whose result {@link #read} understands. */
  default String select(String column) {
    return column;
  }

  /** Converts a cell of the text protocol, sent with no character set conversion. */
  Object read(byte[] cell);

  /** Writes an expression that stores exactly this value, unless it needs its own statement. */
  void write(SqlText out, Object value);

  default Effort effort(Object value) {
    return Effort.LITERAL;
  }

  /** The expression that an {@link #operand} is compared with. */
  default String compared(String column) {
    return column;
  }

  /** Writes the value for a comparison with its column. */
  default void operand(SqlText out, Object value) {
    write(out, value);
  }

  /** Writes the value so that two of them compare as they would in their column. */
  default void sortable(SqlText out, Object value) {
    operand(out, value);
  }

  /**
   * For a type whose inequalities use an index only as IN lists: how many values it has, counting
   * from 0. Otherwise 0.
   */
  default int listableValues() {
    return 0;
  }

  /** Writes a condition that holds where the column has this value, byte for byte. */
  default void matchExactly(SqlText out, String column, Object value) {
    operand(out.append(compared(column)).append("="), value);
  }

  /**
   * Arguments for {@code CONCAT_WS(',', ...)} that tell any two values apart, show where they end,
   * are short, and are all NULL for NULL.
   */
  default String hash(String column) {
    return select(column);
  }
}
