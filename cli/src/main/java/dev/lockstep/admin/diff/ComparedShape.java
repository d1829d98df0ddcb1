package dev.lockstep.admin.diff;

import dev.lockstep.common.shape.Shape;
import dev.lockstep.common.shape.TableShape;
import dev.lockstep.common.table.ColumnFilter;
import dev.lockstep.common.table.TableId;
import java.util.List;

/** The columns and rows that a target should have, since either connector may withhold columns. */
record ComparedShape(ColumnFilter source, Shape sink) {

  TableShape of(TableId table, List<String> onSource, List<String> onTarget) {
    List<String> inDoubt = inDoubt(table, onSource, onTarget);
    return new TableShape(
        onSource.stream().filter(name -> listed(table, name) || inDoubt.contains(name)).toList(),
        sink.filterOf(table, onSource));
  }

  /**
   * The columns that the target lacks although no list leaves them out. A connector with a column
   * list withholds any column that may hold a listed one's values, as after a rename.
   */
  List<String> inDoubt(TableId table, List<String> onSource, List<String> onTarget) {
    if (source.isEmpty() && sink.columns().isEmpty()) {
      return List.of();
    }
    return onSource.stream()
        .filter(name -> !listed(table, name) && onTarget.stream().noneMatch(name::equalsIgnoreCase))
        .toList();
  }

  private boolean listed(TableId table, String column) {
    return source.excludes(table, column) || sink.columns().excludes(table, column);
  }
}
