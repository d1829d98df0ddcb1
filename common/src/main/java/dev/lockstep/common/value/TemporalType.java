package dev.lockstep.common.value;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.Locale;

/**
 * DATE, TIME, DATETIME and TIMESTAMP (in UTC), carried as MySQL prints them. No calendar is
 * involved, so zero and invalid dates pass.
 *
 * @param fraction the number of digits after the seconds
 */
public record TemporalType(Kind kind, int fraction) implements ColumnType {
  private static final int LONGEST = "0000-00-00 00:00:00.000000".length();
  private static final int[] TENS = {1, 10, 100, 1_000, 10_000, 100_000, 1_000_000};

  public enum Kind {
    DATE,
    TIME,
    DATETIME,
    TIMESTAMP
  }

  @Override
  public WireType wireType() {
    return WireType.STRING;
  }

  @Override
  public String signature() {
    String name = kind.name().toLowerCase(Locale.ROOT);
    return fraction == 0 ? name : name + "(" + fraction + ")";
  }

  @Override
  public Object decode(ByteReader in) {
    return switch (kind) {
      case DATE -> {
        int date = (int) in.unsigned(3);
        yield print(pack(date >> 9, (date >> 5) & 15, date & 31, 0));
      }
      case TIME -> print(packedTime(in));
      case DATETIME -> print(((in.bigEndian(5) - (1L << 39)) << 24) + micros(in));
      case TIMESTAMP -> print(packedTimestamp(in.bigEndian(4)) + micros(in));
    };
  }

  private int fractionBytes() {
    return (fraction + 1) / 2;
  }

  private long micros(ByteReader in) {
    return in.bigEndian(fractionBytes()) * TENS[6 - 2 * fractionBytes()];
  }

  /** The seconds and the fraction together are one signed number, stored with an offset. */
  private long packedTime(ByteReader in) {
    int bits = 8 * fractionBytes();
    long stored = in.bigEndian(3 + fractionBytes()) - (1L << (23 + bits));
    long size = Math.abs(stored);
    long micros = (size & ((1L << bits) - 1)) * TENS[6 - 2 * fractionBytes()];
    return Long.signum(stored) * (((size >> bits) << 24) + micros);
  }

  private static long packedTimestamp(long seconds) {
    if (seconds == 0) {
      return 0;
    }
    LocalDateTime utc = LocalDateTime.ofEpochSecond(seconds, 0, ZoneOffset.UTC);
    int clock = (utc.getHour() << 12) | (utc.getMinute() << 6) | utc.getSecond();
    return pack(utc.getYear(), utc.getMonthValue(), utc.getDayOfMonth(), clock);
  }

  private static long pack(long year, int month, int day, int clock) {
    return (((year * 13 + month) << 22) | ((long) day << 17) | clock) << 24;
  }

  /** Prints MySQL's packed form of a temporal, which JSON documents hold too. */
  String print(long packed) {
    byte[] text = new byte[LONGEST];
    long size = Math.abs(packed);
    long seconds = size >> 24;
    int at = 0;
    if (kind == Kind.TIME) {
      if (packed < 0) {
        text[at++] = '-';
      }
      int hours = (int) (seconds >> 12) & 1023;
      at = Digits.put(text, at, hours, hours > 99 ? 3 : 2);
    } else {
      int months = (int) (seconds >> 22);
      at = Digits.put(text, at, months / 13, 4);
      at = twoDigits(text, at, '-', months % 13);
      at = twoDigits(text, at, '-', (seconds >> 17) & 31);
      if (kind == Kind.DATE) {
        return new String(text, 0, at, ISO_8859_1);
      }
      at = twoDigits(text, at, ' ', (seconds >> 12) & 31);
    }
    at = twoDigits(text, at, ':', (seconds >> 6) & 63);
    at = twoDigits(text, at, ':', seconds & 63);
    if (fraction > 0) {
      text[at] = '.';
      at = Digits.put(text, at + 1, (int) (size & 0xffffff) / TENS[6 - fraction], fraction);
    }
    return new String(text, 0, at, ISO_8859_1);
  }

  private static int twoDigits(byte[] text, int at, char separator, long value) {
    text[at] = (byte) separator;
    return Digits.put(text, at + 1, (int) value, 2);
  }

  @Override
  public Object read(byte[] cell) {
    return new String(cell, ISO_8859_1);
  }

  @Override
  public void write(SqlText out, Object value) {
    out.string((String) value);
  }

  /**
   * Dates sort as their text does. A TIME does not, because it can be negative or have three digits
   * of hours.
   */
  @Override
  public void operand(SqlText out, Object value) {
    write(kind == Kind.TIME ? out.append("TIME") : out, value);
  }
}
