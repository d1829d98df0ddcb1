package dev.lockstep.admin.state;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Failure.Kind;
import dev.lockstep.admin.Words;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.mysql.Sessions;
import dev.lockstep.common.sequence.Checkpoint;
import dev.lockstep.common.state.CheckpointRow;
import dev.lockstep.common.state.SessionWaits;
import dev.lockstep.common.state.StateRepository;
import dev.lockstep.common.state.TableStatus;
import dev.lockstep.common.stream.Wait;
import dev.lockstep.common.table.TableFilter;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.wire.NewerFormat;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reads one sink's state tables, on a connection that it opens again after a failure. */
public final class StateReader implements AutoCloseable {
  /** Unknown database, unknown table: the sink has not started yet. */
  private static final Set<Integer> NOT_THERE_YET = Set.of(1049, 1146);

  private static final int LOCK_WAIT_TIMEOUT = 1205;

  private final Connector sink;
  private volatile @Nullable Connection connection;

  public StateReader(Connector sink) {
    this.sink = sink;
  }

  public Connector sink() {
    return sink;
  }

  public SinkSnapshot read() {
    return snapshot(false);
  }

  /** Costs the target more, since it parses each table's stored detail. */
  public SinkSnapshot readInDetail() {
    return snapshot(true);
  }

  /** What the snapshot's replicated tables hold now; see {@link RowCounter}. */
  public Map<TableId, RowCount> rows(SinkSnapshot snapshot) {
    try {
      return new RowCounter(session())
          .count(snapshot.replicated().stream().map(TableStatus::target).toList());
    } catch (SQLException e) {
      close();
      throw sink.unreadable(e);
    }
  }

  /** What the sink waits for on its target, if anything. */
  public Optional<Wait> waiting() {
    try {
      return Optional.ofNullable(new SessionWaits(session(), sink.identity()).longest());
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
    } catch (SQLException e) {
      close();
      // 1412: the tables were made after the snapshot began.
      if (NOT_THERE_YET.contains(e.getErrorCode()) || e.getErrorCode() == 1412) {
        return SinkSnapshot.notStarted();
      } else if (e.getErrorCode() == LOCK_WAIT_TIMEOUT) {
        throw new Failure(
            Kind.ERROR,
            "The state tables of %s are locked on its target%s. Release that lock.",
            sink,
            waitingNote());
      }
      throw sink.unreadable(e);
    }
  }

  private SinkSnapshot query(Connection session, boolean detailed) throws SQLException {
    StateRepository repository = new StateRepository(session, sink.identity());
    List<TableStatus> tables = repository.tables().statuses(detailed);
    return repository
        .checkpoint()
        .read()
        .map(row -> assemble(checkpoint(row), row.note(), row.released(), tables))
        .orElseGet(SinkSnapshot::notStarted);
  }

  private Checkpoint checkpoint(CheckpointRow row) {
    try {
      return row.parse();
    } catch (NewerFormat e) {
      throw new Failure(
          Kind.ERROR,
          "The checkpoint of %s was written by a later release. Upgrade this command.",
          sink);
    } catch (IllegalArgumentException e) {
      throw new Failure(
          Kind.ERROR,
          "The checkpoint of %s is damaged. The error of its task says what to do.",
          sink);
    }
  }

  private SinkSnapshot assemble(
      Checkpoint stored, @Nullable String note, boolean released, List<TableStatus> tables) {
    // After stop.before.* is removed, the note stays until the sink's next commit.
    boolean stops = sink.hasStopPoint();
    TableFilter scope = stored.scope();
    return new SinkSnapshot(
        Instant.now(),
        stored.topicId(),
        stored.offset(),
        stored.wholeCopy(),
        stored.sequencer().position(),
        stored.sequencer().serverUuid(),
        stored.sourceTime() == 0 ? null : Instant.ofEpochMilli(stored.sourceTime()),
        sink.delay(),
        scope != null && Objects.equals(stored.shape(), sink.shape().signature()),
        stored.shape() == null && (scope == null || scope.excludedColumns().isEmpty()),
        scope == null ? List.of() : scope.databases(),
        stored.checksums(),
        stops ? note : null,
        released,
        tables);
  }

  /** Another thread may call it, to end a read. */
  @Override
  public void close() {
    Connection open = connection;
    connection = null;
    if (open != null) {
      Sessions.cut(open);
    }
  }
}
