package dev.lockstep.common.value;

import com.fasterxml.jackson.core.io.NumberInput;
import com.fasterxml.jackson.core.io.NumberOutput;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.MathContext;

/** How MySQL prints the numbers of a JSON document, and which of them it parses back. */
final class JsonNumbers {
  /** Digits that a double holds exactly, which is also where MySQL turns to exponents. */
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
      // Java prints two digits where one would do: 4.9E-324.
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
    if (number.indexOf('.') < 0 && number.indexOf('e') < 0) {
      return number.length() <= 18 || fits64Bits(new BigInteger(number));
    }
    // Before version 9 the parser multiplies the digits by a power of ten, as doubles.
    BigDecimal parts = new BigDecimal(number);
    return parts.precision() <= EXACT_DIGITS
        && Math.abs(parts.scale()) <= LARGEST_EXACT_POWER_OF_TEN
        && isDouble(number);
  }

  private static boolean fits64Bits(BigInteger number) {
    return number.bitLength() <= (number.signum() < 0 ? 63 : 64);
  }

  /** The SQL literal, double or decimal, that prints as this number inside a document. */
  static String literal(String number) {
    String checked = Digits.checked(number.replace('e', 'E'));
    return checked.indexOf('E') < 0 && isDouble(number) ? checked + "E0" : checked;
  }

  private static boolean isDouble(String number) {
    double value = NumberInput.parseDouble(number, true);
    return Double.isFinite(value) && print(value).equals(number);
  }
}
