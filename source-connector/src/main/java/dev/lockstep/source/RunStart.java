package dev.lockstep.source;

import dev.lockstep.common.mysql.ServerChecks;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.TableFilter;
import dev.lockstep.source.offset.SourceOffset;
import dev.lockstep.source.server.SourceServer;
import dev.lockstep.source.server.SourceSettings;
import java.sql.Connection;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * What a run learns of its server before it reads the binlog.
 *
 * @param head all that the server has executed
 * @param clockSkew the server's clock minus the worker's, in milliseconds
 * @param early the schema record that opens a stream at {@code start.position}
 */
record RunStart(
    SourceOffset from,
    TableFilter scope,
    String serverUuid,
    Position head,
    long topicEnd,
    long clockSkew,
    SourceSettings settings,
    int maxConnections,
    Message.@Nullable Schemas early) {

  static RunStart read(
      Connection connection,
      SourceOffset from,
      TableFilter scope,
      long topicEnd,
      int maxConnections,
      Message.@Nullable Schemas early)
      throws SQLException, InterruptedException {
    SourceServer server = new SourceServer(connection);
    return new RunStart(
        from,
        scope,
        server.uuid(),
        server.head(from.position()),
        topicEnd,
        server.nowMillis() - System.currentTimeMillis(),
        new SourceSettings(connection),
        ServerChecks.connectionLimit(connection, maxConnections),
        early);
  }
}
