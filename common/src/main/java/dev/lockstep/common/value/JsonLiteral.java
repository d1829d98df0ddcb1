package dev.lockstep.common.value;

import dev.lockstep.common.Refusal;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;

/**
 * Writes an expression for a JSON document that prints as the given text. MySQL's parser misrounds
 * long doubles and turns decimals into doubles, so those are left out of the text and put in by
 * JSON_REPLACE, as typed SQL literals.
 */
final class JsonLiteral {
  /** The text from {@code start} to {@code end} is to be made by {@code value}. */
  private record Patch(int start, int end, String path, String value) {}

  private final String text;
  private final List<Patch> patches = new ArrayList<>();

  /** For each depth, an array's index, or the inverted position of an object's key. */
  private final int[] steps = new int[BinaryJson.MAX_DEPTH + 1];

  private int at;

  private JsonLiteral(String text) {
    this.text = text;
  }

  static void write(SqlText out, String text) {
    JsonLiteral literal = new JsonLiteral(text);
    try {
      literal.value(0);
    } catch (IndexOutOfBoundsException | IllegalArgumentException e) {
      // The exception's message could quote the value.
      throw new Refusal(
          "A value for a JSON column is not JSON as MySQL prints it. Check that no transform"
              + " changes the topic's records.");
    }
    literal.emit(out);
  }

  private void emit(SqlText out) {
    if (patches.isEmpty()) {
      out.string(text);
    } else if (patches.get(0).path().equals("$")) {
      out.append("CAST(").append(patches.get(0).value()).append(" AS JSON)");
    } else {
      StringBuilder rest = new StringBuilder();
      int from = 0;
      for (Patch patch : patches) {
        rest.append(text, from, patch.start()).append('0');
        from = patch.end();
      }
      out.append("JSON_REPLACE(").string(rest.append(text, from, text.length()).toString());
      for (Patch patch : patches) {
        out.append(",").string(patch.path()).append(",").append(patch.value());
      }
      out.append(")");
    }
  }

  /** Steps over one value and returns whether it is a number. */
  private boolean value(int depth) {
    char first = peek();
    int start = at;
    switch (first) {
      case '{' -> object(depth);
      case '[' -> array(depth);
      case '"' -> at = endOfString(at);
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
        if (!JsonNumbers.survivesParsing(number)) {
          patch(start, depth, JsonNumbers.literal(number));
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
      at = endOfString(at);
      value(depth + 1);
    }
    at++;
  }

  /** An array of numbers alone is one patch, which costs the server far less than a path each. */
  private void array(int depth) {
    int start = at++;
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
        array.add(JsonNumbers.literal(number.strip()));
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

  private int endOfString(int start) {
    int i = start + 1;
    for (char c = text.charAt(i); c != '"'; c = text.charAt(i)) {
      i += c == '\\' ? 2 : 1;
    }
    return i + 1;
  }

  /** A path quotes its keys as JSON does, so they are taken from the text as they stand. */
  private void patch(int start, int depth, String value) {
    StringBuilder path = new StringBuilder("$");
    for (int i = 0; i < depth; i++) {
      if (steps[i] >= 0) {
        path.append('[').append(steps[i]).append(']');
      } else {
        path.append('.').append(text, ~steps[i], endOfString(~steps[i]));
      }
    }
    patches.add(new Patch(start, at, path.toString(), value));
  }
}
