package dev.lockstep.sink.mysql;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.mysql.Slices;
import dev.lockstep.common.sequence.Checkpoint;
import dev.lockstep.common.state.CheckpointRow;
import dev.lockstep.common.state.CheckpointStore;
import dev.lockstep.common.state.Force;
import dev.lockstep.common.state.SinkIdentity;
import dev.lockstep.common.state.StateDatabases;
import dev.lockstep.common.state.StateRepository;
import dev.lockstep.common.state.TableStatus;
import dev.lockstep.common.state.TableStatus.Standing;
import dev.lockstep.common.state.TableStore;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.wire.Json;
import dev.lockstep.common.wire.NewerFormat;
import dev.lockstep.sink.destination.StateStore;
import dev.lockstep.sink.state.Fenced;
import dev.lockstep.sink.state.SinkState;
import dev.lockstep.sink.tables.Progress;
import dev.lockstep.sink.tables.Proof;
import dev.lockstep.sink.tables.StoredTable;
import dev.lockstep.sink.tables.TargetTable;
import dev.lockstep.sink.tables.TargetTables;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Turns the sink's state into rows of the {@link StateRepository} and back, on the attempt's main
 * connection.
 */
final class MySqlStateStore implements StateStore {
  /** How many tables' details are held as JSON at once. */
  private static final int TABLES_IN_MEMORY = 200;

  private final Connection connection;
  private final SinkIdentity sink;
  private final TaskEpoch task;
  private final boolean forced;
  private final StateRepository repository;
  private final Ownership ownership;
  private Force storedForce = Force.ARMED;
  private long storedSkipTo = -1;

  MySqlStateStore(Connection connection, SinkIdentity sink, TaskEpoch task, boolean forced) {
    this.connection = connection;
    this.sink = sink;
    this.task = task;
    this.forced = forced;
    this.repository = new StateRepository(connection, sink);
    this.ownership = new Ownership(connection, sink);
  }

  @Override
  public SinkState load() {
    return Jdbc.get(
        () -> {
          if (task.epoch() == null) {
            fenceEarlierTasks();
          }
          return task.isStored() ? loadStored() : task.unstoredState();
        });
  }

  private void fenceEarlierTasks() throws SQLException {
    task.setStored(repository.exists());
    if (!task.isStored()) {
      return;
    }
    repository.create();
    // The row is locked from here on, so a release cannot come between the check and the commit.
    CheckpointRow row = repository.checkpoint().raiseEpoch();
    if (row.released()) {
      throw new Refusal(
          "Sink '%1$s' was released, and writes to this target no more. Nothing was written. Delete the connector. To use its name again, as with existing.tables=adopt, run: lockstep release --sink '%1$s' --forget"
              .formatted(sink.connector()));
    }
    if (!forced) {
      repository.checkpoint().force(Force.ARMED);
    }
    connection.commit();
    task.begin(row.epoch());
  }

  private SinkState loadStored() throws SQLException {
    CheckpointRow row =
        repository.checkpoint().read().orElseThrow(() -> sink.damaged("its checkpoint is gone"));
    Checkpoint checkpoint;
    try {
      checkpoint = row.parseIfIntact();
    } catch (IllegalArgumentException e) {
      throw unreadable(e, String.valueOf(e.getMessage()));
    }
    storedForce = row.force();
    storedSkipTo = row.skipTo();
    TargetTables tables = new TargetTables();
    for (TableStore.Stored table : repository.tables().details()) {
      try {
        tables.put(table.target(), Json.read(table.detail(), StoredTable.class));
      } catch (IllegalArgumentException e) {
        throw unreadable(e, "the detail of " + table.target() + " cannot be read");
      }
    }
    return new SinkState(checkpoint, tables, storedForce, storedSkipTo);
  }

  private Refusal unreadable(IllegalArgumentException failure, String damage) {
    return failure instanceof NewerFormat newer
        ? newer.refusal(
            "The state of sink '%s' in database %s"
                .formatted(sink.connector(), Names.quote(sink.stateDatabase())))
        : sink.damaged(damage);
  }

  /** False until the first commit of a sink that has accepted its target. */
  boolean exists() {
    return task.isStored();
  }

