package dev.lockstep.admin.state;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Failure.Kind;
import dev.lockstep.admin.Words;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.mysql.Sessions;
import dev.lockstep.common.sequence.Checkpoint;
import dev.lockstep.common.state.SessionWaits;
import dev.lockstep.common.state.SinkIdentity;
import dev.lockstep.common.stream.Wait;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.table.TableFilter;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.wire.Json;
import dev.lockstep.common.wire.NewerFormat;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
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

  private static final String TABLES =
      """
      SELECT table_schema, table_name, IFNULL(source_schema, table_schema),
        state, reason, rows_copied, rows_estimated, rows_verified,
        last_verified_at, mismatches, repairs, %s, IFNULL(source_table, table_name), replicated
      FROM %s.table_status %s WHERE connector = ? ORDER BY 1, 2
      """;
  private static final String DETAILS =
      "detail->>'$.progress.copies', detail->>'$.progress.passOpen'";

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
          .count(snapshot.replicated().stream().map(TableState::target).toList());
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
    String database = Names.quote(sink.identity().stateDatabase());
    String join = "LEFT JOIN " + database + ".table_detail USING (table_schema, table_name)";
    List<TableState> tables =
        Queries.list(
            session,
            TABLES.formatted(detailed ? DETAILS : "NULL, NULL", database, detailed ? join : ""),
            StateReader::table,
            sink.name());
    return Queries.list(
            session,
            "SELECT detail, note, force_state FROM " + database + ".checkpoint WHERE connector = ?",
            row ->
                assemble(
                    checkpoint(row.getString(1)),
                    row.getString(2),
                    SinkIdentity.RELEASED.equals(row.getString(3)),
                    tables),
            sink.name())
        .stream()
        .findFirst()
        .orElseGet(SinkSnapshot::notStarted);
  }

  private Checkpoint checkpoint(String detail) {
    try {
      return Json.read(detail, Checkpoint.class);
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
      Checkpoint stored, @Nullable String note, boolean released, List<TableState> tables) {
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

  private static TableState table(ResultSet row) throws SQLException {
    LocalDateTime verified = row.getObject(9, LocalDateTime.class);
    return new TableState(
        new TableId(row.getString(1), row.getString(2)),
        new TableId(row.getString(3), row.getString(14)),
        row.getString(4),
        row.getBoolean(15),
        row.getString(5),
        row.getLong(6),
        row.getLong(7),
        row.getLong(8),
        verified == null ? null : verified.toInstant(ZoneOffset.UTC),
        row.getLong(10),
        row.getLong(11),
        row.getLong(12),
        !"false".equals(row.getString(13)));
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
