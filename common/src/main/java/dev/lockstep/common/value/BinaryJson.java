package dev.lockstep.common.value;

import java.util.Base64;
import java.util.HexFormat;

/**
 * Prints MySQL's binary JSON exactly as the server does, and marks the types that the printed text
 * hides.
 */
final class BinaryJson {
  private static final int SMALL_OBJECT = 0;
  private static final int LARGE_OBJECT = 1;
  private static final int SMALL_ARRAY = 2;
  private static final int LARGE_ARRAY = 3;
  private static final int LITERAL = 4;
  private static final int INT16 = 5;
  private static final int UINT16 = 6;
  private static final int INT32 = 7;
  private static final int UINT32 = 8;
  private static final int INT64 = 9;
  private static final int UINT64 = 10;
  private static final int DOUBLE = 11;
  private static final int STRING = 12;
  private static final int OPAQUE = 15;

  private static final int SQL_TIMESTAMP = 7;
  private static final int SQL_DATE = 10;
  private static final int SQL_TIME = 11;
  private static final int SQL_DATETIME = 12;
  private static final int SQL_DECIMAL = 246;

  static final int MAX_DEPTH = 100;
  private static final Base64.Encoder BASE64 = Base64.getMimeEncoder(76, new byte[] {'\n'});

  private final StringBuilder out;
  private final StringBuilder marks = new StringBuilder(0);

  /** The place of the value that is being printed, counted from 0. */
  private int place = -1;

  /**
   * The document's bytes that no value has used yet. No byte belongs to two values, so offsets that
   * point at shared bytes drive this below zero.
   */
  private long unclaimed;

  private BinaryJson(int length) {
    out = new StringBuilder(length);
    unclaimed = length;
  }

  static JsonDocument read(ByteReader document) {
    // A NOT NULL column that was given no value is empty, and reads as JSON null.
    if (document.remaining() == 0) {
      return new JsonDocument("null", "");
    }
    BinaryJson printer = new BinaryJson(document.remaining());
    printer.value(document.u8(), document, 0);
    return new JsonDocument(printer.out.toString(), printer.marks.toString());
  }

  private void value(int type, ByteReader in, int depth) {
    place++;
    switch (type) {
      case SMALL_OBJECT, LARGE_OBJECT -> container(in, true, type == LARGE_OBJECT ? 4 : 2, depth);
      case SMALL_ARRAY, LARGE_ARRAY -> container(in, false, type == LARGE_ARRAY ? 4 : 2, depth);
      case LITERAL -> out.append(literal(in.u8()));
      case INT16 -> out.append(in.signed(2));
      case UINT16 -> unsigned(in.unsigned(2));
      case INT32 -> out.append(in.signed(4));
      case UINT32 -> unsigned(in.unsigned(4));
      case INT64 -> signed(in.signed(8));
      case UINT64 -> unsigned(in.unsigned(8));
      case DOUBLE -> out.append(JsonNumbers.print(Double.longBitsToDouble(in.unsigned(8))));
      case STRING -> string(in.utf8(claim(length(in))));
      case OPAQUE -> opaque(in.u8(), in.slice(claim(length(in))));
      default -> throw ByteReader.damaged("a JSON value has the unknown type " + type);
    }
  }

  private void mark(JsonMark mark) {
    JsonDocument.mark(marks, place, mark);
  }

  private void signed(long number) {
    out.append(number);
    if (number >= JsonMark.PARSED_AS_UNSIGNED) {
      mark(JsonMark.SIGNED);
    }
  }

  private void unsigned(long number) {
    out.append(Long.toUnsignedString(number));
    if (Long.compareUnsigned(number, JsonMark.PARSED_AS_UNSIGNED) < 0) {
      mark(JsonMark.UNSIGNED);
    }
  }

  private static String literal(int code) {
    return switch (code) {
      case 0 -> "null";
      case 1 -> "true";
      case 2 -> "false";
      default -> throw ByteReader.damaged("a JSON literal is unknown");
    };
  }

