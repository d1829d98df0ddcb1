package dev.lockstep.common.wire;

import dev.lockstep.common.stream.Image;
import dev.lockstep.common.value.Row;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Many rows as one string, which costs a converter next to nothing. Each value is {@code -} for
 * null, {@code i42;} for a number, {@code t5:hello} for text of so many UTF-16 units, {@code
 * b4:AAE=} for base64 of so many characters, or {@code =} for what a reference row has in that
 * place. A {@code |} ends a row.
 */
final class PackedRows {
  private final String text;
  private final List<@Nullable Object> values = new ArrayList<>();
  private int at;

  PackedRows(String text) {
    this.text = text;
  }

  static String pack(List<Row> rows) {
    StringBuilder out = new StringBuilder((int) rows.stream().mapToLong(Row::estimatedBytes).sum());
    rows.forEach(row -> append(out, row, null));
    return out.toString();
  }

  /**
   * A value that equals the one in {@code reference}, a row of the same size, is written as {@code
   * =}.
   */
  static void append(StringBuilder out, Row row, @Nullable Row reference) {
    for (int i = 0; i < row.size(); i++) {
      Object value = row.get(i);
      if (value == null) {
        out.append('-');
      } else if (reference != null && Objects.deepEquals(value, reference.get(i))) {
        out.append('=');
      } else if (value instanceof Long number) {
        out.append('i').append(number.longValue()).append(';');
      } else if (value instanceof String string) {
        out.append('t').append(string.length()).append(':').append(string);
      } else {
        String base64 = Base64.getEncoder().encodeToString((byte[]) value);
        out.append('b').append(base64.length()).append(':').append(base64);
      }
    }
    out.append('|');
  }

  /** Throws {@link IllegalArgumentException}, which quotes no value, if the text is malformed. */
  static List<Image> unpack(String text) {
    PackedRows in = new PackedRows(text);
    List<Image> rows = new ArrayList<>();
    while (in.hasMore()) {
      rows.add(new Image.Plain(in.row(null)));
    }
    return rows;
  }

  boolean hasMore() {
    return at < text.length();
  }

  Row row(@Nullable Row reference) {
    values.clear();
    try {
      for (char tag = text.charAt(at++); tag != '|'; tag = text.charAt(at++)) {
        values.add(
            switch (tag) {
              case '-' -> null;
              case '=' -> repeated(reference);
              case 'i' -> number(';');
              case 't' -> counted();
              case 'b' -> Base64.getDecoder().decode(counted());
              default -> throw malformed();
            });
      }
    } catch (IndexOutOfBoundsException | IllegalArgumentException e) {
      throw malformed();
    }
    return new Row(values.toArray());
  }

  IllegalArgumentException malformed() {
    return new IllegalArgumentException("its rows are malformed at character " + at);
  }

  private @Nullable Object repeated(@Nullable Row reference) {
    if (reference == null) {
      throw malformed();
    }
    return reference.get(values.size());
  }

  private String counted() {
    int length = (int) Math.min(number(':'), text.length());
    String value = text.substring(at, at + length);
    at += length;
    return value;
  }

  private long number(char end) {
    int stop = text.indexOf(end, at);
    long number = Long.parseLong(text, at, stop, 10);
    at = stop + 1;
    return number;
  }
}
