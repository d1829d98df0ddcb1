package dev.lockstep.common.state;

import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.sequence.Checkpoint;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.table.TableId;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;

/**
 * One sink's rows in the state tables of its target. Every statement runs in the caller's
 * transaction, and none commits but the DDL that creates a table.
 */
public record StateRepository(Connection connection, SinkIdentity sink) {
  private static final List<StateTable> MADE_BY_SINKS =
      List.of(
          StateTable.CHECKPOINT,
          StateTable.STATUS,
          StateTable.DISPLACED,
          StateTable.LAYOUTS,
          StateTable.DETAIL);

  public CheckpointStore checkpoint() {
    return new CheckpointStore(connection, sink);
  }

  public TableStore tables() {
    return new TableStore(connection, sink);
  }

  public CutoverStore cutover() {
    return new CutoverStore(connection, sink);
  }

  /** What can be read of the sink even if its checkpoint is damaged. */
  public Optional<StoredSink> stored() throws SQLException {
    return new StateDatabases(connection).sinks().stream().filter(each -> each.is(sink)).findAny();
  }

  /** Whether the sink has stored anything. A target without state tables is left as it is. */
  public boolean exists() throws SQLException {
    if (missingTables()
        .containsAll(List.of(StateTable.CHECKPOINT, StateTable.STATUS, StateTable.DETAIL))) {
      return false;
    }
    createTables();
    return checkpoint().read().isPresent() || !tables().isEmpty();
  }

  /**
   * Creates whichever of the state tables and the checkpoint row are missing. Refuses if the row is
   * missing although the sink owns tables.
   */
  public void create() throws SQLException {
    createTables();
    if (checkpoint().read().isPresent()) {
      return;
    } else if (!tables().isEmpty()) {
      throw sink.damaged("it owns tables, but its checkpoint is gone");
    }
    checkpoint().insertEmpty();
  }

  /** Forgets all of the sink's state, damaged or not, and has it read on from {@code offset}. */
  public void wipe(long offset) throws SQLException {
    tables().deleteAll();
    checkpoint().reset(offset);
  }

  /**
   * Has the sink adopt its tables anew, from this offset on. A task that still runs can commit no
   * more, and a {@code force} that was left in the config drops nothing.
   */
  public void repoint(Checkpoint start, long offset) throws SQLException {
    checkpoint().replace(start, offset);
    tables().deleteAll();
    cutover().delete();
  }

  /**
   * Takes the sink's right to write away, so that no restart of its connector brings it back. This
   * locks the checkpoint first, as the sink does. It also scans other sinks' rows of {@code
   * table_status}, so it can still deadlock with their commits.
   */
  public void release() throws SQLException {
    checkpoint().release();
    tables().releaseAll();
  }

  /** Deletes the sink's rows, which frees its name. */
  public void forget() throws SQLException {
    tables().deleteAll();
    checkpoint().delete();
    cutover().delete();
  }

  /** Even CREATE IF NOT EXISTS is written to the binlog and waits for other sinks' locks. */
  public void createTables() throws SQLException {
    List<StateTable> missing = missingTables();
    if (!missing.isEmpty()) {
      Queries.execute(
          connection, "CREATE DATABASE IF NOT EXISTS " + Names.quote(sink.stateDatabase()));
    }
    for (StateTable table : missing) {
      table.create(connection, sink);
    }
    StateTable.upgradeDisplaced(connection, sink);
  }

  private List<StateTable> missingTables() throws SQLException {
    List<TableId> existing = new Catalog(connection).tables(List.of(sink.stateDatabase()));
    return MADE_BY_SINKS.stream().filter(table -> !existing.contains(table.of(sink))).toList();
  }
}
