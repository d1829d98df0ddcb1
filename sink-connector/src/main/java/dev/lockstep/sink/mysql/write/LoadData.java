package dev.lockstep.sink.mysql.write;

import dev.lockstep.common.mysql.LocalInfile;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.rows.TableSql;
import dev.lockstep.sink.destination.RowChange;
import dev.lockstep.sink.tables.TargetTable;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Writes a chunk with {@code LOAD DATA LOCAL}, where the target has {@code local_infile} on.
 *
 * <p>That statement turns some errors into warnings. So after any warning or error it is undone,
 * and the caller inserts the rows, each either exact or rejected.
 */
final class LoadData {
  /** Fewer rows do not repay the extra round trips. */
  private static final int MIN_ROWS = 100;

  private static final int FILE_BYTES = 1 << 20;
  private static final Set<Integer> NOT_ALLOWED = Set.of(1148, 3948);

  private final RowWriter writer;
  private boolean allowed;

  LoadData(RowWriter writer) throws SQLException {
    this.writer = writer;
    this.allowed = "1".equals(Queries.string(writer.connection(), "SELECT @@local_infile"));
  }

  /** Returns the rows that it has not written, and that the caller must insert. */
  List<RowChange> replace(TargetTable table, List<RowChange> rows) throws SQLException {
    TableSql sql = writer.sql(table);
    List<Integer> columns = sql.writtenColumns();
    if (!allowed
        || rows.size() < MIN_ROWS
        || columns.isEmpty()
        || table.dependence().any()
        || !table.dependence().byMode().isEmpty()) {
      return rows;
    }
    Connection connection = writer.connection();
    Queries.execute(connection, "SAVEPOINT loading");
    try {
      List<RowChange> leftOut = load(table, new LoadFile(sql.layout(), columns), rows);
      if (leftOut != null) {
        return leftOut;
      }
    } catch (SQLException e) {
      allowed = !NOT_ALLOWED.contains(e.getErrorCode());
      if (allowed && !RowWriter.rejects(e)) {
        throw e;
      }
    }
    Queries.execute(connection, "ROLLBACK TO loading");
    return rows;
  }

  /** Returns the rows that a file cannot hold, or null at the first warning. */
  private @Nullable List<RowChange> load(TargetTable table, LoadFile file, List<RowChange> rows)
      throws SQLException {
    String statement = file.statement(table.target());
    List<RowChange> leftOut = new ArrayList<>();
    for (Iterator<RowChange> rest = rows.iterator(); rest.hasNext(); ) {
      RowChange row = rest.next();
      if (!file.add(row.image())) {
        leftOut.add(row);
      }
      boolean due = rest.hasNext() ? file.size() >= FILE_BYTES : file.size() > 0;
      if (due && LocalInfile.load(writer.connection(), statement, file.take()) > 0) {
        return null;
      }
    }
    return leftOut;
  }
}
