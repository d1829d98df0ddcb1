package dev.lockstep.sink.mysql;

import dev.lockstep.common.config.Preflight;
import dev.lockstep.common.state.SinkIdentity;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.Digest;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.task.TaskThreads;
import dev.lockstep.sink.config.SinkConfig;
import dev.lockstep.sink.destination.CopiedChunk;
import dev.lockstep.sink.destination.Destination;
import dev.lockstep.sink.destination.RowChange;
import dev.lockstep.sink.destination.StateStore;
import dev.lockstep.sink.destination.TargetSchema;
import dev.lockstep.sink.destination.WriteReport;
import dev.lockstep.sink.mysql.write.ChangeWriter;
import dev.lockstep.sink.mysql.write.TableStatements;
import dev.lockstep.sink.state.SinkState;
import dev.lockstep.sink.tables.KeyOrder;
import dev.lockstep.sink.tables.TargetTable;
import dev.lockstep.sink.tables.TargetTables;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/**
 * One attempt on a MySQL server. It owns the threads of the copy connections and of the checksums.
 */
public final class MySqlDestination implements Destination, AutoCloseable {
  private final TargetConnections connections;
  private final Connection connection;
  private final TableStatements statements = new TableStatements();
  private final ChangeWriter writer;
  private final MySqlStateStore store;
  private final MySqlSchema schema;
  private final TaskThreads threads;
  private final List<CopyConnection> copyConnections = new ArrayList<>();
  private final ChecksumConnections checksums;
  private boolean uncommittedRows;

  private MySqlDestination(TargetConnections connections, SinkConfig config, TaskEpoch task)
      throws SQLException {
    this.connections = connections;
    connection = connections.connection();
    writer = new ChangeWriter(connection, statements);
    store = new MySqlStateStore(connection, connections.sink(), task, config.force());
    schema = new MySqlSchema(connections, config.allowUnencrypted(), () -> uncommittedRows);
    threads = new TaskThreads("lockstep-" + config.name());
    for (int i = 0; i < SinkIdentity.COPY_SESSIONS.size(); i++) {
      copyConnections.add(
          new CopyConnection(i, connections, store, statements, threads.executor("copy-" + i)));
    }
    checksums = new ChecksumConnections(connections, threads.executor("checksum"));
  }

  /** Checks the server, and ends the sessions of this sink's earlier attempts and tasks. */
  public static MySqlDestination takeOver(
      TargetConnections connections, SinkConfig config, TaskEpoch task)
      throws SQLException, InterruptedException {
    Preflight.require(TargetChecks.server(connections.connection(), config, false));
    if (task.isFenced()) {
      Successor.awaitGone(connections);
      task.forgetEpoch();
    }
    connections.takeOver(task.epoch());
    task.tookOver();
    return new MySqlDestination(connections, config, task);
  }

  @Override
  public WriteReport write(List<RowChange> changes, TargetTables tables) {
    uncommittedRows = true;
    return Jdbc.get(() -> writer.write(changes, tables));
  }

  @Override
  public WriteReport replace(CopiedChunk chunk) {
    uncommittedRows = true;
    return Jdbc.get(() -> writer.replace(chunk));
  }

  @Override
  public void commit(SinkState state) {
    Jdbc.run(
        () -> {
          store.save(state);
          connection.commit();
        });
    uncommittedRows = false;
    connections.alive();
  }

  @Override
  public void rollback() {
    Jdbc.run(connection::rollback);
    uncommittedRows = false;
  }

  @Override
  public int copyConnections() {
    return copyConnections.size();
  }

  @Override
  public Future<?> copy(
      int number, CopiedChunk chunk, long checkpointOffset, @Nullable TableDefinition toIndex) {
    return copyConnections.get(number).submit(chunk, checkpointOffset, toIndex);
  }

  @Override
  public int checksumConnections() {
    return SinkIdentity.CHECKSUM_SESSIONS.size();
  }

  @Override
  public Future<Digest> digest(TargetTable table, Message.Chunk chunk) {
    return Jdbc.get(() -> checksums.submit(statements.of(table), chunk));
  }

  @Override
  public KeyOrder keyOrder(TargetTable table) {
    return (a, b) -> Jdbc.get(() -> statements.of(table).compareKeys(connection, a, b));
  }

  @Override
  public TargetSchema schema() {
    return schema;
  }

  @Override
  public StateStore store() {
    return store;
  }

  /** Closes the connections first, since an interrupt does not end a running statement. */
  @Override
  public void close() {
    connections.close();
    threads.close();
  }
}
