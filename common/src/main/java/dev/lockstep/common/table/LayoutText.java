package dev.lockstep.common.table;

import dev.lockstep.common.value.ColumnTypes;
import java.util.ArrayList;
import java.util.List;

/** A {@link Layout} as JSON holds it. Its components' names are part of the format. */
public record LayoutText(List<String> names, List<String> types, List<Integer> key) {
  public static LayoutText of(Layout layout) {
    return new LayoutText(
        layout.names(),
        layout.columns().stream().map(column -> column.type().describe()).toList(),
        layout.key());
  }

  public Layout layout(TableId table) {
    List<Column> columns = new ArrayList<>();
    for (int i = 0; i < names.size(); i++) {
      columns.add(new Column(names.get(i), ColumnTypes.parse(types.get(i))));
    }
    return new Layout(table, columns, key);
  }
}
