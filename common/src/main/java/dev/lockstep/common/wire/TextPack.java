package dev.lockstep.common.wire;

import dev.lockstep.common.value.Row;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Reads the packs of format 1, which are strings. Each value is {@code -} for null, {@code i42;}
 * for a number, {@code t5:hello} for text of so many UTF-16 units, {@code b4:AAE=} for base64 of so
 * many characters, or {@code =} for what a reference row has in that place. A {@code |} ends a row.
 */
final class TextPack implements PackReader.Rows {
  private final String text;
  private final List<@Nullable Object> values = new ArrayList<>();
  private int at;

  TextPack(String text) {
    this.text = text;
  }

  @Override
  public boolean hasMore() {
    return at < text.length();
  }

  @Override
  public Row next(@Nullable Row reference) {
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

  private IllegalArgumentException malformed() {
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
