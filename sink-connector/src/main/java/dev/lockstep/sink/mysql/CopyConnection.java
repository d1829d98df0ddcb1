package dev.lockstep.sink.mysql;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.rows.Sql;
import dev.lockstep.sink.destination.CopiedChunk;
import dev.lockstep.sink.mysql.write.ChangeWriter;
import dev.lockstep.sink.mysql.write.TableStatements;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Writes and commits chunks, or reads pages ahead, one job after another on its own thread. Small
 * chunks that have queued up share a commit.
 */
final class CopyConnection {
  private static final long MAX_SHARED_BYTES = 1 << 20;

  private final MySqlStateStore store;
  private final TableStatements statements;
  private final Executor thread;
  private final Queue<CopiedChunk> queued = new ConcurrentLinkedQueue<>();
  private @Nullable Connection lastUsed;
  private @Nullable ChangeWriter writer;
  private boolean failed;

  CopyConnection(MySqlStateStore store, TableStatements statements, Executor thread) {
    this.store = store;
    this.statements = statements;
    this.thread = thread;
  }

  /**
   * Each job commits at least the oldest chunk in the queue, so a chunk is committed when its own
   * job ends. The checkpoint does not move while any chunk is queued.
   */
  Future<?> submit(SpareConnections.Spare spare, CopiedChunk chunk, long checkpointOffset) {
    queued.add(chunk);
    return spare.submit(
        () -> Jdbc.get(() -> writeQueued(spare.connection, checkpointOffset)), thread);
  }

  /** The result says whether the query ran. Its failure harms nothing. */
  Future<Boolean> read(SpareConnections.Spare spare, Consumer<Sql> author) {
    return spare.submit(() -> read(spare.connection, author), thread);
  }

  private static boolean read(Connection connection, Consumer<Sql> author) {
    Sql query = new Sql();
    author.accept(query);
    try {
      try {
        query.query(connection, row -> {});
      } finally {
        connection.rollback();
      }
      return true;
    } catch (SQLException e) {
      return false;
    }
  }

  /** Returns false if earlier jobs have left it no chunk. */
  private boolean writeQueued(Connection connection, long checkpointOffset) throws SQLException {
    if (failed) {
      // An earlier chunk failed on this connection; committing now would store half of it.
      throw new IllegalStateException("An earlier chunk has failed");
    } else if (queued.isEmpty()) {
      return false;
    }
    failed = true;
    if (!connection.equals(lastUsed)) {
      lastUsed = connection;
      writer = new ChangeWriter(connection, statements);
      // A fenced task must not even lock rows.
      store.requireCurrent(connection, checkpointOffset);
      connection.rollback();
    }
    for (long bytes = 0; bytes < MAX_SHARED_BYTES && !queued.isEmpty(); ) {
      CopiedChunk chunk = queued.remove();
      // The report is empty: without a dead letter queue, a rejected row throws.
      Jdbc.on(chunk.table().target(), () -> requireNonNull(writer).replace(chunk));
      bytes += chunk.estimatedBytes();
    }
    store.requireCurrent(connection, checkpointOffset);
    connection.commit();
    failed = false;
    return true;
  }
}
