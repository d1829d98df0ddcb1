package dev.lockstep.admin.objects;

import dev.lockstep.common.mysql.BinlogStatus;
import dev.lockstep.common.position.Position;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;

/**
 * Where the primary stood when its objects were read. The component names are part of a stored
 * format.
 *
 * @param server the primary's UUID
 * @param positions the same point as a GTID set and as a binlog offset, since a stream may use
 *     either
 */
public record Origin(String server, List<Position> positions, Instant time) {
  /** Call this before reading the objects, so that a change in between counts as a later one. */
  public static Origin of(Connection primary) throws SQLException {
    return new Origin(
        BinlogStatus.serverUuid(primary),
        List.of(BinlogStatus.executed(primary), BinlogStatus.end(primary)),
        Instant.now());
  }

  /** For objects that were not read from the present primary. */
  public static Origin unknown() {
    return new Origin("", List.of(), Instant.now());
  }

  /** A binlog offset means nothing on another server, but a GTID does. */
  boolean includes(Position position, String itsServer) {
    return (position.isGtids() || server.equals(itsServer))
        && positions.stream().anyMatch(own -> own.contains(position));
  }
}
