package dev.lockstep.sink.mysql;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.sequence.Checkpoint;
import dev.lockstep.common.state.SinkIdentity;
import dev.lockstep.common.state.StateDatabases;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.destination.StateStore;
import dev.lockstep.sink.mysql.store.CheckpointStore;
import dev.lockstep.sink.mysql.store.Ownership;
import dev.lockstep.sink.mysql.store.StateTables;
import dev.lockstep.sink.mysql.store.TableStore;
import dev.lockstep.sink.state.Force;
import dev.lockstep.sink.state.SinkState;
import dev.lockstep.sink.tables.TargetTables;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import java.util.Collection;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The sink's rows in the state tables, on the attempt's main connection. */
final class MySqlStateStore implements StateStore {
  private final Connection connection;
  private final StateTables tables;
  private final TaskEpoch task;
  private final boolean forced;
  private final CheckpointStore checkpoints;
  private final TableStore tableStore;
  private final Ownership ownership;
  private Force storedForce = Force.ARMED;
  private long storedSkipTo = -1;

  MySqlStateStore(Connection connection, SinkIdentity sink, TaskEpoch task, boolean forced) {
    this.connection = connection;
    this.tables = StateTables.of(sink);
    this.task = task;
    this.forced = forced;
    this.checkpoints = new CheckpointStore(connection, tables);
    this.tableStore = new TableStore(connection, tables);
    this.ownership = new Ownership(connection, tables);
  }

  @Override
  public SinkState load() {
    return Jdbc.get(
        () -> {
          if (task.epoch() == null) {
            fenceEarlierTasks();
          }
          if (!task.isStored()) {
            return task.unstoredState();
          }
          Checkpoint checkpoint = checkpoints.load();
          storedForce = checkpoints.force();
          storedSkipTo = checkpoints.skipTo();
          return new SinkState(checkpoint, tableStore.load(), storedForce, storedSkipTo);
        });
  }

  private void fenceEarlierTasks() throws SQLException {
    task.setStored(checkpoints.exists());
    if (task.isStored()) {
      checkpoints.createIfMissing();
      long epoch = checkpoints.raiseEpoch();
      // The row is locked now, so a release cannot come between this and the commit.
      checkpoints.requireNotReleased();
      if (!forced) {
        checkpoints.force(Force.ARMED);
      }
      connection.commit();
      task.begin(epoch);
    }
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
    checkpoints.save(
        state.committed(), state.current(), state.note(), requireNonNull(task.epoch()));
    if (state.force() != storedForce) {
      storedForce = state.force();
      checkpoints.force(storedForce);
    }
    if (state.skipTo() != storedSkipTo) {
      storedSkipTo = state.skipTo();
      checkpoints.skipTo(null);
    }
    TargetTables.Unsaved unsaved = state.tables().unsaved();
    if (!unsaved.isEmpty()) {
      ownership.hold(state.tables().replicatedNames());
      tableStore.save(unsaved);
    }
  }

  /**
   * Creates the checkpoint row and commits. A sink without stored state has no tables, so no
   * replicated row is committed with it.
   */
  private void createState(SinkState state) throws SQLException {
    checkpoints.createIfMissing();
    long epoch = checkpoints.raiseEpoch();
    storedForce = state.force();
    checkpoints.force(storedForce);
    // This fails if another task has stored a checkpoint meanwhile.
    checkpoints.save(Checkpoint.NONE, state.committed(), state.note(), epoch);
    connection.commit();
    task.begin(epoch);
  }

  /**
   * Called by a copy connection, on its own thread. Throws {@link Fenced} unless this task's epoch
   * is the latest and the stored checkpoint is at that offset. Locks the checkpoint row until the
   * transaction on {@code other} ends.
   */
  void requireCurrent(Connection other, long checkpointOffset) throws SQLException {
    new CheckpointStore(other, tables).hold(requireNonNull(task.epoch()), checkpointOffset);
  }

  @Override
  public Force force() {
    return task.isStored() ? Jdbc.get(checkpoints::force) : task.unstoredState().force();
  }

  @Override
  public Map<TableId, @Nullable TableDefinition> ownedTables() {
    return task.isStored() ? Jdbc.get(tableStore::salvage) : new TreeMap<>();
  }

  @Override
  public void wipe(long offset) {
    if (task.isStored()) {
      Jdbc.run(
          () -> {
            checkpoints.wipe(offset);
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
    return Jdbc.get(
        () ->
            StateDatabases.list(
                    connection,
                    database -> "SELECT UNIX_TIMESTAMP(updated_at) FROM " + database + ".cutover",
                    database -> row -> row.getDouble(1))
                .stream()
                .anyMatch(seconds -> seconds * 1000 > time.toEpochMilli()));
  }
}
