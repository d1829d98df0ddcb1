package dev.lockstep.sink.mysql;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.sink.destination.CopiedChunk;
import dev.lockstep.sink.mysql.ddl.TableDdlStatements;
import dev.lockstep.sink.mysql.write.ChangeWriter;
import dev.lockstep.sink.mysql.write.TableStatements;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/** A connection that writes and commits whole chunks, one after another, on its own thread. */
final class CopyConnection {
  private final int number;
  private final TargetConnections connections;
  private final MySqlStateStore store;
  private final TableStatements statements;
  private final Executor thread;
  private @Nullable Connection connection;
  private @Nullable ChangeWriter writer;
  private boolean failed;

  CopyConnection(
      int number,
      TargetConnections connections,
      MySqlStateStore store,
      TableStatements statements,
      Executor thread) {
    this.number = number;
    this.connections = connections;
    this.store = store;
    this.statements = statements;
    this.thread = thread;
  }

  Future<?> submit(CopiedChunk chunk, long checkpointOffset, @Nullable TableDefinition toIndex) {
    return CompletableFuture.runAsync(
        () -> Jdbc.run(() -> write(chunk, checkpointOffset, toIndex)), thread);
  }

  private void write(CopiedChunk chunk, long checkpointOffset, @Nullable TableDefinition toIndex)
      throws SQLException {
    if (failed) {
      // An earlier chunk failed on this connection; committing now would store half of it.
      throw new IllegalStateException("An earlier chunk has failed");
    }
    failed = true;
    if (connection == null || !connection.isValid(5)) {
      connection = connections.openForCopy(number);
      writer = new ChangeWriter(connection, statements);
      // A fenced task must not even lock rows.
      store.requireCurrent(connection, checkpointOffset);
      connection.rollback();
    }
    // The report is empty: without a dead letter queue, a rejected row throws.
    requireNonNull(writer).replace(chunk);
    store.requireCurrent(connection, checkpointOffset);
    connection.commit();
    if (toIndex != null) {
      TableDdlStatements.addMissingIndexes(connection, toIndex);
      connection.commit();
    }
    failed = false;
  }
}
