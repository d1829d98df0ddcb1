package dev.lockstep.sink.mysql;

import dev.lockstep.common.config.Preflight;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.mysql.ServerChecks;
import dev.lockstep.common.state.SinkIdentity;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.task.TaskThreads;
import dev.lockstep.sink.config.SinkConfig;
import dev.lockstep.sink.destination.CannotSave;
import dev.lockstep.sink.destination.CopiedChunk;
import dev.lockstep.sink.destination.Destination;
import dev.lockstep.sink.destination.DestinationException;
import dev.lockstep.sink.destination.RowChange;
import dev.lockstep.sink.destination.SavedRows;
import dev.lockstep.sink.destination.StateStore;
import dev.lockstep.sink.destination.TargetDigest;
import dev.lockstep.sink.destination.TargetSchema;
import dev.lockstep.sink.destination.WriteReport;
import dev.lockstep.sink.mysql.write.ChangeWriter;
import dev.lockstep.sink.mysql.write.DisplacedRows;
import dev.lockstep.sink.mysql.write.TableErrors;
import dev.lockstep.sink.mysql.write.TableStatements;
import dev.lockstep.sink.state.SinkState;
import dev.lockstep.sink.tables.KeyOrder;
import dev.lockstep.sink.tables.TargetTable;
import dev.lockstep.sink.tables.TargetTables;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One attempt on a MySQL server. It owns the threads of the copy connections, checksums and index
 * builds.
 */
public final class MySqlDestination implements Destination, SavedRows, AutoCloseable {
  private final TargetConnections connections;
  private final Connection connection;
  private final TableStatements statements = new TableStatements();
  private final ChangeWriter writer;
  private final DisplacedRows displaced;
  private final MySqlStateStore store;
  private final MySqlSchema schema;
  private final TaskThreads threads;
  private final CopyConnections copyConnections;
  private final boolean needsGapLocks;
  private final SpareConnections spares;
  private final Digests digests;
  private boolean uncommittedRows;

  private MySqlDestination(TargetConnections connections, SinkConfig config, TaskEpoch task)
      throws SQLException {
    this.connections = connections;
    connection = connections.connection();
    needsGapLocks = TargetConnections.needsGapLocks(connection);
    displaced = new DisplacedRows(connection, connections.sink(), config);
    store = new MySqlStateStore(connection, connections.sink(), task, config.force());
    spares =
        new SpareConnections(
            connections, ServerChecks.connectionLimit(connection, config.maxConnections()));
    threads = new TaskThreads("lockstep-" + config.name());
    copyConnections =
        new CopyConnections(
            connection,
            spares,
            config.busyThreads(),
            number -> new CopyConnection(store, statements, threads.executor("copy-" + number)));
    writer =
        new ChangeWriter(
            connection, statements, copyConnections, threads.executor("render"), displaced);
    Executor background = threads.pool("background", SinkIdentity.CHECKSUM_SESSIONS.size() + 1);
    digests = new Digests(connections, spares, statements, background);
    schema =
        new MySqlSchema(
            connections, spares, background, config.allowUnencrypted(), () -> uncommittedRows);
  }

  /** Checks the server, and ends the sessions of this sink's earlier attempts and tasks. */
  public static MySqlDestination takeOver(
      TargetConnections connections, SinkConfig config, TaskEpoch task)
      throws SQLException, InterruptedException {
    TargetChecks.requireWritable(connections.connection());
    Preflight.require(TargetChecks.server(connections.connection(), config));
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
    if (!uncommittedRows) {
      tables.unsettled().stream()
          .filter(table -> table.takesChanges() && table.progress().mayHoldOwnRows())
          .forEach(table -> Jdbc.run(() -> displaced.prepareFor(table)));
    }
    uncommittedRows = true;
    return writer.write(changes, tables);
  }

  @Override
  public WriteReport replace(CopiedChunk chunk) throws CannotSave {
    try {
      if (chunk.reconciles() && !uncommittedRows) {
        displaced.prepareFor(chunk.table());
      }
      uncommittedRows = true;
      return chunk.reconciles() ? writer.reconcile(chunk) : writer.replace(chunk);
    } catch (SQLException e) {
      throw TableErrors.on(chunk.table().target(), e);
    }
  }

  @Override
  public SavedRows savedRows() {
    return this;
  }

  @Override
  public void saveAll(TableId target) throws CannotSave {
    if (uncommittedRows) {
      throw new IllegalStateException(
          "Encrypting the saved rows would commit the open transaction");
    }
    try {
      displaced.saveAll(target);
      uncommittedRows = true;
    } catch (SQLException e) {
      throw TableErrors.on(target, e);
    }
  }

  @Override
  public void withhold(TargetTable table, Predicate<String> alsoWithheld) {
    if (store.exists()) {
      Jdbc.run(() -> displaced.withhold(table, alsoWithheld));
    }
  }

  @Override
  public long room() {
    return Jdbc.get(displaced::room);
  }

  @Override
  public void commit(SinkState state) {
    Jdbc.run(
        () -> {
          store.save(state);
          if (store.exists()) {
            displaced.expire(System.currentTimeMillis());
          }
          digests.awaitSnapshots();
          connection.commit();
        });
    uncommittedRows = false;
    displaced.committed();
    connections.alive();
  }

  @Override
  public void rollback() {
    Jdbc.run(connection::rollback);
    if (uncommittedRows) {
      writer.rolledBack();
      displaced.rolledBack();
    }
    uncommittedRows = false;
  }

  @Override
  public int copyConnections() {
    return Jdbc.get(copyConnections::wanted);
  }

  @Override
  public boolean copiesRangesSideBySide() {
    return !needsGapLocks;
  }

  @Override
  public boolean openCopyConnection(int number) {
    return Jdbc.get(() -> spares.forCopy(number) != null);
  }

  @Override
  public Future<?> copy(int number, CopiedChunk chunk, long checkpointOffset) {
    digests.awaitSnapshots();
    return Jdbc.get(() -> copyConnections.copy(number, chunk, checkpointOffset));
  }

  @Override
  public @Nullable Future<TargetDigest> digest(TargetTable table, Message.Checksum checksum) {
    try {
      return digests.begin(table, checksum);
    } catch (SQLException e) {
      throw new DestinationException(e);
    }
  }

  @Override
  public Duration ping() {
    long began = System.nanoTime();
    // A proxy would answer the driver's own ping itself.
    Jdbc.run(() -> Queries.execute(connection, "DO 0"));
    return Duration.ofNanos(System.nanoTime() - began);
  }

  @Override
  public void keepAlive() {
    connections.alive();
    Jdbc.run(spares::closeUnused);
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
