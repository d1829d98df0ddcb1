package dev.lockstep.common.value;

/**
 * All that is known about one type of column. A value {@linkplain #decode decoded} from the binlog
 * and the same value {@linkplain #read read} by a SELECT are equal. No method takes or gives SQL
 * NULL, and a {@code column} argument is a quoted name.
 */
public sealed interface ColumnType
    permits DecimalType,
        FloatType,
        IntegerType,
        JsonType,
        OpaqueType,
        StringType,
        TemporalType,
        UnsignedType,
        YearType {

  /** How much SQL it takes to store a value. */
  enum Effort {
    LITERAL,
    /** The value needs a subquery, and one statement should hold only a few of those. */
    SUBQUERY,
    /**
     * The value's row needs a statement of its own, and must be read back, because MySQL may not
     * store the value exactly.
     */
    OWN_STATEMENT
  }

  WireType wireType();

  /**
   * The part of the type that decides what a value means. It is the same whether the type was built
   * from the binlog's table map or from a table's definition.
   */
  String signature();

  /** The form that {@link ColumnTypes#parse} reads back. */
  default String describe() {
    return signature();
  }

  /** Takes one value from a row image. */
  Object decode(ByteReader in);

  /** The expression to SELECT for this column, so that {@link #read} can convert the result. */
  default String select(String column) {
    return column;
  }

  /** Converts a cell of the text protocol, sent with no character set conversion. */
  Object read(byte[] cell);

  /**
   * Writes an expression that stores exactly this value, unless its {@link #effort} is {@link
   * Effort#OWN_STATEMENT}.
   */
  void write(SqlText out, Object value);

  default Effort effort(Object value) {
    return Effort.LITERAL;
  }

  /** The column's side of a comparison; {@link #operand} writes the value's side. */
  default String compared(String column) {
    return column;
  }

  /** Writes the value for a comparison with its column. */
  default void operand(SqlText out, Object value) {
    write(out, value);
  }

  /**
   * Writes the value so that two such expressions compare with each other in the order that they
   * would have in their column.
   */
  default void sortable(SqlText out, Object value) {
    operand(out, value);
  }

  /**
   * How many values the type has, counting from 0, if MySQL uses an index for a range of it only
   * when the range is spelled as an IN list. For every other type it is 0.
   */
  default int listableValues() {
    return 0;
  }

  /** Writes a condition that holds where the column has this value, byte for byte. */
  default void matchExactly(SqlText out, String column, Object value) {
    operand(out.append(compared(column)).append("="), value);
  }

  /**
   * The arguments that stand for this column in a row's {@code CONCAT_WS(',', ...)}. They must
   * differ for any two values, show where the value ends, and stay short. For NULL they must all be
   * NULL.
   */
  default String hash(String column) {
    return select(column);
  }
}
