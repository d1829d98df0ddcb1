package dev.lockstep.sink.mysql.write;

import dev.lockstep.common.mysql.LocalInfile;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.rows.TableSql;
import dev.lockstep.common.table.Layout;
import dev.lockstep.sink.destination.RowChange;
import dev.lockstep.sink.tables.TargetTable;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;

/**
 * Writes a chunk with {@code LOAD DATA LOCAL}, where the target has {@code local_infile} on.
 *
 * <p>That statement turns some errors into warnings. So after any warning or error it is undone,
 * and the caller inserts the rows, each either exact or rejected.
 */
final class LoadData {
  /** Fewer rows do not repay the extra round trips. */
  private static final int MIN_ROWS = 100;

  private static final int FILE_CHARACTERS = 1 << 20;
  private static final Set<Integer> NOT_ALLOWED = Set.of(1148, 3948);

  private final RowWriter writer;
  private boolean allowed;

  LoadData(RowWriter writer) throws SQLException {
    this.writer = writer;
    this.allowed = "1".equals(Queries.string(writer.connection(), "SELECT @@local_infile"));
  }

  /** Returns false if it has written nothing. */
  boolean replace(TargetTable table, List<RowChange> rows) throws SQLException {
    TableSql sql = writer.sql(table);
    List<Integer> columns = sql.writtenColumns();
    if (!allowed
        || rows.size() < MIN_ROWS
        || columns.isEmpty()
        || table.dependence().any()
        || !table.dependence().byMode().isEmpty()) {
      return false;
    }
    Connection connection = writer.connection();
    Queries.execute(connection, "SAVEPOINT loading");
    try {
      if (load(table, sql.layout(), columns, rows)) {
        return true;
      }
    } catch (SQLException e) {
      allowed = !NOT_ALLOWED.contains(e.getErrorCode());
      if (allowed && !RowWriter.rejects(e)) {
        throw e;
      }
    }
    Queries.execute(connection, "ROLLBACK TO loading");
    return false;
  }

  /** Returns false at the first warning, or at the first row that a file cannot hold. */
  private boolean load(
      TargetTable table, Layout layout, List<Integer> columns, List<RowChange> rows)
      throws SQLException {
    for (int next = 0; next < rows.size(); ) {
      LoadFile file = new LoadFile(layout, columns);
      while (next < rows.size() && file.characters() < FILE_CHARACTERS) {
        if (!file.add(rows.get(next++).image())) {
          return false;
        }
      }
      if (LocalInfile.load(writer.connection(), file.statement(table.target()), file.bytes()) > 0) {
        return false;
      }
    }
    return true;
  }
}
