package dev.lockstep.common.value;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.fasterxml.jackson.core.io.NumberInput;
import com.fasterxml.jackson.core.io.NumberOutput;

/**
 * FLOAT and DOUBLE, carried as the shortest text that parses back to the same bits. Jackson prints
 * it, because the JDK's own text differs between Java versions.
 *
 * @param digits the M of {@code FLOAT(M,D)}, else 0; a table map does not have it
 * @param scale the D of {@code FLOAT(M,D)}
 */
public record FloatType(boolean single, int digits, int scale) implements ColumnType {
  @Override
  public WireType wireType() {
    return WireType.STRING;
  }

  @Override
  public String signature() {
    return single ? "float" : "double";
  }

  @Override
  public String describe() {
    return digits == 0 ? signature() : signature() + "(" + digits + "," + scale + ")";
  }

  @Override
  public Object decode(ByteReader in) {
    return text(
        single
            ? Float.intBitsToFloat((int) in.unsigned(4))
            : Double.longBitsToDouble(in.unsigned(8)));
  }

  /**
   * Casts the column, because MySQL would print only six digits of a FLOAT, and only D decimals of
   * a DOUBLE(M,D).
   */
  @Override
  public String select(String column) {
    return "CAST(" + column + " AS DOUBLE)";
  }

  @Override
  public Object read(byte[] cell) {
    return text(NumberInput.parseDouble(new String(cell, ISO_8859_1), true));
  }

  private String text(double value) {
    return single ? NumberOutput.toString((float) value, true) : NumberOutput.toString(value, true);
  }

  /**
   * Clamps the value to the column's range. MySQL stores the largest FLOAT(M,D) rounded up, and
   * would refuse that stored number as input.
   */
  @Override
  public void write(SqlText out, Object value) {
    if (digits == 0 || overflows(value)) {
      operand(out, value);
      return;
    }
    double largest = largest();
    literal(out, NumberOutput.toString(Math.max(-largest, Math.min(largest, parse(value))), true));
  }

  @Override
  public Effort effort(Object value) {
    return digits > 0 && overflows(value) ? Effort.OWN_STATEMENT : Effort.LITERAL;
  }

  /**
   * Whether the value has more digits than the column allows. MySQL stores such a value when it
   * fills the column from a wider one.
   */
  private boolean overflows(Object value) {
    return Math.abs(parse(value)) > (single ? (float) largest() : largest());
  }

  private double largest() {
    return Math.pow(10, digits - scale) - Math.pow(10, -scale);
  }

  /** The SQL type with this scale and the most digits. */
  public String widest() {
    return signature() + "(255," + scale + ")";
  }

  /**
   * Casts a FLOAT(M,D), because MySQL's optimizer wrongly concludes that the bare column cannot
   * equal the largest value that it stores.
   */
  @Override
  public String compared(String column) {
    return digits == 0 ? column : select(column);
  }

  @Override
  public void operand(SqlText out, Object value) {
    literal(out, single ? NumberOutput.toString(parse(value), true) : (String) value);
  }

  /**
   * Writes the number with an exponent. Without one, MySQL would read it as a DECIMAL, which has no
   * negative zero.
   */
  private static void literal(SqlText out, String number) {
    out.append(Digits.checked(number));
    if (number.indexOf('E') < 0) {
      out.append("E0");
    }
  }

  private double parse(Object value) {
    try {
      return single
          ? NumberInput.parseFloat((String) value, true)
          : NumberInput.parseDouble((String) value, true);
    } catch (NumberFormatException e) {
      // The exception's message would quote the value.
      throw Digits.notNumeric();
    }
  }

  /**
   * An equality is not enough here: 0 and -0 compare equal, and after {@code column = 0} the
   * optimizer replaces the column by 0 in the rest of the condition.
   */
  @Override
  public void matchExactly(SqlText out, String column, Object value) {
    if (parse(value) == 0) {
      out.append(column + " BETWEEN 0 AND 0 AND CONCAT(" + select(column) + ")=");
      out.append(((String) value).startsWith("-") ? "'-0'" : "'0'");
    } else {
      ColumnType.super.matchExactly(out, column, value);
    }
  }
}
