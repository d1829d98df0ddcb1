package dev.lockstep.common.wire;

import dev.lockstep.common.stream.Image;
import dev.lockstep.common.value.Row;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Many rows as one string, which costs a converter next to nothing. Each value is {@code -} for
 * null, {@code i42;} for a number, {@code t5:hello} for text of so many UTF-16 units, or {@code
 * b4:AAE=} for base64 of so many characters. A {@code |} ends a row.
 */
final class PackedRows {
  private final String text;
  private int at;

  private PackedRows(String text) {
    this.text = text;
  }

  static String pack(List<Row> rows) {
    StringBuilder out = new StringBuilder((int) rows.get(0).weight() * rows.size());
    for (Row row : rows) {
      for (int i = 0; i < row.size(); i++) {
        Object value = row.get(i);
        if (value instanceof Long number) {
          out.append('i').append(number.longValue()).append(';');
        } else if (value instanceof String string) {
          out.append('t').append(string.length()).append(':').append(string);
        } else if (value instanceof byte[] bytes) {
          String base64 = Base64.getEncoder().encodeToString(bytes);
          out.append('b').append(base64.length()).append(':').append(base64);
        } else {
          out.append('-');
        }
      }
      out.append('|');
    }
    return out.toString();
  }

  /** Throws {@link IllegalArgumentException}, which quotes no value, for any other text. */
  static List<Image> unpack(String text) {
    PackedRows in = new PackedRows(text);
    List<Image> rows = new ArrayList<>();
    try {
      while (in.at < text.length()) {
        rows.add(new Image.Plain(in.row()));
      }
    } catch (IndexOutOfBoundsException | IllegalArgumentException e) {
      throw new IllegalArgumentException("its rows are malformed at character " + in.at);
    }
    return rows;
  }

  private Row row() {
    List<@Nullable Object> values = new ArrayList<>();
    for (char tag = text.charAt(at++); tag != '|'; tag = text.charAt(at++)) {
      values.add(
          switch (tag) {
            case '-' -> null;
            case 'i' -> number(';');
            case 't' -> counted();
            case 'b' -> Base64.getDecoder().decode(counted());
            default -> throw new IllegalArgumentException();
          });
    }
    return new Row(values.toArray());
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
