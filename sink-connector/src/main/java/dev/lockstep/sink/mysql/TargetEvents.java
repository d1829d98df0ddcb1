package dev.lockstep.sink.mysql;

import com.mysql.cj.exceptions.MysqlErrorNumbers;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.destination.TargetSchema.Event;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Lists a server's events. Only an account with the EVENT privilege sees their definitions, so
 * those that have run are also taken from {@code performance_schema}.
 */
final class TargetEvents {
  private static final String DEFINED =
      """
      SELECT EVENT_SCHEMA, EVENT_NAME, EVENT_DEFINITION,
        STATUS = 'ENABLED' AND @@event_scheduler = 'ON'
      FROM information_schema.EVENTS
      """;
  private static final String RUN =
      """
      SELECT OBJECT_SCHEMA, OBJECT_NAME, SUM_ROWS_AFFECTED
      FROM performance_schema.events_statements_summary_by_program WHERE OBJECT_TYPE = 'EVENT'
      """;

  private TargetEvents() {}

  static List<Event> read(Connection connection) throws SQLException {
    Map<TableId, Event> events = new HashMap<>();
    try {
      Queries.list(
              connection,
              RUN,
              row ->
                  new Event(
                      new TableId(row.getString(1), row.getString(2)), null, false, row.getLong(3)))
          .forEach(event -> events.put(event.id(), event));
    } catch (SQLException e) {
      if (e.getErrorCode() != MysqlErrorNumbers.ER_TABLEACCESS_DENIED_ERROR) {
        throw e;
      }
    }
    for (Event defined :
        Queries.list(
            connection,
            DEFINED,
            row ->
                new Event(
                    new TableId(row.getString(1), row.getString(2)),
                    row.getString(3),
                    row.getBoolean(4),
                    0))) {
      events.merge(
          defined.id(),
          defined,
          (run, same) -> new Event(run.id(), same.body(), same.enabled(), run.rowsWritten()));
    }
    return List.copyOf(events.values());
  }
}
