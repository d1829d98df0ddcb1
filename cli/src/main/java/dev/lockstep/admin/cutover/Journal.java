package dev.lockstep.admin.cutover;

import com.fasterxml.jackson.databind.JsonNode;
import dev.lockstep.admin.Failure;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.objects.AdminSession;
import dev.lockstep.admin.objects.Migration;
import dev.lockstep.common.mysql.Deadlocks;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.mysql.Sessions;
import dev.lockstep.common.state.CutoverStep;
import dev.lockstep.common.state.StateRepository;
import dev.lockstep.common.wire.Json;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A move's rows on the new side, one in each sink's state database, and the locks that let one
 * command run at a time. The sinks may have different accounts and state databases, so the admin
 * writes the rows: all of them in one transaction, which keeps them equal.
 */
public final class Journal implements AutoCloseable {
  public record State(CutoverStep step, JournalEntry entry) {}

  private interface Change {
    void apply(StateRepository sink) throws SQLException;
  }

  private final Migration migration;
  private final AdminSession admin;

  /** Each sink's state through its own account, which needs no privilege that the sink lacks. */
  private final List<StateRepository> sinks = new ArrayList<>();

  private Journal(Migration migration) {
    this.migration = migration;
    this.admin = migration.openTarget();
  }

  public static Journal open(Migration migration) throws SQLException {
    Journal journal = new Journal(migration);
    try {
      for (Connector sink : migration.sinks()) {
        journal.lock(sink);
        journal.sinks.add(new StateRepository(connect(sink), sink.identity()));
      }
      return journal;
    } catch (SQLException | RuntimeException e) {
      journal.close();
      throw e;
    }
  }

  /** A command that was killed keeps the lock until its last statement has ended. */
  private void lock(Connector sink) throws SQLException {
    String lock = sink.identity().privateName("cutover");
    if (!"1".equals(Queries.string(admin.connection(), "SELECT GET_LOCK(?, 5)", lock))) {
      throw Failure.error(
          "Another cut-over or promotion of %s is running. Wait for its end.", sink);
    }
  }

  private static Connection connect(Connector sink) {
    try {
      return sink.endpoint().connect();
    } catch (SQLException e) {
      throw sink.unreadable(e);
    }
  }

  /** Reads one sink's row without a lock, and without an admin's account. */
  public static Optional<State> peek(Connector sink) throws SQLException {
    try (Connection connection = connect(sink)) {
      return read(new StateRepository(connection, sink.identity()), null);
    }
  }

  public Optional<State> read() throws SQLException {
    return read(sinks.get(0), migration);
  }

  private static Optional<State> read(StateRepository sink, @Nullable Migration migration)
      throws SQLException {
    return sink.cutover()
        .read()
        .map(row -> new State(row.step(), parse(row.detail(), sink.sink().connector(), migration)));
  }

  static JournalEntry parse(String detail, String sink, @Nullable Migration migration) {
    return Json.read(detail, JsonNode.class).has("v")
        ? Json.read(detail, JournalEntry.class)
        : Json.read(detail, JournalV1.class).upgraded(sink, migration);
  }

  /** The sessions that must stay open while the command runs. */
  public List<Connection> connections() {
    return Stream.concat(
            Stream.of(admin.connection()), sinks.stream().map(StateRepository::connection))
        .toList();
  }

  public void begin(JournalEntry entry) throws SQLException {
    for (StateRepository sink : sinks) {
      sink.cutover().create();
    }
    write(CutoverStep.FENCING, entry);
  }

  public void write(CutoverStep step, JournalEntry entry) throws SQLException {
    inOneTransaction(sink -> sink.cutover().write(step, Json.write(entry)));
  }

  /** Releases all the sinks and notes that, in one transaction. */
  public void release(JournalEntry entry) throws SQLException {
    admin.execute("SET SESSION innodb_lock_wait_timeout = 1, lock_wait_timeout = 1");
    inOneTransaction(
        sink -> {
          sink.release();
          sink.cutover().write(CutoverStep.RELEASED, Json.write(entry));
        });
    admin.execute("SET SESSION innodb_lock_wait_timeout = DEFAULT, lock_wait_timeout = DEFAULT");
  }

  public void delete() throws SQLException {
    inOneTransaction(sink -> sink.cutover().delete());
  }

  private void inOneTransaction(Change change) throws SQLException {
    Deadlocks.retryTransaction(
        admin.connection(),
        () -> {
          for (StateRepository sink : sinks) {
            change.apply(new StateRepository(admin.connection(), sink.sink()));
          }
        });
  }

  public void endSinkSessions() throws SQLException {
    for (StateRepository sink : sinks) {
      sink.sink().endSessions(sink.connection());
    }
  }

  @Override
  public void close() {
    connections().forEach(Sessions::cut);
  }
}
