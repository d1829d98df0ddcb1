package dev.lockstep.sink.mysql.write;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.rows.Sql;
import dev.lockstep.common.rows.TableSql;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.value.Row;
import dev.lockstep.common.value.StringType;
import dev.lockstep.sink.destination.RowChange;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;

/**
 * The large values that an upsert's changes have left as they were. The target reads them from its
 * own rows into session variables, so that they need not be sent.
 *
 * <p>It does so only where a value has the source's SHA-256. A checksum leaves out the keys that
 * change while it is read, and relies on the upsert to make such a row right in every column.
 */
final class UnchangedValues {
  /** A smaller value is sent sooner than it is looked up. */
  private static final int MIN_LENGTH = 64 << 10;

  /** Stands in a row for the value that this session variable holds. */
  record Variable(String name) {}

  private record Cell(int row, int column, Variable variable) {}

  private final TableSql table;
  private final List<Cell> cells = new ArrayList<>();

  UnchangedValues(TableSql table, InsertMode mode, List<RowChange> changes) {
    this.table = table;
    for (int row = 0; mode == InsertMode.UPSERT && row < changes.size(); row++) {
      Row before = changes.get(row).before();
      if (before != null && before.estimatedBytes() >= MIN_LENGTH) {
        find(row, before, changes.get(row).image());
      }
    }
  }

  private void find(int row, Row before, Row after) {
    for (int column : table.writtenColumns()) {
      if (table.layout().type(column) instanceof StringType
          && new Row(after.get(column)).estimatedBytes() >= MIN_LENGTH
          && Objects.deepEquals(before.get(column), after.get(column))) {
        cells.add(new Cell(row, column, new Variable("@lockstep_held" + cells.size())));
      }
    }
  }

  boolean isEmpty() {
    return cells.isEmpty();
  }

  /** Returns the changes' after images, with a {@link Variable} for each value that was found. */
  List<Row> load(Connection connection, List<Row> images) throws SQLException {
    Sql assign = new Sql();
    String separator = "SET ";
    for (Cell cell : cells) {
      select(assign.append(separator + cell.variable().name() + "="), images.get(cell.row()), cell);
      separator = ",";
    }
    assign.update(connection);
    String found =
        requireNonNull(Queries.string(connection, "SELECT CONCAT(" + each(" IS NOT NULL") + ")"));
    List<Row> rows = new ArrayList<>(images);
    for (int i = 0; i < cells.size(); i++) {
      Cell cell = cells.get(i);
      if (found.charAt(i) == '1') {
        rows.set(
            cell.row(),
            rows.get(cell.row()).with(List.of(cell.column()), new Row(cell.variable())));
      }
    }
    return rows;
  }

  private void select(Sql out, Row image, Cell cell) {
    Layout layout = table.layout();
    String column = layout.quoted(cell.column());
    out.append("(SELECT " + column + " FROM " + layout.table() + " WHERE ");
    table.keyIn(out, List.of(layout.keyOf(image)));
    layout
        .type(cell.column())
        .matchExactly(out.append(" AND "), column, requireNonNull(image.get(cell.column())));
    out.append(" LIMIT 1 FOR UPDATE)");
  }

  /** Frees the server's memory. */
  void forget(Connection connection) throws SQLException {
    Queries.execute(connection, "SET " + each("=NULL"));
  }

  private String each(String suffix) {
    return cells.stream()
        .map(cell -> cell.variable().name() + suffix)
        .collect(Collectors.joining(","));
  }
}
