package dev.lockstep.common.value;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

/** DECIMAL, carried as text with all of its scale's digits. */
public record DecimalType(int precision, int scale) implements ColumnType {
  private static final int GROUP = 9;
  private static final int[] BYTES_FOR_DIGITS = {0, 1, 1, 2, 2, 3, 3, 4, 4, 4};

  @Override
  public WireType wireType() {
    return WireType.STRING;
  }

  @Override
  public String signature() {
    return "decimal(" + precision + "," + scale + ")";
  }

  /**
   * Digits are stored in big-endian groups of nine, counted from the point. The first bit is set
   * for a positive number, and a negative one has every bit inverted.
   */
  @Override
  public Object decode(ByteReader in) {
    int whole = precision - scale;
    if (whole < 0 || precision == 0) {
      throw ByteReader.damaged("a decimal has an impossible precision");
    }
    byte[] stored = in.bytes(storedBytes(whole) + storedBytes(scale));
    boolean negative = stored[0] >= 0;
    stored[0] ^= (byte) 0x80;
    int invert = negative ? 0xff : 0;

    // Two places ahead of the digits leave room for "-0".
    byte[] text = new byte[precision + 3];
    text[1] = '0';
    int point = 2 + whole;
    int from = 0;
    int at = 2;
    for (int done = 0; done < precision; ) {
      if (at == point) {
        text[at++] = '.';
      }
      int digits =
          done < whole ? (whole - done - 1) % GROUP + 1 : Math.min(GROUP, precision - done);
      int group = 0;
      for (int i = 0; i < BYTES_FOR_DIGITS[digits]; i++) {
        group = (group << 8) | ((stored[from++] & 0xff) ^ invert);
      }
      at = Digits.put(text, at, group, digits);
      done += digits;
    }
    int start = 1;
    while (start < point - 1 && text[start] == '0') {
      start++;
    }
    if (negative) {
      text[--start] = '-';
    }
    return new String(text, start, at - start, ISO_8859_1);
  }

  private static int storedBytes(int digits) {
    return digits / GROUP * 4 + BYTES_FOR_DIGITS[digits % GROUP];
  }

  @Override
  public Object read(byte[] cell) {
    return Digits.unpadded(cell);
  }

  @Override
  public void write(SqlText out, Object value) {
    out.append(Digits.checked((String) value));
  }
}