  /** Writes the state in the open transaction, or throws {@link Fenced}. */
  void save(SinkState state) throws SQLException {
    if (!task.isStored() && !state.targetAccepted()) {
      task.keepUnstored(state.current(), state.force(), state.skipTo());
      return;
    }
    if (!task.isStored()) {
      createState(state);
    }
    saveCheckpoint(state.committed(), state.current(), state, requireNonNull(task.epoch()));
    if (state.force() != storedForce) {
      storedForce = state.force();
      repository.checkpoint().force(storedForce);
    }
    if (state.skipTo() != storedSkipTo) {
      storedSkipTo = state.skipTo();
      repository.checkpoint().skipTo(null);
    }
    TargetTables.Unsaved unsaved = state.tables().unsaved();
    if (!unsaved.isEmpty()) {
      ownership.update(unsaved.names(), state.tables()::replicates);
      saveTables(unsaved);
    }
  }

  private void saveCheckpoint(Checkpoint last, Checkpoint next, SinkState state, long epoch)
      throws SQLException {
    if (!repository.checkpoint().save(next, state.note(), epoch, last.offset())) {
      throw new Fenced();
    }
  }

  private void saveTables(TargetTables.Unsaved unsaved) throws SQLException {
    TableStore store = repository.tables();
    for (TableId gone : unsaved.removed()) {
      store.delete(gone);
    }
    store.claim(unsaved.added().stream().sorted().toList());
    for (List<TargetTable> some : Slices.of(unsaved.changed(), TABLES_IN_MEMORY)) {
      store.update(
          some.stream()
              .map(table -> new TableStore.Update(status(table), Json.write(table.stored())))
              .toList());
    }
  }

  private static TableStatus status(TargetTable table) {
    Progress progress = table.progress();
    Proof proof = progress.proof();
    Standing inScope = progress.isSetAside() ? Standing.SET_ASIDE : Standing.REPLICATED;
    return new TableStatus(
        table.target(),
        table.source(),
        table.state(),
        table.replicated() ? inScope : Standing.RELEASED,
        table.reason(),
        progress.rowsCopied(),
        table.estimatedRows(),
        proof.rowsVerified(),
        proof.lastVerified() == 0 ? null : Instant.ofEpochMilli(proof.lastVerified()),
        proof.mismatches(),
        progress.repairs(),
        TableStatus.Detail.UNREAD);
  }

  /**
   * Creates the checkpoint row and commits. A sink without stored state has no tables, so no
   * replicated row is committed with it.
   */
  private void createState(SinkState state) throws SQLException {
    repository.create();
    long epoch = repository.checkpoint().raiseEpoch().epoch();
    storedForce = state.force();
    repository.checkpoint().force(storedForce);
    // This fails if another task has stored a checkpoint meanwhile.
    saveCheckpoint(Checkpoint.NONE, state.committed(), state, epoch);
    connection.commit();
    task.begin(epoch);
  }

  /**
   * Called by a copy connection, on its own thread. Throws {@link Fenced} unless this task's epoch
   * is the latest and the stored checkpoint is at that offset. Locks the checkpoint row until the
   * transaction on {@code other} ends.
   */
  void requireCurrent(Connection other, long checkpointOffset) throws SQLException {
    CheckpointStore checkpoint = new StateRepository(other, sink).checkpoint();
    if (!checkpoint.hold(requireNonNull(task.epoch()), checkpointOffset)) {
      throw new Fenced();
    }
  }

  @Override
  public Force force() {
    return task.isStored()
        ? Jdbc.get(repository.checkpoint()::read).map(CheckpointRow::force).orElse(Force.ARMED)
        : task.unstoredState().force();
  }

  @Override
  public Map<TableId, @Nullable TableDefinition> ownedTables() {
    Map<TableId, @Nullable TableDefinition> definitions = new TreeMap<>();
    if (task.isStored()) {
      Jdbc.get(repository.tables()::details).stream()
          .filter(TableStore.Stored::replicated)
          .forEach(table -> definitions.put(table.target(), definitionIn(table.detail())));
    }
    return definitions;
  }

  private static @Nullable TableDefinition definitionIn(String detail) {
    try {
      return Json.read(detail, StoredTable.class).definition();
    } catch (IllegalArgumentException damaged) {
      return null;
    }
  }

  @Override
  public void wipe(long offset) {
    if (task.isStored()) {
      Jdbc.run(
          () -> {
            repository.wipe(offset);
            connection.commit();
          });
    } else {
      task.keepUnstored(Checkpoint.NONE, Force.ACTING, offset);
    }
    task.forgetEpoch();
  }

  @Override
  public void hold(Set<TableId> replicated) {
    Jdbc.run(() -> ownership.hold(replicated));
  }

  @Override
  public void requireUnowned(Collection<TableId> wanted) {
    Jdbc.run(() -> ownership.requireUnowned(wanted));
  }

  @Override
  public boolean cutOverSince(Instant time) {
    return Jdbc.get(() -> new StateDatabases(connection).hasCutoverSince(time));
  }
}
