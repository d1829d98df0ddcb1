package dev.lockstep.common.state;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.common.sequence.Checkpoint;
import dev.lockstep.common.sequence.SequencerState;
import dev.lockstep.common.wire.Json;
import dev.lockstep.common.wire.NewerFormat;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Objects;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;

/**
 * A sink's row in the table {@code checkpoint}. Its {@code detail} holds the whole {@link
 * Checkpoint}, and other columns repeat parts of that for operators.
 *
 * @param skipTo the offset that an operator has asked the sink to go on from; -1 if there is none
 */
public record CheckpointRow(
    long format,
    long epoch,
    String forceState,
    long skipTo,
    @Nullable String note,
    String detail,
    long seal,
    Repeated repeated) {

  static final String COLUMNS =
      "format, epoch, force_state, IFNULL(skip_to, -1), note, detail, seal,"
          + " kafka_offset, IFNULL(stream_id, ''), IFNULL(server_uuid, ''), position";

  /** The {@code force_state} of a released sink. The column's other values are a {@link Force}. */
  static final String RELEASED = "RELEASED";

  /** The parts of a checkpoint that have columns of their own. */
  public record Repeated(long offset, String stream, String serverUuid, @Nullable String position) {
    static Repeated of(Checkpoint checkpoint) {
      SequencerState sequencer = checkpoint.sequencer();
      return new Repeated(
          checkpoint.offset(),
          sequencer.stream(),
          sequencer.serverUuid(),
          Objects.toString(sequencer.position(), null));
    }
  }

  static CheckpointRow read(ResultSet row) throws SQLException {
    return new CheckpointRow(
        row.getLong(1),
        row.getLong(2),
        row.getString(3),
        row.getLong(4),
        row.getString(5),
        row.getString(6),
        row.getLong(7),
        new Repeated(row.getLong(8), row.getString(9), row.getString(10), row.getString(11)));
  }

  public boolean released() {
    return forceState.equals(RELEASED);
  }

  public Force force() {
    return Stream.of(Force.values())
        .filter(force -> force.name().equals(forceState))
        .findAny()
        .orElse(Force.SPENT);
  }

  /** Throws {@link IllegalArgumentException}, or its subclass {@link NewerFormat}, if it cannot. */
  public Checkpoint parse() {
    return Json.read(detail, Checkpoint.class);
  }

  /** As {@link #parse}, but it also throws if anyone but a sink has changed the row. */
  public Checkpoint parseIfIntact() {
    NewerFormat.requireAtMost(StateTable.FORMAT, format);
    if (seal != sealOf(detail)) {
      throw new IllegalArgumentException(
          "its checkpoint does not match the CRC in its seal column");
    }
    Checkpoint checkpoint = parse();
    if (!repeated.equals(Repeated.of(checkpoint))) {
      throw new IllegalArgumentException("its checkpoint was edited");
    }
    return checkpoint;
  }

  static long sealOf(String detail) {
    CRC32 crc = new CRC32();
    crc.update(detail.getBytes(UTF_8));
    return crc.getValue();
  }
}
