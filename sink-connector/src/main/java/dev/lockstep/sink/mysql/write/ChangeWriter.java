package dev.lockstep.sink.mysql.write;

import dev.lockstep.common.rows.InsertMode;
import dev.lockstep.common.rows.TableSql;
import dev.lockstep.sink.destination.CopiedChunk;
import dev.lockstep.sink.destination.RowChange;
import dev.lockstep.sink.destination.WriteReport;
import dev.lockstep.sink.tables.TargetTables;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;

/** Writes changes and copied chunks on one connection, and never commits. */
public final class ChangeWriter {
  private final RowWriter rows;
  private final ReadAhead readAhead;
  private final LoadData loadData;

  public ChangeWriter(Connection connection, TableStatements statements, ReadAhead.Readers readers)
      throws SQLException {
    this.rows = new RowWriter(connection, statements);
    this.readAhead = new ReadAhead(rows, readers);
    this.loadData = new LoadData(rows);
  }

  /** Writes the changes' net effect, keeping their order only where cascades need it. */
  public WriteReport write(List<RowChange> changes, TargetTables tables) {
    NetEffect effect = new NetEffect(rows, readAhead, tables);
    changes.forEach(effect::add);
    return effect.write();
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
    if (!loadData.replace(copied.table(), copied.rows())) {
      rows.insert(copied.table(), InsertMode.REPLACE, copied.rows(), report);
    }
    return report;
  }

  /** As {@link #replace}, but it writes only the rows that differ, and saves what they displace. */
  public WriteReport reconcile(CopiedChunk copied, DisplacedRows displaced) throws SQLException {
    WriteReport report = new WriteReport();
    new RangeReconciler(rows, displaced, copied).run(report);
    return report;
  }
}
