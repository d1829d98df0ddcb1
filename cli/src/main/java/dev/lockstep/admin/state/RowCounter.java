package dev.lockstep.admin.state;

import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.table.TableId;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Asks a target how many rows its tables hold, at a bounded cost.
 *
 * <p>{@code table_status} cannot say: {@code rows_copied} and {@code rows_verified} count the rows
 * of chunks, which leave out those that the stream changed meanwhile, and all that it adds later.
 */
final class RowCounter {
  private static final long MAX_COUNTED_ROWS = 100_000;
  private static final Duration COUNTING_TIME = Duration.ofSeconds(1);

  /** The time limit also ends a wait for a table's lock. */
  private static final String SELECT_BRIEFLY = "SELECT /*+ MAX_EXECUTION_TIME(500) */ ";

  /**
   * The query ran out of time, or the table is not granted, was dropped or has just been altered.
   */
  private static final Set<Integer> NO_ANSWER = Set.of(3024, 1142, 1049, 1146, 1412);

  private final Connection session;

  RowCounter(Connection session) {
    this.session = session;
  }

  /** A table is left out if it is gone, or the target gave no figure in time. */
  Map<TableId, RowCount> count(List<TableId> tables) throws SQLException {
    Map<TableId, RowCount> counts = estimates(tables);
    long deadline = System.nanoTime() + COUNTING_TIME.toNanos();
    for (TableId table : tables) {
      RowCount estimate = counts.get(table);
      if ((estimate == null || estimate.rows() <= MAX_COUNTED_ROWS)
          && System.nanoTime() - deadline < 0) {
        ask("COUNT(*) FROM " + table, row -> new RowCount(row.getLong(1), true))
            .forEach(count -> counts.put(table, count));
      }
    }
    return counts;
  }

  private Map<TableId, RowCount> estimates(List<TableId> tables) throws SQLException {
    Map<TableId, RowCount> estimates = new HashMap<>();
    Object[] databases = tables.stream().map(TableId::database).distinct().toArray();
    if (databases.length > 0) {
      // By default the estimates may be a day old.
      Queries.execute(session, "SET SESSION information_schema_stats_expiry = 0");
      ask(
              "TABLE_SCHEMA, TABLE_NAME, TABLE_ROWS FROM information_schema.TABLES"
                  + " WHERE TABLE_SCHEMA IN (%s)"
                      .formatted(String.join(", ", Collections.nCopies(databases.length, "?"))),
              row ->
                  Map.entry(
                      new TableId(row.getString(1), row.getString(2)),
                      new RowCount(row.getLong(3), false)),
              databases)
          .forEach(estimate -> estimates.put(estimate.getKey(), estimate.getValue()));
    }
    return estimates;
  }

  private <T> List<T> ask(String query, Queries.RowMapper<T> reader, Object... arguments)
      throws SQLException {
    try {
      return Queries.list(session, SELECT_BRIEFLY + query, reader, arguments);
    } catch (SQLException e) {
      if (NO_ANSWER.contains(e.getErrorCode())) {
        return List.of();
      }
      throw e;
    }
  }
}
