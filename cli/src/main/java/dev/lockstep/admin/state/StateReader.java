package dev.lockstep.admin.state;

import com.mysql.cj.exceptions.MysqlErrorNumbers;
import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Words;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.mysql.Sessions;
import dev.lockstep.common.sequence.CannotResume;
import dev.lockstep.common.sequence.Checkpoint;
import dev.lockstep.common.state.CheckpointRow;
import dev.lockstep.common.state.SessionWaits;
import dev.lockstep.common.state.StateRepository;
import dev.lockstep.common.state.TableStatus;
import dev.lockstep.common.stream.Wait;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.wire.NewerFormat;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reads one sink's state tables, on a connection that it opens again after a failure. */
public final class StateReader implements AutoCloseable {
  /** The sink has not made its state tables, or has made them since the snapshot began. */
  private static final Set<Integer> NOT_THERE_YET =
      Set.of(
          MysqlErrorNumbers.ER_BAD_DB_ERROR,
          MysqlErrorNumbers.ER_NO_SUCH_TABLE,
          MysqlErrorNumbers.ER_TABLE_DEF_CHANGED);

  public interface Query<T> {
    T run(Connection target) throws SQLException;
  }

  private final Connector sink;
  private volatile @Nullable Connection connection;

  public StateReader(Connector sink) {
    this.sink = sink;
  }

  /** Reads the sink's state on a connection that it closes again. */
  public static SinkSnapshot readOnce(Connector sink) {
    try (StateReader reader = new StateReader(sink)) {
      return reader.read();
    }
  }

  public Connector sink() {
    return sink;
  }

  public SinkSnapshot read() {
    return snapshot(false);
  }

  /** Also reads {@link TableStatus.Detail}, which costs the target more. */
  public SinkSnapshot readInDetail() {
    return snapshot(true);
  }

  /** What the snapshot's replicated tables hold now; see {@link RowCounter}. */
  public Map<TableId, RowCount> rows(SinkSnapshot snapshot) {
    List<TableId> tables = snapshot.replicated().stream().map(TableStatus::target).toList();
    return ask(target -> new RowCounter(target).count(tables));
  }

  /** What the sink waits for on its target, if anything. */
  public Optional<Wait> waiting() {
    return ask(target -> Optional.ofNullable(new SessionWaits(target, sink.identity()).longest()));
  }

  /** Runs a query on the target, with the sink's account. */
  public <T> T ask(Query<T> query) {
    try {
      return query.run(session());
    } catch (SQLException e) {
      close();
      throw sink.unreadable(e);
    }
  }

  /** {@link #waiting} as a suffix for a progress line; empty if the sink is not waiting. */
  public String waitingNote() {
    return waiting().map(wait -> "; " + Words.waiting(wait, Instant.now())).orElse("");
  }

  private Connection session() throws SQLException {
    Connection open = connection;
    if (open == null) {
      open = sink.endpoint().connect();
      connection = open;
      // The lock that blocks the sink may cover its state tables too.
      Queries.execute(open, "SET SESSION lock_wait_timeout = 10");
    }
    return open;
  }

  private SinkSnapshot snapshot(boolean detailed) {
    try {
      Connection session = session();
      Queries.execute(session, "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY");
      SinkSnapshot snapshot = query(session, detailed);
      Queries.execute(session, "COMMIT");
      return snapshot;
    } catch (CannotResume damaged) {
      close();
      throw Failure.error("%s", damaged.getMessage());
    } catch (SQLException e) {
      close();

      if (NOT_THERE_YET.contains(e.getErrorCode())) {
        return SinkSnapshot.notStarted(sink);
      } else if (e.getErrorCode() == MysqlErrorNumbers.ER_LOCK_WAIT_TIMEOUT) {
        throw Failure.error(
            "The state tables of %s are locked on its target%s. End the session that holds that"
                + " lock.",
            sink, waitingNote());
      }
      throw sink.unreadable(e);
    }
  }

  private SinkSnapshot query(Connection session, boolean detailed) throws SQLException {
    StateRepository repository = new StateRepository(session, sink.identity());

    CheckpointRow row = repository.checkpoint().read().orElse(null);
    if (row == null) {
      return SinkSnapshot.notStarted(sink);
    }
    List<TableStatus> tables = repository.tables().statuses(detailed);
    // After stop.before.* is removed, the note stays until the sink's next commit.
    String arrival = sink.hasStopPoint() ? row.note() : null;
    return new SinkSnapshot(sink, Instant.now(), checkpoint(row), arrival, row.released(), tables);
  }

  private Checkpoint checkpoint(CheckpointRow row) {
    try {
      return row.parse();
    } catch (NewerFormat e) {
      throw Failure.error(
          "The checkpoint of %s was written by a later version. Upgrade this command.", sink);
    } catch (IllegalArgumentException e) {
      throw Failure.error(
          "The checkpoint of %s is damaged. The error of its task says what to do.", sink);
    }
  }

  /** Another thread may call this, to end a read that is under way. */
  @Override
  public void close() {
    Connection open = connection;
    connection = null;
    if (open != null) {
      Sessions.cut(open);
    }
  }
}
