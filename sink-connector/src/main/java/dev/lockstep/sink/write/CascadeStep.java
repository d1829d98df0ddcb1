package dev.lockstep.sink.write;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.rows.Sql;
import dev.lockstep.common.table.Cascades;
import dev.lockstep.common.table.ColumnDefinition;
import dev.lockstep.common.table.ForeignKey;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.value.Row;
import dev.lockstep.sink.state.Replica;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One foreign key's action on one parent's children.
 *
 * @param columns the child's foreign key columns
 * @param old the parent's key, which they match
 * @param values what they become; null if the rows are deleted
 */
record CascadeStep(Replica child, List<Integer> columns, Row old, @Nullable Row values) {

  /** The columns to read of each row if the action goes on from there; otherwise none. */
  List<Integer> columnsPassedOn(List<Cascades.Edge> onward) {
    Layout layout = child.sql().layout();
    Set<Integer> needed = new LinkedHashSet<>();
    for (Cascades.Edge edge : onward) {
      List<Integer> referenced = Cascades.indexes(layout, edge.key().parentColumns());
      if (values == null
          ? edge.key().onDelete() != ForeignKey.Action.NONE
          : edge.key().onUpdate() != ForeignKey.Action.NONE
              && !Collections.disjoint(referenced, columns)) {
        needed.addAll(referenced);
      }
    }
    if (needed.isEmpty()) {
      return List.of();
    }
    // With the key first, the rows come in the order of the foreign key's own index.
    return Stream.concat(layout.key().stream(), needed.stream()).distinct().toList();
  }

  /** Text that changes only in case or padding still equals the old key afterwards. */
  boolean mayMatchAgain() {
    return values != null && values.get(0) != null && !child.sql().layout().key().isEmpty();
  }

  void statement(Sql out) {
    change(out);
    child.sql().equalTo(out.append(" WHERE "), columns, old);
  }

  /** The statement for the same rows that {@link #inOrder} selects with this limit. */
  void statement(Sql out, List<Integer> order, int limit) {
    change(out);
    inOrder(out.append(" WHERE "), order);
    out.append(" LIMIT " + limit);
  }

  /** The condition for the rows that are still to change, and their order. */
  void inOrder(Sql out, List<Integer> order) {
    child.sql().equalTo(out, columns, old);
    if (values != null && hasText()) {
      out.append(" AND NOT (TRUE");
      for (int i = 0; i < columns.size(); i++) {
        out.append(
            " AND "
                + (isText(i)
                    ? "CAST(" + name(columns.get(i)) + " AS BINARY)"
                    : name(columns.get(i)))
                + " <=> ");
        child.sql().literal(out, columns.get(i), values.get(i));
      }
      out.append(")");
    }
    out.append(order.stream().map(this::name).collect(Collectors.joining(", ", " ORDER BY ", "")));
  }

  /** A row of the child's full width, with the selected values in their places. */
  Row before(List<Integer> selected, Row row) {
    return new Row(spread(selected, row));
  }

  @Nullable Row after(List<Integer> selected, Row row) {
    if (values == null) {
      return null;
    }
    @Nullable Object[] wide = spread(selected, row);
    for (int i = 0; i < columns.size(); i++) {
      wide[columns.get(i)] = values.get(i);
    }
    return new Row(wide);
  }

  private @Nullable Object[] spread(List<Integer> selected, Row row) {
    @Nullable Object[] wide = new Object[definitions().size()];
    for (int i = 0; i < selected.size(); i++) {
      wide[selected.get(i)] = row.get(i);
    }
    return wide;
  }

  private void change(Sql out) {
    if (values == null) {
      out.append("DELETE FROM " + child.target());
      return;
    }
    out.append("UPDATE " + child.target());
    for (int i = 0; i < columns.size(); i++) {
      out.append((i == 0 ? " SET " : ", ") + name(columns.get(i)) + " = ");
      child.sql().literal(out, columns.get(i), values.get(i));
    }
    // A cascade leaves ON UPDATE CURRENT_TIMESTAMP alone.
    for (int i = 0; i < definitions().size(); i++) {
      if (definitions().get(i).autoUpdated() && !columns.contains(i)) {
        out.append(", " + name(i) + " = " + name(i));
      }
    }
  }

  private boolean hasText() {
    return IntStream.range(0, columns.size()).anyMatch(this::isText);
  }

  private boolean isText(int part) {
    ColumnDefinition column = definitions().get(columns.get(part));
    return column.collation() != null && column.type().contains("char(");
  }

  private String name(int column) {
    return Names.quote(definitions().get(column).name());
  }

  private List<ColumnDefinition> definitions() {
    return requireNonNull(child.definition()).columns();
  }
}
