package dev.lockstep.sink.mysql.store;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.sequence.Checkpoint;
import dev.lockstep.common.sequence.SequencerState;
import dev.lockstep.common.state.SinkIdentity;
import dev.lockstep.common.state.StateDatabases;
import dev.lockstep.common.wire.Json;
import dev.lockstep.common.wire.NewerFormat;
import dev.lockstep.sink.state.Fenced;
import dev.lockstep.sink.state.Force;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Objects;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;

/**
 * The connector's row in the checkpoint table. Its {@code detail} column holds the whole {@link
 * Checkpoint}; the others repeat parts of it for operators.
 */
public final class CheckpointStore {
  private final Connection connection;
  private final StateTables tables;
  private final String where;

  public CheckpointStore(Connection connection, StateTables tables) {
    this.connection = connection;
    this.tables = tables;
    this.where = " WHERE connector = ?";
  }

  /**
   * Whether the sink has stored anything. It creates nothing on a target without a state database.
   */
  public boolean exists() throws SQLException {
    if (!tables.anyExists(connection)) {
      return false;
    }
    tables.createIfMissing(connection);
    String anyTable = "SELECT 1 FROM " + tables.status() + where + " LIMIT 1";
    return column("epoch") != null
        || Queries.string(connection, anyTable, tables.connector()) != null;
  }

  /**
   * Creates the state tables and the checkpoint row. Refuses if the row is missing although the
   * sink owns tables.
   */
  public void createIfMissing() throws SQLException {
    tables.createIfMissing(connection);
    if (column("epoch") != null) {
      return;
    } else if (exists()) {
      throw tables.damaged("it owns tables, but its checkpoint is gone");
    }
    insertEmpty();
  }

  private void insertEmpty() throws SQLException {
    String detail = Json.write(Checkpoint.NONE);
    Queries.execute(
        connection,
        "INSERT INTO "
            + tables.checkpoint()
            + " (connector, format, kafka_offset, force_state, detail, seal) VALUES (?, ?, -1, ?,"
            + " ?, ?) ON DUPLICATE KEY UPDATE connector = connector",
        tables.connector(),
        StateTables.FORMAT,
        Force.ARMED.name(),
        detail,
        crc(detail));
  }

  /** Refuses a sink that {@code lockstep release} has stopped, whatever its config says. */
  public void requireNotReleased() throws SQLException {
    if (SinkIdentity.RELEASED.equals(column("force_state"))) {
      throw new Refusal(
          "Sink '%1$s' was released, and writes to this target no more. Nothing was written. Delete the connector. To use its name again, as with existing.tables=adopt, run: lockstep release --sink '%1$s' --forget"
              .formatted(tables.connector()));
    }
  }

  /** Whether a task with this epoch is still the latest. */
  public boolean isCurrent(long epoch) throws SQLException {
    return String.valueOf(epoch).equals(column("epoch"));
  }

  /** Returns the new epoch, which every other task's commit then fails on. */
  public long raiseEpoch() throws SQLException {
    set("epoch = epoch + ?", 1);
    return Long.parseLong(requireNonNull(column("epoch")));
  }

  public Force force() throws SQLException {
    String stored = column("force_state");
    return stored == null
        ? Force.ARMED
        : Stream.of(Force.values())
            .filter(force -> force.name().equals(stored))
            .findAny()
            .orElse(Force.SPENT);
  }

  public void force(Force force) throws SQLException {
    set("force_state = ?", force.name());
  }

  /** The offset that an operator has asked the sink to go on from; -1 if none. */
  public long skipTo() throws SQLException {
    return Long.parseLong(Objects.requireNonNullElse(column("skip_to"), "-1"));
  }

  public void skipTo(@Nullable Long offset) throws SQLException {
    set("skip_to = ?", offset);
  }

