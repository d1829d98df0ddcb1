package dev.lockstep.common.value;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/**
 * The types inside a JSON document as SQL can list them: a {@link JsonMark}'s letter for each
 * value.
 *
 * <p>No one JSON path selects every value, so the list has three parts: the document itself, the
 * members of each object, and the elements of each array. Within a part, containers follow each
 * other as they begin in the text. The list ends with the last letter that is not {@code NONE}, and
 * it marks every decimal.
 */
final class JsonTypeList {
  private static final String SQL =
      """
      (SELECT NULLIF(TRIM(TRAILING '.' FROM GROUP_CONCAT(CASE JSON_TYPE(%2$s) \
      WHEN 'STRING' THEN '.' WHEN 'DOUBLE' THEN '.' \
      WHEN 'INTEGER' THEN IF(%2$s<%3$s,'.','I') WHEN 'UNSIGNED INTEGER' THEN IF(%2$s<%3$s,'U','.') \
      WHEN 'DECIMAL' THEN 'N' WHEN 'DATE' THEN 'D' WHEN 'TIME' THEN 'T' WHEN 'DATETIME' THEN 'A' \
      WHEN 'TIMESTAMP' THEN 'S' WHEN 'BLOB' THEN 'B' WHEN 'BIT' THEN 'B' WHEN 'OPAQUE' THEN 'B' \
      ELSE '.' END SEPARATOR '')),'') FROM JSON_TABLE(%1$s,'$' COLUMNS(\
      NESTED PATH '$' COLUMNS(lockstep_root JSON PATH '$'),\
      NESTED PATH '$**.*' COLUMNS(lockstep_member JSON PATH '$'),\
      NESTED PATH '$**[*]' COLUMNS(lockstep_element JSON PATH '$'))) lockstep_values)\
      """;

  private static final String VALUE = "COALESCE(lockstep_member,lockstep_element,lockstep_root)";

  private enum Part {
    ROOT,
    MEMBERS,
    ELEMENTS
  }

  /**
   * A value in a document's text.
   *
   * @param container the place of the object or array that holds it
   * @param onlyDecimal whether it is a number that no type but a decimal prints like
   */
  private record Value(Part part, int container, boolean onlyDecimal) {}

  private JsonTypeList() {}

  /** The expression for a column's list. It is NULL where no value has a mark. */
  static String sql(String column) {
    return SQL.formatted(column, VALUE, JsonMark.PARSED_AS_UNSIGNED);
  }

  /** The list that {@link #sql} gives for this document, or the empty string for NULL. */
  static String of(JsonDocument document) {
    List<Value> values = values(document);
    int[] places = placesAsListed(values);
    StringBuilder list = new StringBuilder();
    for (int i = 0; i < places.length; i++) {
      JsonDocument.mark(
          list,
          i,
          values.get(places[i]).onlyDecimal() ? JsonMark.DECIMAL : document.mark(places[i]));
    }
    return list.toString();
  }

  /** Builds the document from its printed text and the list that {@link #sql} gave. */
  static JsonDocument document(String text, String list) {
    List<Value> values = values(new JsonDocument(text, ""));
    int[] places = placesAsListed(values);
    JsonMark[] byPlace = new JsonMark[places.length];
    for (int i = 0; i < places.length; i++) {
      boolean marked = i < list.length() && !values.get(places[i]).onlyDecimal();
      byPlace[places[i]] = marked ? JsonMark.of(list.charAt(i)) : JsonMark.NONE;
    }
    StringBuilder marks = new StringBuilder();
    for (int place = 0; place < byPlace.length; place++) {
      JsonDocument.mark(marks, place, byPlace[place]);
    }
    return new JsonDocument(text, marks.toString());
  }

  private static int[] placesAsListed(List<Value> values) {
    return IntStream.range(0, values.size())
        .boxed()
        .sorted(
            Comparator.comparing(
                values::get, Comparator.comparing(Value::part).thenComparingInt(Value::container)))
        .mapToInt(Integer::intValue)
        .toArray();
  }

  /** The document's values, in the order in which they begin in its text. */
  private static List<Value> values(JsonDocument document) {
    String text = document.text();
    List<Value> values = new ArrayList<>();
    int[] open = new int[BinaryJson.MAX_DEPTH + 2];
    int depth = 0;
    Part next = Part.ROOT;
    try {
      for (int at = 0, end; at < text.length(); at = end) {
        char first = text.charAt(at);
        end = at + 1;
        switch (first) {
          case ' ' -> {}
          case ':' -> next = Part.MEMBERS;
          case ',' -> next = Part.ELEMENTS;
          case '}', ']' -> depth--;
          case '{', '[' -> {
            values.add(new Value(next, open[depth], false));
            open[++depth] = values.size() - 1;
            next = Part.ELEMENTS;
          }
          case '"' -> {
            end = document.endOfString(at);
            boolean isKey = text.startsWith(":", end);
            if (!isKey) {
              values.add(new Value(next, open[depth], false));
            }
          }
          default -> {
            end = document.endOfWord(at);
            boolean onlyDecimal =
                !Character.isLetter(first) && JsonNumbers.isOnlyDecimal(text.substring(at, end));
            values.add(new Value(next, open[depth], onlyDecimal));
          }
        }
      }
    } catch (IndexOutOfBoundsException | IllegalArgumentException e) {
      // The exception's message could quote the value.
      throw JsonDocument.malformed();
    }
    return values;
  }
}
