package dev.lockstep.sink.memory;

import dev.lockstep.common.sequence.Checkpoint;
import dev.lockstep.common.state.Force;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.BucketSums;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import dev.lockstep.common.wire.Json;
import dev.lockstep.sink.destination.CannotSave;
import dev.lockstep.sink.destination.CopiedChunk;
import dev.lockstep.sink.destination.Destination;
import dev.lockstep.sink.destination.RowChange;
import dev.lockstep.sink.destination.SavedRows;
import dev.lockstep.sink.destination.StateStore;
import dev.lockstep.sink.destination.TargetDigest;
import dev.lockstep.sink.destination.TargetSchema;
import dev.lockstep.sink.destination.WriteReport;
import dev.lockstep.sink.state.Fenced;
import dev.lockstep.sink.state.SinkState;
import dev.lockstep.sink.tables.KeyOrder;
import dev.lockstep.sink.tables.TargetTable;
import dev.lockstep.sink.tables.TargetTables;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.function.Predicate;

/**
 * One attempt on a {@link MemoryServer}. Copy connections and digests have no threads: a job runs
 * when its result is awaited, or when a test calls {@link #runJob}.
 */
final class MemoryDestination implements Destination, StateStore, SavedRows {
  private static final int COPY_CONNECTIONS = 2;
  private static final int DIGESTS = COPY_CONNECTIONS;

  private final MemoryServer server;
  private final long epoch;
  private final List<Map<String, Object>> unlogged = new ArrayList<>();

  /** Null unless there are uncommitted rows. */
  private MemoryTables transaction;

  private final MemorySchema schema;
  private final List<Deque<FutureTask<?>>> jobs =
      List.of(new ArrayDeque<>(), new ArrayDeque<>(), new ArrayDeque<>());

  MemoryDestination(MemoryServer server, long epoch) {
    this.server = server;
    this.epoch = epoch;
    this.schema = new MemorySchema(server, () -> transaction != null, this::requireNotFenced);
    requireNotFenced();
    server.open = null;
  }

  /** Lets one of the other connections finish its next job, if it has one. */
  void runJob(int choice) {
    FutureTask<?> job = jobs.get(choice % jobs.size()).poll();
    if (job != null) {
      job.run();
    }
  }

  @Override
  public WriteReport write(List<RowChange> changes, TargetTables tables) {
    MemoryWriter writer = writer();
    changes.forEach(change -> writer.write(change, tables));
    return writer.report;
  }

  @Override
  public WriteReport replace(CopiedChunk chunk) throws CannotSave {
    MemoryWriter writer = writer();
    writer.replace(chunk);
    return writer.report;
  }

  private MemoryWriter writer() {
    requireNotFenced();
    if (transaction == null) {
      transaction = server.committed().copy();
      server.open = transaction;
    }
    return new MemoryWriter(transaction, server.maxDisplaced, unlogged);
  }

  @Override
  public SavedRows savedRows() {
    return this;
  }

  @Override
  public void saveAll(TableId target) throws CannotSave {
    MemoryTable table = server.committed().find(target);
    if (table != null && !table.rows.isEmpty()) {
      writer().save(target, table.rows());
    }
  }

  @Override
  public void withhold(TargetTable table, Predicate<String> alsoWithheld) {
    requireNotFenced();
    server.change(tables -> new MemoryWriter(tables, 0, List.of()).withhold(table, alsoWithheld));
  }

  @Override
  public long room() {
    return server.maxDisplaced - server.committed().displaced.size();
  }

  @Override
  public void commit(SinkState state) {
    requireCurrent(state.committed().offset());
    server.perform(
        "commit",
        () -> {
          if (transaction != null) {
            server.commit(transaction);
            server.binlog.addAll(unlogged);
            rollback();
          }
          server.checkpoint = Json.write(state.current());
          server.checkpointOffset = state.current().offset();
          server.force = state.force();
          server.skipTo = state.skipTo();
          TargetTables.Unsaved unsaved = state.tables().unsaved();
          unsaved.removed().forEach(server.tableDetails::remove);
          unsaved.removed().forEach(server.tableStatus::remove);
          for (TargetTable table : unsaved.changed()) {
            server.tableDetails.put(table.target(), Json.write(table.stored()));
            server.tableStatus.put(
                table.target(),
                new MemoryServer.Status(table.source(), table.state(), table.reason()));
          }
        });
  }

