package dev.lockstep.common.value;

import dev.lockstep.common.value.ColumnType.Effort;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.Consumer;

/**
 * An expression for a JSON document. MySQL's parser misrounds long doubles and knows nothing of
 * marks, so such values are left out of the text and put in by JSON_REPLACE, as typed SQL
 * expressions.
 */
final class JsonLiteral {
  /**
   * The value at {@code path}, which spans {@code start} to {@code end} in the text, and which the
   * SQL expression {@code value} replaces.
   */
  private record Patch(int start, int end, String path, Consumer<SqlText> value) {}

  private final JsonDocument document;
  private final String text;
  private final List<Patch> patches = new ArrayList<>();
  private final JsonScalars scalars = new JsonScalars();

  /**
   * The path to the current value. Each depth holds an array's index, or the bitwise complement of
   * the position at which an object's key starts in the text.
   */
  private final int[] steps = new int[BinaryJson.MAX_DEPTH + 1];

  private int at;

  /** How many values have begun before {@link #at}. */
  private int place;

  JsonLiteral(JsonDocument document) {
    this.document = document;
    this.text = document.text();
    try {
      value(0);
    } catch (IndexOutOfBoundsException | IllegalArgumentException e) {
      // The exception's message could quote the value.
      throw JsonDocument.malformed();
    }
  }

  Effort effort() {
    return scalars.effort();
  }

  void write(SqlText out) {
    if (patches.isEmpty()) {
      out.string(text);
    } else {
      scalars.select(out, this::writePatched);
    }
  }

  private void writePatched(SqlText out) {
    if (patches.get(0).path().equals("$")) {
      patches.get(0).value().accept(out.append("CAST("));
      out.append(" AS JSON)");
      return;
    }
    StringBuilder rest = new StringBuilder();
    int from = 0;
    for (Patch patch : patches) {
      rest.append(text, from, patch.start()).append('0');
      from = patch.end();
    }
    out.append("JSON_REPLACE(").string(rest.append(text, from, text.length()).toString());
    for (Patch patch : patches) {
      patch.value().accept(out.append(",").string(patch.path()).append(","));
    }
    out.append(")");
  }

  /** Steps over one value and returns whether it is a number. */
  private boolean value(int depth) {
    char first = peek();
    int start = at;
    JsonMark mark = document.mark(place++);
    switch (first) {
      case '{' -> object(depth);
      case '[' -> array(depth);
      case '"' -> {
        at = document.endOfString(at);
        Consumer<SqlText> typed =
            mark == JsonMark.NONE
                ? null
                : scalars.expression(mark, text.substring(start + 1, at - 1));
        if (typed != null) {
          patch(start, depth, typed);
        }
      }
      case 't', 'n' -> at += 4;
      case 'f' -> at += 5;
      default -> {
        while (at < text.length() && "0123456789.-e".indexOf(text.charAt(at)) >= 0) {
          at++;
        }
        String number = text.substring(start, at);
        if (number.isEmpty()) {
          throw new IllegalArgumentException();
        }
        if (mark != JsonMark.NONE || !JsonNumbers.survivesParsing(number)) {
          patch(start, depth, JsonNumbers.literal(number, mark));
        }
        return true;
      }
    }
    return false;
  }

  private void object(int depth) {
    at++;
    while (peek() != '}') {
      steps[depth] = ~at;
      at = document.endOfString(at);
      value(depth + 1);
    }
    at++;
  }

  /**
   * Steps over an array. One that holds only numbers is replaced by a single patch, which costs the
   * server far less than a patch for each element.
   */
  private void array(int depth) {
    int start = at++;
    int element = place;
    int earlierPatches = patches.size();
    boolean onlyNumbers = true;
    for (int i = 0; peek() != ']'; i++) {
      steps[depth] = i;
      onlyNumbers &= value(depth + 1);
    }
    at++;
    if (onlyNumbers && patches.size() > earlierPatches + 1) {
      patches.subList(earlierPatches, patches.size()).clear();
      StringJoiner array = new StringJoiner(",", "JSON_ARRAY(", ")");
      for (String number : text.substring(start + 1, at - 1).split(",", -1)) {
        array.add(JsonNumbers.literal(number.strip(), document.mark(element++)));
      }
      patch(start, depth, array.toString());
    }
  }

  /** The next character that is not a separator. */
  private char peek() {
    char c = text.charAt(at);
    while (c == ' ' || c == ',' || c == ':') {
      c = text.charAt(++at);
    }
    return c;
  }

  private void patch(int start, int depth, String value) {
    patch(start, depth, out -> out.append(value));
  }

  /** A path quotes its keys as JSON does, so they are taken from the text as they stand. */
  private void patch(int start, int depth, Consumer<SqlText> value) {
    StringBuilder path = new StringBuilder("$");
    for (int i = 0; i < depth; i++) {
      if (steps[i] >= 0) {
        path.append('[').append(steps[i]).append(']');
      } else {
        path.append('.').append(text, ~steps[i], document.endOfString(~steps[i]));
      }
    }
    patches.add(new Patch(start, at, path.toString(), value));
  }
}
