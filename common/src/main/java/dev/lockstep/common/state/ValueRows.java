package dev.lockstep.common.state;

import dev.lockstep.common.table.TableId;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Rows of bound parameters, as in {@code (?, ?), (?, ?)}, for a statement on many tables. */
final class ValueRows {

  private final StringJoiner sql = new StringJoiner(", ");
  private final List<@Nullable Object> values = new ArrayList<>();

  static ValueRows ofNames(List<TableId> tables) {
    ValueRows rows = new ValueRows();
    tables.forEach(table -> rows.add(table.database(), table.name()));
    return rows;
  }

  void add(@Nullable Object... row) {
    sql.add("(" + String.join(", ", Collections.nCopies(row.length, "?")) + ")");
    values.addAll(Arrays.asList(row));
  }

  String sql() {
    return sql.toString();
  }

  @Nullable Object[] values() {
    return values.toArray();
  }

  /** For a statement that has another parameter before the rows. */
  @Nullable Object[] valuesAfter(Object first) {
    return Stream.concat(Stream.of(first), values.stream()).toArray();
  }
}
