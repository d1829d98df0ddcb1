package dev.lockstep.sink.mysql.write;

import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.mysql.Slices;
import dev.lockstep.common.rows.TableSql;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.value.Row;
import dev.lockstep.sink.tables.TargetTable;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Carries the values in the owner's columns over a write that deletes a row and inserts it again.
 */
final class OwnValues {
  private static final int KEYS_PER_STATEMENT = 500;

  private final RowWriter writer;
  private final TargetTable table;

  /** For the table with the owner's columns. */
  private final TableSql sql;

  private final List<Integer> own;
  private final Map<Row, Row> saved = new HashMap<>();

  private OwnValues(RowWriter writer, TargetTable table, TableSql sql, List<Integer> own) {
    this.writer = writer;
    this.table = table;
    this.sql = sql;
    this.own = own;
  }

  /**
   * Null if the table has no column of the owner's that holds values. The server is asked, since
   * one may have been added since the sink last compared the table.
   */
  static @Nullable OwnValues of(RowWriter writer, TargetTable table) throws SQLException {
    if (table.layout().key().isEmpty()) {
      return null;
    }
    // This takes the table's metadata lock, so the definition holds until the commit.
    Queries.execute(writer.connection(), "SELECT 1 FROM " + table.target() + " LIMIT 0 FOR UPDATE");
    TableDefinition actual = writer.catalog().printedDefinition(table.target());
    if (actual == null || table.layout().names().containsAll(actual.columnNames())) {
      return null;
    }
    TableSql sql = new TableSql(actual, false, null);
    List<Integer> own =
        sql.layout().positionsWithout(table.layout().names()).stream()
            .filter(sql.writtenColumns()::contains)
            .toList();
    return own.isEmpty() ? null : new OwnValues(writer, table, sql, own);
  }

  void save(List<Row> keys) throws SQLException {
    List<Integer> key = sql.layout().key();
    List<Integer> selected = Stream.concat(key.stream(), own.stream()).toList();
    for (List<Row> some : Slices.of(keys, KEYS_PER_STATEMENT)) {
      for (Row row : sql.select(writer.connection(), selected, out -> sql.keyIn(out, some))) {
        saved.put(
            row.project(IntStream.range(0, key.size()).boxed().toList()),
            row.project(IntStream.range(key.size(), row.size()).boxed().toList()));
      }
    }
  }

  /**
   * @param origins for each key that was written, the key under which its row was {@linkplain #save
   *     saved}
   */
  void restore(Map<Row, Row> origins) throws SQLException {
    List<Integer> all = IntStream.range(0, sql.layout().columns().size()).boxed().toList();
    List<Row> keys =
        origins.keySet().stream().filter(key -> saved.containsKey(origins.get(key))).toList();
    InsertSql inserts = new InsertSql(sql);
    for (List<Row> some : Slices.of(keys, KEYS_PER_STATEMENT)) {
      List<Row> restored = new ArrayList<>();
      for (Row row : sql.select(writer.connection(), all, out -> sql.keyIn(out, some))) {
        Row values = saved.get(origins.get(sql.layout().keyOf(row)));
        if (values != null && !values.equals(row.project(own))) {
          restored.add(row.with(own, values));
        }
      }
      for (List<Row> fitting : writer.slices(restored, KEYS_PER_STATEMENT, row -> row)) {
        for (List<Row> rows : inserts.perStatement(fitting, row -> row)) {
          writer.change(
              table, out -> inserts.write(out, InsertMode.overwriting(sql.layout()), rows));
        }
      }
    }
  }
}
