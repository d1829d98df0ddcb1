package dev.lockstep.sink.mysql.write;

import dev.lockstep.sink.destination.RowChange;
import dev.lockstep.sink.destination.WriteReport;
import dev.lockstep.sink.tables.TargetTable;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The net effect of a series of changes to one table. */
sealed interface TableChanges permits KeyedChanges, KeylessChanges {
  static TableChanges of(TargetTable table) {
    return table.layout().key().isEmpty() ? new KeylessChanges(table) : new KeyedChanges(table);
  }

  TargetTable table();

  void add(RowChange change);

  /**
   * What writes the effect, in order.
   *
   * @param overwritten null if the table holds no rows of its own
   */
  List<WriteStep> steps(
      RowWriter writer, @Nullable OverwrittenRows overwritten, WriteReport report);
}