  /** Forgets all of this connector's state, damaged or not, to read on from {@code offset}. */
  public void wipe(long offset) throws SQLException {
    StateDatabases.deleteTableRows(
        connection, new SinkIdentity(tables.database(), tables.connector()));
    insertEmpty();
    write(Checkpoint.NONE, null, "");

    force(Force.ACTING);
    skipTo(offset);
  }

  public Checkpoint load() throws SQLException {
    try {
      NewerFormat.requireAtMost(
          StateTables.FORMAT, Long.parseLong(Objects.requireNonNullElse(column("format"), "0")));
    } catch (NewerFormat e) {
      throw tables.newer(e);
    }
    String detail = Objects.toString(column("detail"), "");
    if (!String.valueOf(crc(detail)).equals(column("seal"))) {
      throw tables.damaged("its checkpoint does not match the CRC in its seal column");
    }
    Checkpoint checkpoint;
    try {
      checkpoint = Json.read(detail, Checkpoint.class);
    } catch (NewerFormat e) {
      throw tables.newer(e);
    } catch (IllegalArgumentException e) {
      throw tables.damaged(String.valueOf(e.getMessage()));
    }
    SequencerState sequencer = checkpoint.sequencer();
    if (!String.valueOf(checkpoint.offset()).equals(column("kafka_offset"))
        || !sequencer.stream().equals(Objects.toString(column("stream_id"), ""))
        || !sequencer.serverUuid().equals(Objects.toString(column("server_uuid"), ""))
        || !Objects.equals(Objects.toString(sequencer.position(), null), column("position"))) {
      throw tables.damaged("its checkpoint was edited");
    }
    return checkpoint;
  }

  /**
   * Throws {@link Fenced} unless the epoch is still the latest and the row is as this task left it.
   * A backup that is restored under a running task can bear that task's epoch.
   */
  public void save(Checkpoint last, Checkpoint next, @Nullable String note, long epoch)
      throws SQLException {
    if (write(next, note, unchanged(epoch, last.offset())) != 1) {
      throw new Fenced();
    }
  }

  /** Checks as {@link #save} does, and locks the row against change until the transaction ends. */
  public void hold(long epoch, long offset) throws SQLException {
    String query =
        "SELECT 1 FROM " + tables.checkpoint() + where + unchanged(epoch, offset) + " FOR SHARE";
    if (Queries.string(connection, query, tables.connector()) == null) {
      throw new Fenced();
    }
  }

  private static String unchanged(long epoch, long offset) {
    return " AND epoch = " + epoch + " AND kafka_offset = " + offset;
  }

  private int write(Checkpoint checkpoint, @Nullable String note, String condition)
      throws SQLException {
    String detail = Json.write(checkpoint);
    SequencerState sequencer = checkpoint.sequencer();
    return Queries.update(
        connection,
        "UPDATE "
            + tables.checkpoint()
            + " SET format = ?, kafka_offset = ?, stream_id = ?, server_uuid = ?, position = ?,"
            + " source_time = ?, note = ?, detail = ?, seal = ?, updated_at = NOW(3)"
            + where
            + condition,
        StateTables.FORMAT,
        checkpoint.offset(),
        sequencer.stream(),
        sequencer.serverUuid(),
        Objects.toString(sequencer.position(), null),
        StateTables.dateTime(checkpoint.sourceTime()),
        note,
        detail,
        crc(detail),
        tables.connector());
  }

  private void set(String assignment, @Nullable Object value) throws SQLException {
    Queries.execute(
        connection,
        "UPDATE " + tables.checkpoint() + " SET " + assignment + where,
        value,
        tables.connector());
  }

  private @Nullable String column(String name) throws SQLException {
    return Queries.string(
        connection, "SELECT " + name + " FROM " + tables.checkpoint() + where, tables.connector());
  }

  private static long crc(String detail) {
    CRC32 crc = new CRC32();
    crc.update(detail.getBytes(StandardCharsets.UTF_8));
    return crc.getValue();
  }
}
