package dev.lockstep.common.wire;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.common.value.Row;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A row as bytes: its number of values, and then each value behind a tag. All numbers are varints.
 * A tag's low three bits say what the value is, and the rest is the length of a text or of bytes.
 */
public final class RowBytes {
  private static final int NULL = 0;
  private static final int AS_IN_REFERENCE = 1;
  private static final int NUMBER = 2;
  private static final int TEXT = 3;
  private static final int BYTES = 4;
  private static final int KIND_BITS = 3;

  /** A tag and a number, or a tag with a length, take no more than this. */
  static final int MOST_TAG_BYTES = 11;

  private RowBytes() {}

  /** The most that {@link #write} writes for the row. A character takes up to three bytes. */
  static long mostBytes(Row row) {
    long bytes = MOST_TAG_BYTES * (row.size() + 1L);
    for (int i = 0; i < row.size(); i++) {
      if (row.get(i) instanceof String text) {
        bytes += 3L * text.length();
      } else if (row.get(i) instanceof byte[] binary) {
        bytes += binary.length;
      }
    }
    return bytes;
  }

  /** A value that equals the one in {@code reference}, a row of the same size, is left out. */
  public static void write(OutputStream out, Row row, @Nullable Row reference) throws IOException {
    writeVarint(out, row.size());
    for (int i = 0; i < row.size(); i++) {
      Object value = row.get(i);
      if (value == null) {
        out.write(NULL);
      } else if (reference != null && Objects.deepEquals(value, reference.get(i))) {
        out.write(AS_IN_REFERENCE);
      } else if (value instanceof Long number) {
        out.write(NUMBER);
        // The sign moves to the lowest bit, so that a small negative number is short too.
        writeVarint(out, (number << 1) ^ (number >> 63));
      } else if (value instanceof String text) {
        writeCounted(out, TEXT, text.getBytes(UTF_8));
      } else {
        writeCounted(out, BYTES, (byte[]) value);
      }
    }
  }

  private static void writeCounted(OutputStream out, int kind, byte[] bytes) throws IOException {
    writeVarint(out, ((long) bytes.length << KIND_BITS) | kind);
    out.write(bytes);
  }

  private static void writeVarint(OutputStream out, long number) throws IOException {
    long rest = number;
    for (; rest >>> 7 != 0; rest >>>= 7) {
      out.write((int) rest | 0x80);
    }
    out.write((int) rest);
  }

  /** Throws {@link IllegalArgumentException}, which quotes no value, if the bytes are no row. */
  public static Row read(ByteBuffer in, @Nullable Row reference) {
    try {
      @Nullable Object[] values = new Object[length(in, readVarint(in))];
      for (int i = 0; i < values.length; i++) {
        long tag = readVarint(in);
        int kind = (int) tag & ((1 << KIND_BITS) - 1);
        if (kind == NUMBER) {
          long number = readVarint(in);
          values[i] = (number >>> 1) ^ -(number & 1);
        } else if (kind == TEXT || kind == BYTES) {
          values[i] = readCounted(in, kind, length(in, tag >>> KIND_BITS));
        } else if (kind == AS_IN_REFERENCE && reference != null && i < reference.size()) {
          values[i] = reference.get(i);
        } else if (kind != NULL) {
          throw malformed(in);
        }
      }
      return new Row(values);
    } catch (BufferUnderflowException e) {
      throw malformed(in);
    }
  }

  private static Object readCounted(ByteBuffer in, int kind, int length) {
    int from = in.arrayOffset() + in.position();
    in.position(in.position() + length);
    return kind == TEXT
        ? new String(in.array(), from, length, UTF_8)
        : Arrays.copyOfRange(in.array(), from, from + length);
  }

  private static long readVarint(ByteBuffer in) {
    long number = 0;
    for (int shift = 0; shift < Long.SIZE; shift += 7) {
      byte next = in.get();
      number |= (next & 0x7fL) << shift;
      if (next >= 0) {
        return number;
      }
    }
    throw malformed(in);
  }

  /** Refuses a length beyond the end, before any memory is taken for it. */
  private static int length(ByteBuffer in, long claimed) {
    if (claimed < 0 || claimed > in.remaining()) {
      throw malformed(in);
    }
    return (int) claimed;
  }

  private static IllegalArgumentException malformed(ByteBuffer in) {
    return new IllegalArgumentException("its rows are malformed at byte " + in.position());
  }
}
