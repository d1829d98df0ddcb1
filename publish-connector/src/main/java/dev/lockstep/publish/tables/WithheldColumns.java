package dev.lockstep.publish.tables;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.shape.Selection;
import dev.lockstep.common.table.ColumnId;
import dev.lockstep.common.table.Layout;
import java.util.Objects;

/** How a publisher applies its {@link Selection} to the stream's columns. */
public final class WithheldColumns {
  private WithheldColumns() {}

  /** An event's key and the headers of a key change would show what its rows leave out. */
  public static void requireKeyShown(Selection selection, Layout table) {
    for (int position : table.key()) {
      ColumnId column = new ColumnId(table.table(), table.names().get(position));
      if (selection.columns().excludes(column.table(), column.name())) {
        throw new Refusal(
            "The column lists withhold %s, but it is part of the table's key, and so of every event's key. None of its values was published there. Let the lists take that column, or leave the table out with table.exclude.list; then restart the task. %s"
                .formatted(column, Objects.toString(selection.remark(column.table()), ""))
                .strip());
      }
    }
  }
}
