package dev.lockstep.common.value;

import dev.lockstep.common.Refusal;
import java.util.Arrays;

/**
 * Reads a slice of a byte array, and throws a refusal rather than read past the slice's end.
 * Numbers are little-endian unless a method says otherwise.
 */
public final class ByteReader {
  private final byte[] array;
  private final int end;
  private int position;

  public ByteReader(byte[] array, int from, int to) {
    if (from < 0 || from > to || to > array.length) {
      throw damaged("it ends too early");
    }
    this.array = array;
    this.position = from;
    this.end = to;
  }

  /** The refusal for bytes that MySQL cannot have written. */
  public static Refusal damaged(String how) {
    return new Refusal(
        "A binlog event is damaged: "
            + how
            + ". Check the file with mysqlbinlog --verify-binlog-checksum. If it is sound, restart"
            + " the task; if not, reset the connector's offsets to copy the tables again.");
  }

  public byte[] array() {
    return array;
  }

  /** Where in the array the next byte is. */
  public int position() {
    return position;
  }

  public int remaining() {
    return end - position;
  }

  /** Steps over {@code length} bytes and returns where in the array they start. */
  public int take(long length) {
    if (length < 0 || length > end - position) {
      throw damaged("it ends too early");
    }
    int start = position;
    position += (int) length;
    return start;
  }

  public int u8() {
    return array[take(1)] & 0xff;
  }

  public int u16() {
    return (int) unsigned(2);
  }

  public long unsigned(int width) {
    int start = take(width);
    long value = 0;
    for (int i = start + width - 1; i >= start; i--) {
      value = (value << 8) | (array[i] & 0xff);
    }
    return value;
  }

  public long signed(int width) {
    int unused = 64 - 8 * width;
    return (unsigned(width) << unused) >> unused;
  }

  long bigEndian(int width) {
    int start = take(width);
    long value = 0;
    for (int i = start; i < start + width; i++) {
      value = (value << 8) | (array[i] & 0xff);
    }
    return value;
  }

  /**
   * Reads the MySQL protocol's length-encoded integer, for a value that fits an int: a count, an
   * index or a length.
   */
  public int packed() {
    int first = u8();
    long value =
        switch (first) {
          case 251, 255 -> -1;
          case 252 -> unsigned(2);
          case 253 -> unsigned(3);
          case 254 -> unsigned(8);
          default -> first;
        };
    if (value < 0 || value > Integer.MAX_VALUE) {
      throw damaged("a length is out of range");
    }
    return (int) value;
  }

  /**
   * Reads the variable-length integer of newer binlog events. The number of trailing one bits in
   * its first byte is the number of bytes that follow.
   */
  public long varying() {
    long first = u8();
    int more = Long.numberOfTrailingZeros(~first);
    return more == 8 ? unsigned(8) : ((unsigned(more) << 8) | first) >>> (more + 1);
  }

  public byte[] bytes(long length) {
    int start = take(length);
    return Arrays.copyOfRange(array, start, position);
  }

  public String utf8(long length) {
    int start = take(length);
    return Encoding.utf8(array, start, (int) length);
  }

  /** Steps over {@code length} bytes and returns a reader of just those. */
  public ByteReader slice(long length) {
    int start = take(length);
    return new ByteReader(array, start, position);
  }
}