  /**
   * Prints an object or an array. It is stored as a count and a size, an entry for each key, an
   * entry for each value, and then the data that the entries point at.
   */
  private void container(ByteReader in, boolean object, int width, int depth) {
    if (depth > MAX_DEPTH) {
      throw ByteReader.damaged("a JSON document is nested too deeply");
    }
    int start = in.take(0);
    long count = in.unsigned(width);
    long size = in.unsigned(width);
    ByteReader entries = in.slice(size - 2L * width);
    ByteReader keys = entries.slice(claim(object ? count * (width + 2) : 0));
    ByteReader values = entries.slice(claim(count * (width + 1)));
    out.append(object ? '{' : '[');
    for (long i = 0; i < count; i++) {
      if (i > 0) {
        out.append(", ");
      }
      if (object) {
        string(at(in, start, size, keys.unsigned(width)).utf8(claim(keys.u16())));
        out.append(": ");
      }
      int type = values.u8();
      boolean inline = type >= LITERAL && type <= (width == 4 ? UINT32 : UINT16);
      value(
          type,
          inline ? values.slice(width) : at(in, start, size, values.unsigned(width)),
          depth + 1);
    }
    out.append(object ? '}' : ']');
  }

  private static ByteReader at(ByteReader in, int start, long size, long offset) {
    ByteReader container = new ByteReader(in.array(), start, start + (int) size);
    container.take(offset);
    return container;
  }

  private long claim(long bytes) {
    unclaimed -= bytes;
    if (unclaimed < 0) {
      throw ByteReader.damaged("a JSON document holds more than its length allows");
    }
    return bytes;
  }

  private static long length(ByteReader in) {
    long length = 0;
    for (int shift = 0; shift < 35; shift += 7) {
      int next = in.u8();
      length |= (long) (next & 0x7f) << shift;
      if (next < 0x80) {
        return length;
      }
    }
    throw ByteReader.damaged("a JSON length is out of range");
  }

  private void opaque(int sqlType, ByteReader in) {
    switch (sqlType) {
      case SQL_DECIMAL -> {
        String number = (String) new DecimalType(in.u8(), in.u8()).decode(in);
        out.append(number);
        mark(JsonNumbers.isOnlyDecimal(number) ? JsonMark.NONE : JsonMark.DECIMAL);
      }
      case SQL_DATE -> temporal(JsonMark.DATE, TemporalType.Kind.DATE, in);
      case SQL_TIME -> temporal(JsonMark.TIME, TemporalType.Kind.TIME, in);
      case SQL_DATETIME -> temporal(JsonMark.DATETIME, TemporalType.Kind.DATETIME, in);
      case SQL_TIMESTAMP -> temporal(JsonMark.TIMESTAMP, TemporalType.Kind.DATETIME, in);
      default -> {
        string("base64:type" + sqlType + ":" + BASE64.encodeToString(in.bytes(in.remaining())));
        mark(JsonMark.BINARY);
      }
    }
  }

  private void temporal(JsonMark mark, TemporalType.Kind kind, ByteReader in) {
    mark(mark);
    out.append('"').append(new TemporalType(kind, 6).print(in.signed(8))).append('"');
  }

  private void string(String text) {
    out.append('"');
    int plain = 0;
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      if (c < ' ' || c == '"' || c == '\\') {
        out.append(text, plain, i).append('\\').append(escaped(c));
        plain = i + 1;
      }
    }
    out.append(plain == 0 ? text : text.substring(plain)).append('"');
  }

  private static String escaped(char c) {
    return switch (c) {
      case '"' -> "\"";
      case '\\' -> "\\";
      case '\b' -> "b";
      case '\f' -> "f";
      case '\n' -> "n";
      case '\r' -> "r";
      case '\t' -> "t";
      default -> "u" + HexFormat.of().toHexDigits(c);
    };
  }
}
