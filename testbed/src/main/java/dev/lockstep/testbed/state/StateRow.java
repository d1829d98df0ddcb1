package dev.lockstep.testbed.state;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A row of {@code checkpoint} or {@code table_status}. */
public record StateRow(Map<String, @Nullable String> values) {
  /** A column's text; NULL is empty. */
  public String text(String column) {
    if (!values.containsKey(column)) {
      throw new IllegalArgumentException("No column " + column + " in " + values.keySet());
    }
    String value = values.get(column);
    return value == null ? "" : value;
  }

  /** A column's number; NULL is 0. */
  public long number(String column) {
    return text(column).isEmpty() ? 0 : Long.parseLong(text(column));
  }

  @Override
  public String toString() {
    return values.toString();
  }
}
