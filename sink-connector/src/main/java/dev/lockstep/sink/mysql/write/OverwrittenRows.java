package dev.lockstep.sink.mysql.write;

import dev.lockstep.common.TableRefusal;
import dev.lockstep.common.mysql.Slices;
import dev.lockstep.common.rows.Sql;
import dev.lockstep.common.rows.TableSql;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.value.Row;
import dev.lockstep.sink.destination.CannotSave;
import dev.lockstep.sink.destination.WriteReport;
import dev.lockstep.sink.tables.TargetTable;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Saves the rows that the source's changes would overwrite although the source never had them.
 * After a restore from a backup, for one, the source hands out the lost rows' ids again.
 */
final class OverwrittenRows {
  private static final int KEYS_PER_STATEMENT = 1_000;

  private final RowWriter writer;
  private final DisplacedRows displaced;
  private final TargetTable table;
  private final TableSql sql;

  OverwrittenRows(RowWriter writer, DisplacedRows displaced, TargetTable table) {
    this.writer = writer;
    this.displaced = displaced;
    this.table = table;
    this.sql = writer.sql(table);
  }

  /**
   * Returns false, and says why in the report, if the changes must not be written.
   *
   * @param touched empty for a table without a key
   * @param incoming the rows that are to be written
   */
  boolean save(Map<Row, WriteStep.Touched> touched, List<Row> incoming, WriteReport report) {
    try {
      displaced.wholly(
          () -> {
            for (List<Row> keys : Slices.of(List.copyOf(touched.keySet()), KEYS_PER_STATEMENT)) {
              Map<Boolean, List<Row>> byWhetherTheSourceHadTheKey =
                  unknownToTheSource(keys, touched).stream()
                      .collect(
                          Collectors.partitioningBy(
                              key ->
                                  touched.containsKey(key) && touched.get(key).removed() != null));
              saveKeys(
                  byWhetherTheSourceHadTheKey.getOrDefault(true, List.of()),
                  DisplacedRows.Hidden.LET_GO);
              saveKeys(
                  byWhetherTheSourceHadTheKey.getOrDefault(false, List.of()),
                  DisplacedRows.Hidden.of(table));
            }
            new Collisions(writer, table).save(displaced, incoming, touched.keySet());
          });
      return true;
    } catch (CannotSave e) {
      report.notWritten(table, e);
      return false;
    } catch (SQLException e) {
      throw TableErrors.on(table.target(), e);
    }
  }

  private void saveKeys(List<Row> keys, DisplacedRows.Hidden hidden)
      throws SQLException, CannotSave {
    displaced.saveKeys(writer, table, DisplacedRows.Action.OVERWRITTEN, hidden, keys);
  }

  /**
   * Saves all the rows that a cascade is about to change, since there is no telling which of them
   * the source had. Returns false, and says why in the report, if the step must not run.
   */
  boolean save(CascadeStep step, WriteReport report) throws SQLException {
    Consumer<Sql> where = out -> step.condition(out.append(" WHERE "));
    List<Row> any =
        sql.select(
            writer.connection(),
            List.of(),
            out -> {
              step.condition(out);
              out.append(" LIMIT 1");
            });
    if (any.isEmpty()) {
      return true;
    }
    try {
      displaced.measure(table.target(), where);
      displaced.wholly(
          () ->
              displaced.save(
                  table,
                  step.deletes() ? DisplacedRows.Action.DELETED : DisplacedRows.Action.OVERWRITTEN,
                  DisplacedRows.Hidden.LET_GO,
                  where));
      return true;
    } catch (CannotSave e) {
      report.notWritten(table, e);
      return false;
    }
  }

  /** The keys under which the target holds neither the row before the changes nor that after. */
  private List<Row> unknownToTheSource(List<Row> keys, Map<Row, WriteStep.Touched> touched)
      throws SQLException {
    Layout layout = table.layout();
    List<Integer> written = sql.writtenColumns();
    List<Integer> read = Stream.concat(layout.key().stream(), written.stream()).distinct().toList();
    Sql query = new Sql().append("SELECT " + TableSql.RANGE_HINT);
    query.append(
        read.stream()
            .map(layout.columns()::get)
            .map(column -> column.type().select(Names.quote(column.name())))
            .collect(Collectors.joining(",")));
    sql.keyIn(query.append(" FROM " + table.target() + " WHERE "), keys);
    List<Row> unknown = new ArrayList<>();
    query
        .append(" FOR UPDATE")
        .query(
            writer.connection(),
            result -> {
              Row held = read(result, read);
              WriteStep.Touched change = touched.get(layout.keyOf(held));
              if (change == null
                  || Stream.of(
                          change.removed(), change.added() == null ? null : change.added().after())
                      .noneMatch(
                          row ->
                              row != null && row.project(written).equals(held.project(written)))) {
                unknown.add(layout.keyOf(held));
              }
            });
    return unknown;
  }

  /**
   * A row of the table's full width. A value that cannot be decoded equals none of the source's.
   */
  private Row read(ResultSet result, List<Integer> columns) throws SQLException {
    @Nullable Object[] values = new Object[table.layout().columns().size()];
    for (int i = 0; i < columns.size(); i++) {
      int column = columns.get(i);
      byte[] cell = result.getBytes(i + 1);
      try {
        values[column] =
            cell == null ? null : table.layout().columns().get(column).type().read(cell);
      } catch (TableRefusal undecodable) {
        values[column] = cell;
      }
    }
    return new Row(values);
  }
}
