package dev.lockstep.sink.mysql.write;

import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.rows.SavedSql;
import dev.lockstep.common.shape.Condition;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.BitType;
import dev.lockstep.common.value.ColumnType;
import dev.lockstep.common.value.EnumType;
import dev.lockstep.common.value.Row;
import dev.lockstep.common.value.WireType;
import dev.lockstep.common.wire.Json;
import dev.lockstep.sink.tables.TargetTable;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Takes out of {@code displaced_rows} what a table's shape withholds from the target. */
final class WithheldValues {
  private static final int PAGE_ROWS = 1_000;

  private record Saved(long id, boolean hidden, List<String> withheld) {}

  private final Connection connection;
  private final TableId store;
  private final String connector;
  private final TargetTable table;
  private final Layout stream;
  private final List<Integer> filtered;

  WithheldValues(Connection connection, TableId store, String connector, TargetTable table) {
    this.connector = connector;
    this.connection = connection;
    this.store = store;
    this.table = table;
    this.stream = table.mapper().stream();
    Condition filter = table.shape().filter();
    this.filtered =
        filter == null || table.mapper().obstacle() != null
            ? List.of()
            : stream.positionsOf(filter.columns());
  }

  /** Goes through the table's saved rows, from that id on. Returns whether the filter hid any. */
  boolean remove(long fromId, Predicate<String> withheldColumn) throws SQLException {
    String values =
        filtered.stream()
            .map(i -> ", JSON_EXTRACT(row_data, " + SavedSql.path(stream.names().get(i)) + ")")
            .collect(Collectors.joining());
    List<Saved> page;
    long next = fromId;
    boolean anyHidden = false;
    do {
      page =
          Queries.list(
              connection,
              "SELECT id, JSON_KEYS(row_data)%s FROM %s WHERE connector = ? AND table_schema = ? AND table_name = ? AND id >= ? AND row_data IS NOT NULL ORDER BY id LIMIT %d"
                  .formatted(values, store, PAGE_ROWS),
              row ->
                  new Saved(
                      row.getLong(1),
                      isHidden(row),
                      Stream.of(Json.read(row.getString(2), String[].class))
                          .filter(withheldColumn)
                          .toList()),
              connector,
              table.target().database(),
              table.target().name(),
              next);
      anyHidden |= page.stream().anyMatch(Saved::hidden);
      delete(page.stream().filter(Saved::hidden).toList());
      for (Map.Entry<List<String>, List<Saved>> alike :
          page.stream()
              .filter(row -> !row.hidden() && !row.withheld().isEmpty())
              .collect(Collectors.groupingBy(Saved::withheld))
              .entrySet()) {
        strip(alike.getValue(), alike.getKey());
      }
      next = page.isEmpty() ? next : page.get(page.size() - 1).id() + 1;
    } while (page.size() == PAGE_ROWS);
    return anyHidden;
  }

  /** A row that lacks one of the filter's columns, or has another type there, cannot be judged. */
  private boolean isHidden(ResultSet saved) throws SQLException {
    @Nullable Object[] values = new Object[stream.columns().size()];
    try {
      for (int i = 0; i < filtered.size(); i++) {
        String json = saved.getString(3 + i);
        if (json == null) {
          return false;
        }
        int column = filtered.get(i);
        values[column] = json.equals("null") ? null : valueOf(json, stream.type(column));
      }
      return !filtered.isEmpty() && !table.mapper().keeps(new Row(values));
    } catch (IllegalArgumentException ofAnotherType) {
      return false;
    }
  }

  /** Undoes {@link SavedForm#rowData}, as far as a filter looks at the value. */
  private static Object valueOf(String json, ColumnType type) {
    String text = json.startsWith("\"") ? Json.read(json, String.class) : json;
    if (type instanceof BitType) {
      return Long.parseUnsignedLong(text);
    } else if (type instanceof EnumType members) {
      return members.labels().indexOf(text) + 1L;
    }
    return type.wireType() == WireType.BYTES ? HexFormat.of().parseHex(text) : text;
  }

  private void delete(List<Saved> rows) throws SQLException {
    if (!rows.isEmpty()) {
      Queries.execute(connection, "DELETE FROM " + store + where(rows));
    }
  }

  private void strip(List<Saved> rows, List<String> columns) throws SQLException {
    String paths = columns.stream().map(SavedSql::path).collect(Collectors.joining(","));
    // The merge has MySQL write the value anew. In place, it would leave the removed bytes there.
    String without = "%1$s = JSON_MERGE_PRESERVE(JSON_OBJECT(), JSON_REMOVE(%1$s, %2$s))";
    Queries.execute(
        connection,
        "UPDATE %s SET %s, %s%s"
            .formatted(
                store,
                without.formatted("row_data", paths),
                without.formatted("raw_values", paths),
                where(rows)));
  }

  private static String where(List<Saved> rows) {
    return rows.stream()
        .map(row -> String.valueOf(row.id()))
        .collect(Collectors.joining(",", " WHERE id IN (", ")"));
  }
}
