package dev.lockstep.common.value;

import dev.lockstep.common.Refusal;

/**
 * A JSON document as the stream carries it. One whose text shows all of its types is carried as
 * that text. Any other has its marks in front, as in {@code !.DN {"day": "2024-02-29", "n": 1.5}}.
 *
 * @param text as MySQL prints it
 * @param marks a {@link JsonMark}'s letter for each value, objects and arrays included, in the
 *     order in which they begin in the text. It ends with the last that is not {@code NONE}. A
 *     decimal that no other number prints like, such as 19.90, is {@code NONE}.
 */
record JsonDocument(String text, String marks) {
  private static final String MARKED = "!";

  static JsonDocument of(Object carried) {
    String value = (String) carried;
    if (!value.startsWith(MARKED)) {
      return new JsonDocument(value, "");
    }
    int space = value.indexOf(' ');
    if (space < 0) {
      throw malformed();
    }
    return new JsonDocument(value.substring(space + 1), value.substring(MARKED.length(), space));
  }

  String carried() {
    return marks.isEmpty() ? text : MARKED + marks + " " + text;
  }

  /** The mark of the value at this place, counted from 0. */
  JsonMark mark(int place) {
    return place < marks.length() ? JsonMark.of(marks.charAt(place)) : JsonMark.NONE;
  }

  /**
   * Appends the mark of the value at this place, which must come after every place that is already
   * marked.
   */
  static void mark(StringBuilder marks, int place, JsonMark mark) {
    if (mark != JsonMark.NONE) {
      while (marks.length() < place) {
        marks.append(JsonMark.NONE.letter);
      }
      marks.append(mark.letter);
    }
  }

  /**
   * The position after the string whose opening quote is at {@code start}. Throws {@link
   * IndexOutOfBoundsException} if the string does not end.
   */
  int endOfString(int start) {
    int quote = start;
    int backslashes;
    do {
      quote = text.indexOf('"', quote + 1);
      backslashes = 0;
      while (text.charAt(quote - 1 - backslashes) == '\\') {
        backslashes++;
      }
    } while (backslashes % 2 == 1);
    return quote + 1;
  }

  /**
   * The position after the number, {@code true}, {@code false} or {@code null} at {@code start}.
   */
  int endOfWord(int start) {
    int i = start;
    while (i < text.length() && ",]} ".indexOf(text.charAt(i)) < 0) {
      i++;
    }
    return i;
  }

  static Refusal malformed() {
    return new Refusal(
        "A value for a JSON column is not JSON as MySQL prints it. Check that no transform"
            + " changes the topic's records.");
  }

  /** Row values stay out of logs. */
  @Override
  public String toString() {
    return "a JSON document";
  }
}
