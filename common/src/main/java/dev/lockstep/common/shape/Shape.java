package dev.lockstep.common.shape;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.table.ColumnFilter;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.table.ShadowTables;
import dev.lockstep.common.table.TableId;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The columns that a sink leaves out and the rows that it keeps, by the source's names. It travels
 * in requests, so its components' names are part of the format.
 */
public record Shape(ColumnFilter columns, List<Rows> rows) {
  public static final Shape WHOLE = new Shape(ColumnFilter.NONE, List.of());

  /** One entry of {@code row.filter}. */
  public record Rows(TableId table, Condition condition) {}

  /** Throws {@link ConfigException} for a malformed filter. */
  public static Shape parse(List<String> excludedColumns, String rowFilter) {
    return new Shape(new ColumnFilter(excludedColumns), RowFilterParser.parse(rowFilter));
  }

  public TableShape of(TableId table, List<String> columnNames) {
    return new TableShape(columns.among(table, columnNames), filterOf(table));
  }

  /** A table's filter covers its {@link ShadowTables} too. */
  public @Nullable Condition filterOf(TableId table) {
    return rows.isEmpty()
        ? null
        : ShadowTables.withOriginals(table).stream()
            .flatMap(name -> rows.stream().filter(entry -> entry.table().equals(name)))
            .map(Rows::condition)
            .findFirst()
            .orElse(null);
  }

  /**
   * Refuses a new name for a table, under which it would show columns or rows that it does not show
   * now.
   */
  public void requireCovered(TableId from, TableId to, List<String> columnNames) {
    columns.requireCovered(from, to, columnNames);
    if (filterOf(from) != null && filterOf(to) == null) {
      throw new Refusal(
          "The source has renamed %s to %s, which row.filter does not cover. Nothing was written under the new name. Give the filter the new name, or add that to table.exclude.list."
              .formatted(from.dotted(), to.dotted()));
    }
  }

  /**
   * A message for each pattern and filter that matches nothing in these tables, which are given
   * with their columns.
   */
  public List<String> unmatched(Map<TableId, List<String>> tables) {
    return Stream.concat(
            columns.unmatched(tables).stream(),
            rows.stream()
                .filter(entry -> !tables.containsKey(entry.table()))
                .map(
                    entry ->
                        "row.filter names %s, which is not among the sink's tables. Use the source's names, in their letter case."
                            .formatted(entry.table())))
        .toList();
  }

  /** Changes when the shape does; null for whole tables. */
  public @Nullable String signature() {
    return equals(WHOLE)
        ? null
        : TableShape.hash(
            columns.patterns().stream().map(Names::quote).toList()
                + " "
                + rows.stream()
                    .map(entry -> entry.table() + entry.condition().canonical())
                    .toList());
  }
}
