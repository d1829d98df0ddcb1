package dev.lockstep.common.value;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.lockstep.common.Refusal;

/** Numbers as decimal text. */
final class Digits {
  private Digits() {}

  /** Parses a signed or unsigned 64-bit integer as MySQL prints it. */
  static long parse(byte[] cell) {
    boolean negative = cell[0] == '-';
    long value = 0;
    for (int i = negative ? 1 : 0; i < cell.length; i++) {
      value = value * 10 + (cell[i] - '0');
    }
    return negative ? -value : value;
  }

  /** The text of a number without the padding that ZEROFILL gives it. */
  static String unpadded(byte[] cell) {
    int start = 0;
    while (start + 1 < cell.length && cell[start] == '0' && cell[start + 1] != '.') {
      start++;
    }
    return new String(cell, start, cell.length - start, ISO_8859_1);
  }

  /** Fills {@code width} places at {@code at} with the value's last digits; returns their end. */
  static int put(byte[] text, int at, int value, int width) {
    int rest = value;
    for (int i = at + width - 1; i >= at; i--) {
      text[i] = (byte) ('0' + rest % 10);
      rest /= 10;
    }
    return at + width;
  }

  /** Checks that the text is a number, so that it is safe to put in a statement unquoted. */
  static String checked(String number) {
    boolean valid = !number.isEmpty();
    for (int i = 0; valid && i < number.length(); i++) {
      char c = number.charAt(i);
      valid =
          (c >= '0' && c <= '9')
              || c == '.'
              || c == 'E'
              || (c == '-' && (i == 0 || number.charAt(i - 1) == 'E'));
    }
    if (!valid) {
      throw notNumeric();
    }
    return number;
  }

  static Refusal notNumeric() {
    return new Refusal(
        "A value for a numeric column is not a number. Check that nothing but Lockstep's source"
            + " writes to the topic and that no transform changes its records.");
  }
}
