package dev.lockstep.cli.await;

import dev.lockstep.cli.connect.Connector;
import dev.lockstep.cli.state.SinkSnapshot;
import dev.lockstep.common.mysql.BinlogStatus;
import dev.lockstep.common.position.FilePosition;
import dev.lockstep.common.position.GtidSet;
import dev.lockstep.common.position.Position;
import java.sql.Connection;
import java.sql.SQLException;

/** All that a source server had committed at one moment, in both kinds of position. */
record SourceMark(String serverUuid, GtidSet executed, FilePosition end) {

  static SourceMark of(Connector source) {
    try (Connection connection = source.endpoint().connect()) {
      return new SourceMark(
          BinlogStatus.serverUuid(connection),
          BinlogStatus.executed(connection),
          BinlogStatus.end(connection));
    } catch (SQLException e) {
      throw source.unreadable(e);
    }
  }

  boolean isReachedBy(SinkSnapshot sink) {
    Position at = sink.position();
    return at instanceof FilePosition
        ? sink.serverUuid().equals(serverUuid) && at.contains(end)
        : at != null && at.contains(executed);
  }
}
