package dev.lockstep.common.value;

import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The values of a row or of a key: each null, or a {@code Long}, {@code String} or {@code byte[]}.
 * Two rows are equal when their bytes are, whatever a collation would say. There is no {@code
 * toString}, so that values stay out of logs.
 */
public final class Row {
  private final @Nullable Object[] values;

  /** Summed once, while the values are still in the processor's cache. */
  private final long estimatedBytes;

  /** Keeps the array without copying it, so the caller must not change it afterwards. */
  public Row(@Nullable Object... values) {
    this.values = values;
    this.estimatedBytes = estimate(values);
  }

  public int size() {
    return values.length;
  }

  public @Nullable Object get(int column) {
    return values[column];
  }

  public boolean hasNull() {
    return Arrays.asList(values).contains(null);
  }

  public Row project(List<Integer> columns) {
    @Nullable Object[] picked = new Object[columns.size()];
    for (int i = 0; i < picked.length; i++) {
      picked[i] = values[columns.get(i)];
    }
    return new Row(picked);
  }

  /** A copy that has those values in these columns: the inverse of {@link #project}. */
  public Row with(List<Integer> columns, Row those) {
    @Nullable Object[] changed = Arrays.copyOf(values, values.length, Object[].class);
    for (int i = 0; i < columns.size(); i++) {
      changed[columns.get(i)] = those.values[i];
    }
    return new Row(changed);
  }

  /** Roughly the bytes of heap that the row takes. */
  public long estimatedBytes() {
    return estimatedBytes;
  }

  private static long estimate(@Nullable Object[] values) {
    long total = 32 + 24L * values.length;
    for (Object value : values) {
      if (value instanceof String text) {
        total += 16 + text.length();
      } else if (value instanceof byte[] bytes) {
        total += bytes.length;
      }
    }
    return total;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Row row && Arrays.deepEquals(values, row.values);
  }

  @Override
  public int hashCode() {
    return Arrays.deepHashCode(values);
  }
}
