package dev.lockstep.common.rows;

import java.sql.ResultSet;
import java.sql.SQLException;

/** Takes a query's rows as they arrive. The connection is busy until the last one has. */
@FunctionalInterface
public interface RowHandler {
  /** Reads the row that the result set stands on, and does not move it. */
  void row(ResultSet row) throws SQLException;
}
