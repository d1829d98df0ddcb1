package dev.lockstep.common.state;

import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.sequence.Checkpoint;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.wire.Json;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Reads and writes one sink's {@link CheckpointRow}. */
public final class CheckpointStore {
  private static final String BY_SINK = " WHERE connector = ?";

  private final Connection connection;
  private final TableId table;
  private final String connector;

  CheckpointStore(Connection connection, SinkIdentity sink) {
    this.connection = connection;
    this.table = StateTable.CHECKPOINT.of(sink);
    this.connector = sink.connector();
  }

  public Optional<CheckpointRow> read() throws SQLException {
    String query = "SELECT " + CheckpointRow.COLUMNS + " FROM " + table + BY_SINK;
    return Queries.list(connection, query, CheckpointRow::read, connector).stream().findAny();
  }

  /** Whether a task with this epoch is still the latest. */
  public boolean isCurrent(long epoch) throws SQLException {
    return read().filter(row -> row.epoch() == epoch).isPresent();
  }

  /** Makes every other task's commit fail. Returns the row, which is locked from now on. */
  public CheckpointRow raiseEpoch() throws SQLException {
    set("epoch = epoch + ?", 1);
    return read().orElseThrow();
  }

  public void force(Force force) throws SQLException {
    set("force_state = ?", force.name());
  }

  public void skipTo(@Nullable Long offset) throws SQLException {
    set("skip_to = ?", offset);
  }

  /**
   * Writes nothing, and returns false, unless the row still has the task's epoch and last offset.
   * The epoch alone would not do: a backup that is restored under a running task can bear it.
   */
  public boolean save(Checkpoint next, @Nullable String note, long epoch, long lastOffset)
      throws SQLException {
    return write(next, note, unchanged(epoch, lastOffset));
  }

  /** Checks as {@link #save} does, and locks the row against change until the transaction ends. */
  public boolean hold(long epoch, long offset) throws SQLException {
    String query = "SELECT 1 FROM " + table + BY_SINK + unchanged(epoch, offset) + " FOR SHARE";
    return Queries.string(connection, query, connector) != null;
  }

  void insertEmpty() throws SQLException {
    String detail = Json.write(Checkpoint.NONE);
    Queries.execute(
        connection,
        "INSERT INTO "
            + table
            + " (connector, format, kafka_offset, force_state, detail, seal)"
            + " VALUES (?, ?, -1, ?, ?, ?) ON DUPLICATE KEY UPDATE connector = connector",
        connector,
        StateTable.FORMAT,
        Force.ARMED.name(),
        detail,
        CheckpointRow.sealOf(detail));
  }

  void reset(long offset) throws SQLException {
    insertEmpty();
    write(Checkpoint.NONE, null, "");
    force(Force.ACTING);
    skipTo(offset);
  }

  void replace(Checkpoint checkpoint, long offset) throws SQLException {
    insertEmpty();
    set("epoch = epoch + 1, force_state = ?", Force.SPENT.name());
    write(checkpoint, null, "");
    skipTo(offset);
  }

  /** The higher epoch fails each commit of a running task, and the mark refuses each new task. */
  void release() throws SQLException {
    set("epoch = epoch + 1, force_state = ?, updated_at = NOW(3)", CheckpointRow.RELEASED);
  }

  void delete() throws SQLException {
    Queries.execute(connection, "DELETE FROM " + table + BY_SINK, connector);
  }

  private static String unchanged(long epoch, long offset) {
    return " AND epoch = " + epoch + " AND kafka_offset = " + offset;
  }

  private boolean write(Checkpoint checkpoint, @Nullable String note, String condition)
      throws SQLException {
    String detail = Json.write(checkpoint);
    CheckpointRow.Repeated repeated = CheckpointRow.Repeated.of(checkpoint);
    long time = checkpoint.sourceTime();
    int matched =
        Queries.update(
            connection,
            "UPDATE "
                + table
                + " SET format = ?, kafka_offset = ?, stream_id = ?, server_uuid = ?, position = ?,"
                + " source_time = ?, note = ?, detail = ?, seal = ?, updated_at = NOW(3)"
                + BY_SINK
                + condition,
            StateTable.FORMAT,
            repeated.offset(),
            repeated.stream(),
            repeated.serverUuid(),
            repeated.position(),
            StateTable.dateTime(time == 0 ? null : Instant.ofEpochMilli(time)),
            note,
            detail,
            CheckpointRow.sealOf(detail),
            connector);
    return matched == 1;
  }

  private void set(String assignment, @Nullable Object value) throws SQLException {
    Queries.execute(
        connection, "UPDATE " + table + " SET " + assignment + BY_SINK, value, connector);
  }
}
