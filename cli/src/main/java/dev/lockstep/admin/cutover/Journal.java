package dev.lockstep.admin.cutover;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.release.SinkRelease;
import dev.lockstep.common.mysql.Deadlocks;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.mysql.Sessions;
import dev.lockstep.common.state.SinkIdentity;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.wire.Json;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A cut-over's row in the target's state database, and the lock that lets one command run at a
 * time. The sink's account can write the row, so it holds names and never a statement or a command.
 */
final class Journal implements AutoCloseable {
  private static final int NO_SUCH_TABLE = 1146;

  /** The last step that the cut-over has reached. */
  enum Step {
    /** The old side may be fenced. A rerun undoes that. */
    FENCING,
    /** The point of no return, committed with the sink's release. */
    RELEASED,
    SWITCHED,
    DONE
  }

  /**
   * The components' names are part of the format.
   *
   * @param events the events that were enabled on the old side
   * @param byCommand whether the operator's own command fences the old side
   * @param switches whether a command sends the application to the new side
   * @param excluded the objects to leave alone, as the operator named them
   * @param reverse null unless the old side is to follow the new one
   * @param position the new side's position, before it takes the application's writes
   * @param drainedAt the old side's position that the target has reached
   * @param drainedMillis the old side's clock at that moment
   */
  record Entry(
      List<TableId> events,
      boolean byCommand,
      boolean switches,
      List<String> excluded,
      @Nullable ReverseNames reverse,
      String position,
      String drainedAt,
      long drainedMillis) {
    Entry drained(String newPosition, String oldPosition, long oldMillis) {
      return new Entry(
          events, byCommand, switches, excluded, reverse, newPosition, oldPosition, oldMillis);
    }
  }

  record State(Step step, Entry entry) {}

  private final Connection connection;
  private final SinkIdentity sink;
  private final TableId table;

  private Journal(Connection connection, SinkIdentity sink) {
    this.connection = connection;
    this.sink = sink;
    this.table = new TableId(sink.stateDatabase(), "cutover");
  }

  static Journal open(Connector sink) {
    try {
      Connection connection = sink.endpoint().connect();
      // A command that was killed keeps the lock until its last statement has ended.
      if (!"1"
          .equals(
              Queries.string(
                  connection, "SELECT GET_LOCK(?, 5)", sink.identity().privateName("cutover")))) {
        connection.close();
        throw Failure.error("Another cut-over of %s is running. Wait for its end.", sink);
      }
      return new Journal(connection, sink.identity());
    } catch (SQLException e) {
      throw sink.unreadable(e);
    }
  }

  Connection connection() {
    return connection;
  }

  /** A row past FENCING counts only while the sink is released: its name may be in use again. */
  Optional<State> read() throws SQLException {
    try {
      return Queries.list(
              connection,
              "SELECT step, j.detail FROM %s j JOIN %s USING (connector) WHERE connector = ? AND (step = 'FENCING' OR force_state = ?)"
                  .formatted(table, new TableId(sink.stateDatabase(), "checkpoint")),
              row ->
                  new State(
                      Step.valueOf(row.getString(1)), Json.read(row.getString(2), Entry.class)),
              sink.connector(),
              SinkIdentity.RELEASED)
          .stream()
          .findAny();
    } catch (SQLException e) {
      if (e.getErrorCode() != NO_SUCH_TABLE) {
        throw e;
      }
      return Optional.empty();
    }
  }

  void begin(Entry entry) throws SQLException {
    Queries.execute(
        connection,
        "CREATE TABLE IF NOT EXISTS "
            + table
            + " (connector VARCHAR(255) NOT NULL PRIMARY KEY, step VARCHAR(16) NOT NULL, detail"
            + " MEDIUMTEXT NOT NULL, updated_at DATETIME(3)) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4"
            + " COLLATE=utf8mb4_bin");
    write(Step.FENCING, entry);
  }

  void write(Step step, Entry entry) throws SQLException {
    Queries.execute(
        connection,
        "REPLACE INTO " + table + " VALUES (?, ?, ?, NOW(3))",
        sink.connector(),
        step.name(),
        Json.write(entry));
  }

  /** Releases the sink and notes that, in one transaction. */
  void release(Entry entry) throws SQLException {
    Queries.execute(connection, "SET SESSION innodb_lock_wait_timeout = 1, lock_wait_timeout = 1");
    Deadlocks.retryTransaction(
        connection,
        () -> {
          new SinkRelease(connection, sink).mark();
          write(Step.RELEASED, entry);
        });
    Queries.execute(
        connection, "SET SESSION innodb_lock_wait_timeout = DEFAULT, lock_wait_timeout = DEFAULT");
  }

  void endSinkSessions() throws SQLException {
    new SinkRelease(connection, sink).endSessions();
  }

  void delete() throws SQLException {
    Queries.execute(connection, "DELETE FROM " + table + " WHERE connector = ?", sink.connector());
  }

  @Override
  public void close() {
    Sessions.cut(connection);
  }
}
