package dev.lockstep.admin.state;

import dev.lockstep.admin.connect.Connector;
import dev.lockstep.common.mysql.BinlogStatus;
import dev.lockstep.common.position.FilePosition;
import dev.lockstep.common.position.GtidSet;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.state.StoredSink;
import java.sql.Connection;
import java.sql.SQLException;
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

  private boolean isReachedAt(@Nullable Position at, String server) {
    return at instanceof FilePosition
        ? server.equals(serverUuid) && at.contains(end)
        : at != null && at.contains(executed);
  }
}
