package dev.lockstep.common.table;

import dev.lockstep.common.value.Row;
import org.jspecify.annotations.Nullable;

/**
 * The keys past {@code after}, up to and including {@code upTo}, in the order of the table's key. A
 * null end is open. Only MySQL ever decides whether a key lies in a range.
 */
public record KeyRange(@Nullable Row after, @Nullable Row upTo) {
  public static final KeyRange ALL = new KeyRange(null, null);
}
