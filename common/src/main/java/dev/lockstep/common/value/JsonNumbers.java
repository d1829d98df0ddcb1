package dev.lockstep.common.value;

import com.fasterxml.jackson.core.io.NumberInput;
import com.fasterxml.jackson.core.io.NumberOutput;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.MathContext;

/** How MySQL prints the numbers of a JSON document, and which of them it parses back. */
final class JsonNumbers {
  /**
   * A double holds this many decimal digits exactly. MySQL also prints longer numbers with an
   * exponent.
   */
  private static final int EXACT_DIGITS = 15;

  private static final int LARGEST_EXACT_POWER_OF_TEN = 22;

  private JsonNumbers() {}

  static String print(double value) {
    if (!Double.isFinite(value)) {
      throw ByteReader.damaged("a JSON number is not finite");
    }
    String shortest = NumberOutput.toString(value, true);
    if (shortest.indexOf('E') < 0) {
      return shortest;
    }
    BigDecimal number = new BigDecimal(shortest);
    if (Math.abs(value) < Double.MIN_NORMAL) {
      // Java always prints at least two digits, as in 4.9E-324, where MySQL prints one if that is
      // enough.
      BigDecimal oneDigit = new BigDecimal(value).round(new MathContext(1));
      number = Double.parseDouble(oneDigit.toString()) == value ? oneDigit : number;
    }
    number = number.stripTrailingZeros();
    int point = number.precision() - number.scale();
    if (point > -EXACT_DIGITS && (point <= EXACT_DIGITS || number.scale() > 0)) {
      return number.scale() > 0 ? number.toPlainString() : number.toPlainString() + ".0";
    }
    return number.scaleByPowerOfTen(1 - point).toPlainString() + "e" + (point - 1);
  }

  /** Whether a number, parsed from JSON text, is sure to print the same again. */
  static boolean survivesParsing(String number) {
    if (isWhole(number)) {
      return fits64Bits(number);
    }
    // Before MySQL 9, the JSON parser multiplies the digits by a power of ten in double arithmetic,
    // which can round.
    BigDecimal parts = new BigDecimal(number);
    return parts.precision() <= EXACT_DIGITS
        && Math.abs(parts.scale()) <= LARGEST_EXACT_POWER_OF_TEN
        && isDouble(number);
  }

  /** Whether only a decimal prints like this number, as with 19.90. */
  static boolean isOnlyDecimal(String number) {
    return isWhole(number) ? !fits64Bits(number) : number.indexOf('e') < 0 && !isDouble(number);
  }

  private static boolean isWhole(String number) {
    return number.indexOf('.') < 0 && number.indexOf('e') < 0;
  }

  private static boolean fits64Bits(String whole) {
    return whole.length() <= 18
        || new BigInteger(whole).bitLength() <= (whole.startsWith("-") ? 63 : 64);
  }

  /** The SQL expression that prints as this number inside a document, and has its type. */
  static String literal(String number, JsonMark mark) {
    String checked = Digits.checked(number.replace('e', 'E'));
    if (mark == JsonMark.DECIMAL || isOnlyDecimal(number)) {
      return isWhole(number) ? checked + "." : checked;
    }
    if (!isWhole(number)) {
      return checked.indexOf('E') < 0 ? checked + "E0" : checked;
    }
    boolean parsedAsUnsigned =
        !number.startsWith("-")
            && (number.length() > 18 || Long.parseLong(number) >= JsonMark.PARSED_AS_UNSIGNED);
    return mark == JsonMark.UNSIGNED || (mark == JsonMark.NONE && parsedAsUnsigned)
        ? "CAST(" + checked + " AS UNSIGNED)"
        : checked;
  }

  private static boolean isDouble(String number) {
    double value = NumberInput.parseDouble(number, true);
    return Double.isFinite(value) && print(value).equals(number);
  }
}
