package dev.lockstep.sink.mysql.write;

import dev.lockstep.common.rows.InsertMode;
import dev.lockstep.common.rows.TableSql;
import dev.lockstep.common.schema.Cascades;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import dev.lockstep.sink.destination.CopiedChunk;
import dev.lockstep.sink.destination.RowChange;
import dev.lockstep.sink.destination.WriteReport;
import dev.lockstep.sink.tables.TargetTable;
import dev.lockstep.sink.tables.TargetTables;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Writes changes and copied chunks on one connection, and never commits. */
public final class ChangeWriter {
  private final RowWriter rows;

  public ChangeWriter(Connection connection, TableStatements statements) throws SQLException {
    this.rows = new RowWriter(connection, statements);
  }

  /** Writes the changes' net effect, keeping their order only where cascades need it. */
  public WriteReport write(List<RowChange> changes, TargetTables tables) {
    WriteReport report = new WriteReport();
    Map<TableId, TableChanges> pending = new LinkedHashMap<>();
    Cascades cascades = tables.cascades();
    for (RowChange change : changes) {
      TargetTable table = change.table();
      if (!table.unwritten()) {
        pending.computeIfAbsent(table.target(), name -> TableChanges.of(table)).add(change);
      }
      Row before = change.before();
      if (change.cascades()
          && before != null
          && cascades.fires(table.layout(), before, change.after())) {
        for (TableId descendant : cascades.descendants(table.target())) {
          TableChanges earlier = pending.remove(descendant);
          if (earlier != null) {
            write(descendant, earlier, report);
          }
        }
        new Cascader(rows, tables, report).run(table, before, change.after());
      }
    }
    pending.forEach((table, rest) -> write(table, rest, report));
    return report;
  }

  private void write(TableId table, TableChanges changes, WriteReport report) {
    try {
      changes.write(rows, report);
    } catch (SQLException e) {
      throw TableErrors.on(table, e);
    }
  }

  public WriteReport replace(CopiedChunk copied) throws SQLException {
    WriteReport report = new WriteReport();
    if (copied.first()) {
      TableSql sql = rows.sql(copied.table());
      rows.change(
          copied.table(),
          out -> sql.deleteRange(out, copied.chunk().keys(), copied.chunk().changedKeys()));
    }
    // A row that holds one of these rows' unique values is stale, as the source cannot have both.
    rows.insert(copied.table(), InsertMode.REPLACE, copied.rows(), report);
    return report;
  }

  /** As {@link #replace}, but it writes only the rows that differ, and saves what they displace. */
  public WriteReport reconcile(CopiedChunk copied, DisplacedRows displaced) throws SQLException {
    WriteReport report = new WriteReport();
    new RangeReconciler(rows, displaced, copied).run(report);
    return report;
  }
}
