package dev.lockstep.sink.mysql.store;

import dev.lockstep.common.sequence.Checkpoint;
import dev.lockstep.common.state.StateTables;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.state.Force;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What a task keeps from one attempt on its target to the next: its epoch or, for a new sink, the
 * state itself. A new sink stores nothing until its tables are accepted, so one that is refused
 * leaves the target as it was.
 */
public final class TaskEpoch {
  private volatile @Nullable Long epoch;
  private boolean stored;

  // These count only while the sink is not stored.
  public Checkpoint checkpoint = Checkpoint.NONE;
  Force force = Force.ARMED;
  public long skipTo = -1;

  /** Null until this task has fenced all earlier ones. */
  public @Nullable Long epoch() {
    return epoch;
  }

  /** The next {@link #begin} fences all other tasks again. */
  public void forgetEpoch() {
    epoch = null;
  }

  /** Fences all earlier tasks, unless this task has done so or the sink has no state yet. */
  public void begin(Connection connection, StateTables tables, boolean forced) throws SQLException {
    if (epoch != null) {
      return;
    }
    CheckpointStore store = new CheckpointStore(connection, tables);
    stored = store.exists();
    if (stored) {
      store.createIfMissing();
      long raised = store.raiseEpoch();
      if (!forced) {
        store.force(Force.ARMED);
      }
      connection.commit();
      epoch = raised;
    }
  }

  public Force force(Connection connection, StateTables tables) throws SQLException {
    return stored ? new CheckpointStore(connection, tables).force() : force;
  }

  /** The tables that the sink owns, as far as its state can be read, with their definitions. */
  public Map<TableId, @Nullable TableDefinition> tables(Connection connection, StateTables tables)
      throws SQLException {
    return stored ? new TableStore(connection, tables).salvage() : new TreeMap<>();
  }

  /** Forgets all of the sink's state, damaged or not, to read on from {@code offset}. */
  public void wipe(Connection connection, StateTables tables, long offset) throws SQLException {
    if (stored) {
      new CheckpointStore(connection, tables).wipe(offset);
      connection.commit();
    } else {
      checkpoint = Checkpoint.NONE;
      force = Force.ACTING;
      skipTo = offset;
    }
    epoch = null;
  }

  public boolean stored() {
    return stored;
  }

  public void storedWith(long firstEpoch) {
    stored = true;
    epoch = firstEpoch;
    checkpoint = Checkpoint.NONE;
    force = Force.ARMED;
  }
}
