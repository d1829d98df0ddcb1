package dev.lockstep.sink.mysql.write;

import dev.lockstep.common.TableRefusal;
import dev.lockstep.common.mysql.Slices;
import dev.lockstep.common.rows.Sql;
import dev.lockstep.common.rows.TableSql;
import dev.lockstep.common.state.Displacement;
import dev.lockstep.common.state.Displacement.Action;
import dev.lockstep.common.state.Displacement.Cause;
import dev.lockstep.common.value.Row;
import dev.lockstep.sink.destination.CannotSave;
import dev.lockstep.sink.destination.WriteReport;
import dev.lockstep.sink.mysql.write.DisplacedRows.Hidden;
import dev.lockstep.sink.mysql.write.WriteStep.Touched;
import dev.lockstep.sink.tables.TargetTable;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Saves the rows that the source's changes would overwrite although the source never had them.
 * After a restore from a backup, for one, the source hands out the lost rows' ids again.
 */
final class OverwrittenRows {
  private static final int KEYS_PER_STATEMENT = 1_000;
  private static final Displacement OVERWRITTEN =
      new Displacement(Action.OVERWRITTEN, Cause.CONFLICT);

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
  boolean save(Map<Row, Touched> touched, List<Row> incoming, WriteReport report) {
    try {
      displaced.wholly(
          () -> {
            for (List<Row> keys : Slices.of(List.copyOf(touched.keySet()), KEYS_PER_STATEMENT)) {
              saveUnknown(keys, touched);
            }
            new Collisions(writer, table, Cause.CONFLICT)
                .save(displaced, incoming, touched.keySet());
          });
      return true;
    } catch (CannotSave e) {
      report.notWritten(table, e);
      return false;
    } catch (SQLException e) {
      throw TableErrors.on(table.target(), e);
    }
  }

  /** Saves the rows under these keys that are neither as before the changes nor as after them. */
  private void saveUnknown(List<Row> keys, Map<Row, Touched> touched)
      throws SQLException, CannotSave {
    List<Row> onSourcesKeys = new ArrayList<>();
    List<Row> onOtherKeys = new ArrayList<>();
    for (Row key : unknownToTheSource(keys, touched)) {
      Touched change = touched.get(key);
      (change != null && change.removed() != null ? onSourcesKeys : onOtherKeys).add(key);
    }
    displaced.saveKeys(sql, table, OVERWRITTEN, Hidden.LET_GO, onSourcesKeys);
    Displacement reused = new Displacement(Action.OVERWRITTEN, Cause.REUSED);
    displaced.saveKeys(sql, table, reused, Hidden.of(table), onOtherKeys);
  }

  /**
   * Saves all the rows that a cascade is about to change, since there is no telling which of them
   * the source had. Returns false, and says why in the report, if the step must not run.
   */
  boolean save(CascadeStep step, WriteReport report) throws SQLException {
    Consumer<Sql> where = out -> step.condition(out.append(" WHERE "));
    Consumer<Sql> first = out -> out.write(step::condition).append(" LIMIT 1");
    if (sql.select(writer.connection(), List.of(), first).isEmpty()) {
      return true;
    }
    try {
      displaced.measure(table.target(), where);
      Displacement why =
          step.deletes() ? new Displacement(Action.DELETED, Cause.CONFLICT) : OVERWRITTEN;
      displaced.wholly(() -> displaced.save(table, why, Hidden.LET_GO, where));
      return true;
    } catch (CannotSave e) {
      report.notWritten(table, e);
      return false;
    }
  }

  private List<Row> unknownToTheSource(List<Row> keys, Map<Row, Touched> touched)
      throws SQLException {
    List<Integer> key = table.layout().key();
    List<Integer> read =
        Stream.concat(key.stream(), sql.writtenColumns().stream()).distinct().toList();
    List<Integer> keyInRead = key.stream().map(read::indexOf).toList();
    List<Row> unknown = new ArrayList<>();
    try {
      sql.scan(
          writer.connection(),
          read,
          out -> out.write(where -> sql.keyIn(where, keys)).append(" FOR UPDATE"),
          held -> {
            Touched change = touched.get(held.project(keyInRead));
            if (change == null
                || change.images().noneMatch(row -> row.project(read).equals(held))) {
              unknown.add(held.project(keyInRead));
            }
          });
    } catch (TableRefusal undecodable) {
      // The rows cannot be compared, so any of them may be unknown.
      return keys;
    }
    return unknown;
  }
}
