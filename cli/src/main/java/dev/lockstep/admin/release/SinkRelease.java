package dev.lockstep.admin.release;

import dev.lockstep.admin.state.StoredSink;
import dev.lockstep.admin.state.TableState;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.mysql.Sessions;
import dev.lockstep.common.state.SinkIdentity;
import dev.lockstep.common.state.StateDatabases;
import dev.lockstep.common.table.TableId;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Takes a sink's right to write away, on its target, where no restart of the connector brings it
 * back.
 */
public record SinkRelease(Connection connection, SinkIdentity sink) {

  /**
   * Runs in the caller's transaction. A higher epoch fails each commit of a running task, and the
   * mark refuses each new task. It locks the checkpoint first, as the sink does, but it also scans
   * other sinks' rows of {@code table_status}, and can deadlock with their commits.
   */
  public void mark() throws SQLException {
    Queries.execute(
        connection,
        "UPDATE "
            + table("checkpoint")
            + " SET epoch = epoch + 1, force_state = ?, updated_at = NOW(3) WHERE connector = ?",
        SinkIdentity.RELEASED,
        sink.connector());
    Queries.execute(
        connection,
        "UPDATE "
            + table("table_status")
            + " SET replicated = FALSE, state = 'diverged', reason = ?,"
            + " updated_at = NOW(3) WHERE connector = ? AND replicated",
        TableState.SINK_RELEASED,
        sink.connector());
  }

  /** Ends the sink's sessions, whose open transactions may hold row locks. */
  public void endSessions() throws SQLException {
    for (long id : sessions()) {
      Sessions.kill(connection, id);
    }
  }

  List<Long> sessions() throws SQLException {
    List<Long> ids = new ArrayList<>();
    for (String purpose : SinkIdentity.ALL_SESSIONS) {
      String id = Queries.string(connection, "SELECT IS_USED_LOCK(?)", sink.privateName(purpose));
      if (id != null) {
        ids.add(Long.valueOf(id));
      }
    }
    return ids;
  }

  Optional<StoredSink> stored() throws SQLException {
    return StoredSink.all(connection).stream().filter(stored -> stored.is(sink)).findAny();
  }

  /** The tables that are being copied, or are known to differ from the source's. */
  List<String> incompleteTables() throws SQLException {
    return Queries.list(
        connection,
        "SELECT table_schema, table_name FROM "
            + table("table_status")
            + " WHERE connector = ? AND replicated AND state IN ('copying', 'diverged')"
            + " ORDER BY 1, 2",
        row -> new TableId(row.getString(1), row.getString(2)).dotted(),
        sink.connector());
  }

  /** Runs in the caller's transaction. */
  void deleteState() throws SQLException {
    StateDatabases.deleteTableRows(connection, sink);
    Queries.execute(
        connection,
        "DELETE FROM " + table("checkpoint") + " WHERE connector = ?",
        sink.connector());
  }

  private TableId table(String name) {
    return new TableId(sink.stateDatabase(), name);
  }

  boolean inCutover() throws SQLException {
    return StateDatabases.list(
            connection,
            database -> "SELECT connector FROM " + database + ".cutover WHERE step <> 'DONE'",
            database -> row -> row.getString(1))
        .contains(sink.connector());
  }
}