  @Override
  public void rollback() {
    if (server.epoch == epoch) {
      server.open = null;
    }
    transaction = null;
    unlogged.clear();
  }

  @Override
  public int copyConnections() {
    return COPY_CONNECTIONS;
  }

  @Override
  public boolean copiesRangesSideBySide() {
    return true;
  }

  @Override
  public Future<?> copy(int connection, CopiedChunk chunk, long checkpointOffset) {
    server.copies.add(new MemoryServer.Copy(connection, chunk.intoEmpty()));
    return submit(
        connection,
        () -> {
          requireCurrent(checkpointOffset);
          server.perform("copy", () -> server.change(tables -> overwrite(tables, chunk)));
          return true;
        });
  }

  @Override
  public Future<TargetDigest> digest(TargetTable table, Message.Checksum checksum) {
    if (!server.hasFreeConnections || jobs.get(DIGESTS).size() >= 2) {
      return null;
    }
    BucketSums wanted = checksum.sums();
    Predicate<Long> covered = Tables.covers(checksum.chunk().keys(), checksum.chunk());
    List<Row> snapshot =
        server.committed().get(table.target()).rows(table.layout().names()).stream()
            .filter(row -> covered.test(Tables.keyOf(row)))
            .toList();
    return submit(
        DIGESTS,
        () ->
            new TargetDigest(
                Tables.digest(snapshot),
                wanted == null ? null : wanted.narrow(Tables.sums(snapshot, wanted.count()))));
  }

  @Override
  public KeyOrder keyOrder(TargetTable table) {
    return (a, b) -> Long.compare(Tables.keyOf(a), Tables.keyOf(b));
  }

  @Override
  public TargetSchema schema() {
    return schema;
  }

  @Override
  public StateStore store() {
    return this;
  }

  @Override
  public SinkState load() {
    return new SinkState(server.checkpoint(), server.tables(), server.force, server.skipTo);
  }

  @Override
  public Force force() {
    return server.force;
  }

  @Override
  public Map<TableId, TableDefinition> ownedTables() {
    Map<TableId, TableDefinition> owned = new TreeMap<>();
    server.tables().all().forEach(table -> owned.put(table.target(), table.definition()));
    return owned;
  }

  @Override
  public void wipe(long offset) {
    requireCurrent(server.checkpointOffset);
    server.perform(
        "wipe",
        () -> {
          server.tableDetails.clear();
          server.tableStatus.clear();
          server.checkpoint = Json.write(Checkpoint.NONE);
          server.checkpointOffset = -1;
          server.force = Force.ACTING;
          server.skipTo = offset;
        });
  }

  @Override
  public void hold(Set<TableId> tables) {}

  @Override
  public void requireUnowned(Collection<TableId> tables) {}

  private void requireCurrent(long checkpointOffset) {
    if (server.epoch != epoch || server.checkpointOffset != checkpointOffset) {
      throw new Fenced();
    }
  }

  private void requireNotFenced() {
    requireCurrent(server.checkpointOffset);
  }

  private void overwrite(MemoryTables tables, CopiedChunk chunk) {
    try {
      new MemoryWriter(tables, server.maxDisplaced, server.binlog).replace(chunk);
    } catch (CannotSave e) {
      throw new AssertionError("A copy connection was given rows to save", e);
    }
  }

  private <T> Future<T> submit(int connection, Callable<T> work) {
    FutureTask<T> job =
        new FutureTask<>(work) {
          @Override
          public T get() throws InterruptedException, ExecutionException {
            while (!isDone()) {
              runJob(connection);
            }
            return super.get();
          }

          @Override
          protected void setException(Throwable failure) {
            if (failure instanceof AssertionError broken) {
              throw broken;
            }
            super.setException(failure);
          }
        };
    jobs.get(connection).add(job);
    return job;
  }

  @Override
  public void keepAlive() {}

  @Override
  public boolean openCopyConnection(int number) {
    return server.hasFreeConnections;
  }

  @Override
  public Duration ping() {
    return server.roundTrip;
  }

  @Override
  public boolean cutOverSince(Instant time) {
    return false;
  }
}
