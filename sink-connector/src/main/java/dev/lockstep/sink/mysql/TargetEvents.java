package dev.lockstep.sink.mysql;

import com.mysql.cj.exceptions.MysqlErrorNumbers;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.destination.TargetSchema.Event;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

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
      Queries.list(connection, RUN, row -> new Event(id(row), null, false, row.getLong(3)))
          .forEach(event -> events.put(event.id(), event));
    } catch (SQLException e) {
      if (e.getErrorCode() != MysqlErrorNumbers.ER_TABLEACCESS_DENIED_ERROR) {
        throw e;
      }
    }
    Queries.list(connection, DEFINED, row -> defined(row, events.get(id(row))))
        .forEach(event -> events.put(event.id(), event));
    return List.copyOf(events.values());
  }

  private static Event defined(ResultSet row, @Nullable Event run) throws SQLException {
    return new Event(
        id(row), row.getString(3), row.getBoolean(4), run == null ? 0 : run.rowsWritten());
  }

  private static TableId id(ResultSet row) throws SQLException {
    return new TableId(row.getString(1), row.getString(2));
  }
}
