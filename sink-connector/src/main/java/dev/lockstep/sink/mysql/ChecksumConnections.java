package dev.lockstep.sink.mysql;

import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.rows.TableSql;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.Digest;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Deque;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;

/** Hashes key ranges on one thread, each in a snapshot that holds a connection until it is done. */
final class ChecksumConnections {
  private final TargetConnections connections;
  private final Executor thread;
  private final Deque<Connection> idle = new ConcurrentLinkedDeque<>();

  ChecksumConnections(TargetConnections connections, Executor thread) {
    this.connections = connections;
    this.thread = thread;
  }

  /** Opens the snapshot before it returns. */
  Future<Digest> submit(TableSql sql, Message.Chunk chunk) throws SQLException {
    Connection reused = idle.poll();
    Connection snapshot =
        reused != null && reused.isValid(5) ? reused : connections.openForChecksums();
    Queries.execute(snapshot, "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY");
    return CompletableFuture.supplyAsync(
        () -> Jdbc.get(() -> digest(snapshot, sql, chunk)), thread);
  }

  private Digest digest(Connection snapshot, TableSql sql, Message.Chunk chunk)
      throws SQLException {
    connections.checksumRunning(true);
    try {
      Digest digest = sql.digest(snapshot, chunk.keys(), chunk.changedKeys());
      Queries.execute(snapshot, "COMMIT");
      idle.push(snapshot);
      return digest;
    } finally {
      connections.checksumRunning(false);
    }
  }
}
