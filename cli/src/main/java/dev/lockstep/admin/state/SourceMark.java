package dev.lockstep.admin.state;

import dev.lockstep.admin.connect.Connector;
import dev.lockstep.common.mysql.BinlogStatus;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.position.FilePosition;
import dev.lockstep.common.position.GtidSet;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.state.StoredSink;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** All that a source server had committed at one moment, as GTIDs and as a binlog offset. */
public record SourceMark(String serverUuid, GtidSet executed, FilePosition end) {

  public static SourceMark of(Connector source) {
    try (Connection connection = source.endpoint().connect()) {
      return read(connection);
    } catch (SQLException e) {
      throw source.unreadable(e);
    }
  }

  public static SourceMark read(Connection connection) throws SQLException {
    return new SourceMark(
        BinlogStatus.serverUuid(connection),
        BinlogStatus.executed(connection),
        BinlogStatus.end(connection));
  }

  public boolean isReachedBy(SinkSnapshot sink) {
    return isReachedAt(sink.position(), sink.checkpoint().sequencer().serverUuid());
  }

  public boolean isReachedBy(StoredSink sink) {
    return isReachedAt(sink.position(), sink.serverUuid());
  }

  /** Whether the server has all that a reader of {@code server} had read up to {@code at}. */
  public boolean holds(Position at, String server) {
    boolean same = server.equals(serverUuid);
    return at instanceof GtidSet gtids
        ? executed.contains(gtids) && (same || !gtids.isEmpty())
        : same && end.contains(at);
  }

  /** The time on the clock of the source's server. */
  public static Instant clock(Connector source) {
    try (Connection connection = source.endpoint().connect()) {
      String query = "SELECT ROUND(1000 * UNIX_TIMESTAMP(NOW(3)))";
      return Queries.list(connection, query, row -> Instant.ofEpochMilli(row.getLong(1))).get(0);
    } catch (SQLException e) {
      throw source.unreadable(e);
    }
  }

  public boolean isReachedAt(@Nullable Position at, String server) {
    return at instanceof FilePosition
        ? server.equals(serverUuid) && at.contains(end)
        : at != null && at.contains(executed);
  }
}
