package dev.lockstep.common.state;

import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.table.TableId;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** Works on the state databases of a server's sinks, whatever their {@code state.database}. */
public final class StateDatabases {
  /** The database or table was dropped since it was listed, or is listed but not readable. */
  private static final Set<Integer> UNREADABLE = Set.of(1049, 1142, 1143, 1146);

  private static final String FIND =
      """
      SELECT TABLE_SCHEMA FROM information_schema.COLUMNS
      WHERE TABLE_NAME = 'table_status' AND COLUMN_NAME IN ('connector', 'source_table', 'replicated')
      GROUP BY TABLE_SCHEMA HAVING COUNT(*) = 3
      """;

  private StateDatabases() {}

  /**
   * Runs a query in each state database that the account can read, and joins the results.
   *
   * @param query gives the SQL for a quoted database name
   * @param mapper gives the row mapper for an unquoted one
   */
  public static <T> List<T> list(
      Connection connection,
      UnaryOperator<String> query,
      Function<String, Queries.RowMapper<T>> mapper)
      throws SQLException {
    List<T> rows = new ArrayList<>();
    for (String database : Queries.list(connection, FIND, row -> row.getString(1))) {
      try {
        rows.addAll(
            Queries.list(connection, query.apply(Names.quote(database)), mapper.apply(database)));
      } catch (SQLException e) {
        if (!UNREADABLE.contains(e.getErrorCode())) {
          throw e;
        }
      }
    }
    return rows;
  }

  /**
   * Deletes the sink's rows in {@code table_detail} and {@code table_status}, in the caller's
   * transaction.
   */
  public static void deleteTableRows(Connection connection, SinkIdentity sink) throws SQLException {
    TableId status = new TableId(sink.stateDatabase(), "table_status");
    Queries.execute(
        connection,
        "DELETE FROM %s WHERE (table_schema, table_name) IN (SELECT table_schema, table_name FROM %s WHERE connector = ?)"
            .formatted(new TableId(sink.stateDatabase(), "table_detail"), status),
        sink.connector());
    Queries.execute(connection, "DELETE FROM " + status + " WHERE connector = ?", sink.connector());
  }
}
