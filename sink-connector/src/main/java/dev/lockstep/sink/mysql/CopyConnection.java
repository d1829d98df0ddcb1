package dev.lockstep.sink.mysql;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.rows.Sql;
import dev.lockstep.sink.destination.CopiedChunk;
import dev.lockstep.sink.destination.WriteReport;
import dev.lockstep.sink.mysql.write.ChangeWriter;
import dev.lockstep.sink.mysql.write.TableStatements;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Writes and commits whole chunks, or reads pages ahead, one job after another on its own thread.
 */
final class CopyConnection {
  private final MySqlStateStore store;
  private final TableStatements statements;
  private final Executor thread;
  private @Nullable Connection lastUsed;
  private @Nullable ChangeWriter writer;
  private boolean failed;

  CopyConnection(MySqlStateStore store, TableStatements statements, Executor thread) {
    this.store = store;
    this.statements = statements;
    this.thread = thread;
  }

  Future<?> submit(SpareConnections.Spare spare, CopiedChunk chunk, long checkpointOffset) {
    return spare.submit(
        () ->
            Jdbc.on(chunk.table().target(), () -> write(spare.connection, chunk, checkpointOffset)),
        thread);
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

  /** The report is empty: without a dead letter queue, a rejected row throws. */
  private WriteReport write(Connection connection, CopiedChunk chunk, long checkpointOffset)
      throws SQLException {
    if (failed) {
      // An earlier chunk failed on this connection; committing now would store half of it.
      throw new IllegalStateException("An earlier chunk has failed");
    }
    failed = true;
    if (!connection.equals(lastUsed)) {
      lastUsed = connection;
      writer = new ChangeWriter(connection, statements);
      // A fenced task must not even lock rows.
      store.requireCurrent(connection, checkpointOffset);
      connection.rollback();
    }
    WriteReport report = requireNonNull(writer).replace(chunk);
    store.requireCurrent(connection, checkpointOffset);
    connection.commit();
    failed = false;
    return report;
  }
}
