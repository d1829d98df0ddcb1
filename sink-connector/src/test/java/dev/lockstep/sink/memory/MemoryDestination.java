package dev.lockstep.sink.memory;

import static java.util.Objects.requireNonNull;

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
  private final List<Runnable> uncommitted = new ArrayList<>();
  private final MemorySchema schema;
  private final List<Deque<FutureTask<?>>> jobs =
      List.of(new ArrayDeque<>(), new ArrayDeque<>(), new ArrayDeque<>());

  MemoryDestination(MemoryServer server, long epoch) {
    this.server = server;
    this.epoch = epoch;
    this.schema = new MemorySchema(server, () -> !uncommitted.isEmpty());
    requireCurrent(server.checkpointOffset);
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
    WriteReport report = new WriteReport();
    for (RowChange change : changes) {
      if (change.after() != null && change.after().get(1) == null) {
        report.reject(change, "Column 'v' cannot be null");
      } else {
        uncommitted.add(() -> write(change));
      }
    }
    return report;
  }

  @Override
  public WriteReport replace(CopiedChunk chunk) throws CannotSave {
    if (chunk.reconciles()) {
      List<Row> held =
          new ArrayList<>(
              Tables.select(
                  server.rows(chunk.table().target()),
                  requireNonNull(chunk.covered()),
                  chunk.chunk().changedKeys(),
                  chunk.chunk().buckets()));
      chunk.rows().forEach(change -> held.remove(change.after()));
      held.removeAll(chunk.hidden());
      save(held);
    }
    uncommitted.add(() -> write(chunk));
    return new WriteReport();
  }

  private void save(List<Row> rows) throws CannotSave {
    if (rows.size() > room()) {
      throw new CannotSave("They do not fit in displaced.max.bytes.");
    }
    uncommitted.add(() -> server.displaced.addAll(rows));
  }

  @Override
  public SavedRows savedRows() {
    return this;
  }

  @Override
  public void saveAll(TableId target) throws CannotSave {
    save(List.copyOf(server.rows.getOrDefault(target, Map.of()).values()));
  }

  /** These saved rows have no column names, so only a real server shows what is withheld. */
  @Override
  public void withhold(TargetTable table, Predicate<String> alsoWithheld) {}

  @Override
  public long room() {
    return server.maxDisplaced - server.displaced.size();
  }

  @Override
  public void commit(SinkState state) {
    requireCurrent(state.committed().offset());
    server.perform(
        "commit",
        () -> {
          uncommitted.forEach(Runnable::run);
          uncommitted.clear();
          server.checkpoint = Json.write(state.current());
          server.checkpointOffset = state.current().offset();
          server.force = state.force();
          server.skipTo = state.skipTo();
          TargetTables.Unsaved unsaved = state.tables().unsaved();
          unsaved.removed().forEach(server.tableDetails::remove);
          unsaved
              .changed()
              .forEach(
                  table -> server.tableDetails.put(table.target(), Json.write(table.stored())));
        });
  }

  @Override
  public void rollback() {
    uncommitted.clear();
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
    return submit(
        connection,
        () -> {
          requireCurrent(checkpointOffset);
          server.perform("copy", () -> write(chunk));
          return true;
        });
  }

  @Override
  public Future<TargetDigest> digest(TargetTable table, Message.Checksum checksum) {
    Message.Chunk chunk = checksum.chunk();
    BucketSums wanted = checksum.sums();
    List<Row> snapshot =
        Tables.select(
            server.rows.getOrDefault(table.target(), Map.of()),
            chunk.keys(),
            chunk.changedKeys(),
            chunk.buckets());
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

  private void write(RowChange change) {
    Map<Long, Row> rows = server.rows(change.table().target());
    if (change.before() != null) {
      rows.remove(Tables.keyOf(change.before()));
    }
    if (change.after() != null) {
      rows.put(Tables.keyOf(change.after()), change.after());
    }
  }

  private void write(CopiedChunk copied) {
    Map<Long, Row> rows = server.rows(copied.table().target());
    if (copied.first()) {
      Tables.select(
              rows, copied.chunk().keys(), copied.chunk().changedKeys(), copied.chunk().buckets())
          .forEach(row -> rows.remove(Tables.keyOf(row)));
    }
    copied.rows().forEach(this::write);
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
  public boolean openChecksumConnection() {
    return server.hasFreeConnections && jobs.get(DIGESTS).size() < 2;
  }

  @Override
  public boolean cutOverSince(Instant time) {
    return false;
  }
}
