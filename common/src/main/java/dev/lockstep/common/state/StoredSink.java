package dev.lockstep.common.state;

import dev.lockstep.common.position.GtidSet;
import dev.lockstep.common.position.Position;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What a target knows of a sink whose config may be unknown, and whose connector may be gone. It
 * can be read from a damaged checkpoint too, since such a sink must still be found and released.
 *
 * @param serverUuid the server that its source reads
 * @param arrived whether it has come to a stop point
 */
public record StoredSink(
    SinkIdentity identity,
    String topic,
    long offset,
    String serverUuid,
    @Nullable Position position,
    boolean arrived,
    boolean released) {
  static StoredSink read(SinkIdentity identity, ResultSet row) throws SQLException {
    return new StoredSink(
        identity,
        Objects.toString(row.getString(2), ""),
        row.getLong(3),
        Objects.toString(row.getString(4), ""),
        position(row.getString(5)),
        row.getBoolean(6),
        CheckpointRow.RELEASED.equals(row.getString(7)));
  }

  private static @Nullable Position position(@Nullable String text) {
    try {
      return text == null ? null : Position.parse(text);
    } catch (IllegalArgumentException damaged) {
      return null;
    }
  }

  public boolean is(SinkIdentity sink) {
    return identity.is(sink);
  }

  /**
   * Whether its source reads this server, a replica of it, or a server that it has taken over from.
   */
  public boolean follows(String uuid, GtidSet executed) {
    return serverUuid.equals(uuid)
        || (position instanceof GtidSet applied && names(applied, uuid))
        || names(executed, serverUuid);
  }

  private static boolean names(GtidSet set, String uuid) {
    return set.origins().stream().anyMatch(origin -> origin.uuid().equals(uuid));
  }
}
