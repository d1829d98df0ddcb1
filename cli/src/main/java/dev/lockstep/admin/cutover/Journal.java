package dev.lockstep.admin.cutover;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.objects.ObjectDiff;
import dev.lockstep.admin.objects.StoredObject;
import dev.lockstep.common.mysql.Deadlocks;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.mysql.Sessions;
import dev.lockstep.common.state.CutoverStep;
import dev.lockstep.common.state.SinkIdentity;
import dev.lockstep.common.state.StateRepository;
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
    /** The entry of a cut-over that is about to fence the old side. */
    static Entry fencing(Move move, ObjectDiff objects, @Nullable ReverseNames reverse) {
      List<TableId> events = Plan.enabledEvents(objects).stream().map(StoredObject::id).toList();
      boolean byCommand = move.options().fencesByCommand();
      boolean switches = move.options().switchCommand() != null;
      return new Entry(
          events, byCommand, switches, move.migration().excluded(), reverse, "", "", 0);
    }

    Entry drained(String newPosition, String oldPosition, long oldMillis) {
      return new Entry(
          events, byCommand, switches, excluded, reverse, newPosition, oldPosition, oldMillis);
    }
  }

  record State(CutoverStep step, Entry entry) {}

  private final Connection connection;
  private final StateRepository repository;

  private Journal(Connection connection, SinkIdentity sink) {
    this.connection = connection;
    this.repository = new StateRepository(connection, sink);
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

  Optional<State> read() throws SQLException {
    return repository
        .cutover()
        .read()
        .map(row -> new State(row.step(), Json.read(row.detail(), Entry.class)));
  }

  void begin(Entry entry) throws SQLException {
    repository.cutover().create();
    write(CutoverStep.FENCING, entry);
  }

  void write(CutoverStep step, Entry entry) throws SQLException {
    repository.cutover().write(step, Json.write(entry));
  }

  /** Releases the sink and notes that, in one transaction. */
  void release(Entry entry) throws SQLException {
    Queries.execute(connection, "SET SESSION innodb_lock_wait_timeout = 1, lock_wait_timeout = 1");
    Deadlocks.retryTransaction(
        connection,
        () -> {
          repository.release();
          write(CutoverStep.RELEASED, entry);
        });
    Queries.execute(
        connection, "SET SESSION innodb_lock_wait_timeout = DEFAULT, lock_wait_timeout = DEFAULT");
  }

  void endSinkSessions() throws SQLException {
    repository.sink().endSessions(connection);
  }

  void delete() throws SQLException {
    repository.cutover().delete();
  }

  @Override
  public void close() {
    Sessions.cut(connection);
  }
}
