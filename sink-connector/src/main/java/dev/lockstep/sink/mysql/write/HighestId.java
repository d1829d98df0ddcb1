package dev.lockstep.sink.mysql.write;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.value.ColumnDefinition;
import dev.lockstep.common.value.Row;
import dev.lockstep.sink.destination.RowChange;
import dev.lockstep.sink.tables.TargetTable;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The highest AUTO_INCREMENT value in a series of changes to one table. The target must never issue
 * it, even if its row is gone again before the series is written.
 */
final class HighestId {
  private final int column;
  private @Nullable RowChange highest;

  HighestId(TargetTable table) {
    List<ColumnDefinition> columns = requireNonNull(table.definition()).columns();
    column =
        IntStream.range(0, columns.size())
            .filter(i -> columns.get(i).autoIncrement())
            .findFirst()
            .orElse(-1);
  }

  void add(RowChange change) {
    Object id = id(change.after());
    if (id != null
        && !id.equals(id(change.before()))
        && (highest == null || isBelow(highest, id))) {
      highest = change;
    }
  }

  /** Raises the target's counter, unless one of the rows that were written has done so. */
  void cover(RowWriter writer, List<RowChange> written) throws SQLException {
    if (highest != null) {
      Object id = requireNonNull(id(highest.after()));
      if (written.stream().allMatch(change -> isBelow(change, id))) {
        writer.insertAndUndo(highest);
      }
    }
  }

  private @Nullable Object id(@Nullable Row row) {
    return row == null || column < 0 ? null : row.get(column);
  }

  /** BIGINT UNSIGNED and floating-point ids are carried as text. */
  private boolean isBelow(RowChange change, Object other) {
    Object id = id(change.after());
    if (id instanceof Long number && other instanceof Long otherNumber) {
      return number < otherNumber;
    }
    return id == null
        || new BigDecimal(id.toString()).compareTo(new BigDecimal(other.toString())) < 0;
  }
}
