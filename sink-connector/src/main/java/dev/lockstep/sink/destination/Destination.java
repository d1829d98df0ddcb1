package dev.lockstep.sink.destination;

import dev.lockstep.common.stream.Message;
import dev.lockstep.sink.state.SinkState;
import dev.lockstep.sink.tables.KeyOrder;
import dev.lockstep.sink.tables.TargetTable;
import dev.lockstep.sink.tables.TargetTables;
import java.util.List;
import java.util.concurrent.Future;

/**
 * A target, for the length of one attempt. Only the apply thread calls it. Any method may throw
 * {@link DestinationException}, after which the attempt is over. No method changes a table's {@link
 * Progress}.
 */
public interface Destination {
  /** Writes the net effect of the changes, and their cascades, in the open transaction. */
  WriteReport write(List<RowChange> changes, TargetTables tables);

  /**
   * Replaces a key range in the open transaction.
   *
   * @throws CannotSave after which the caller must roll back
   */
  WriteReport replace(CopiedChunk chunk) throws CannotSave;

  /** Stores the state and commits the open transaction, or throws {@link Fenced}. */
  void commit(SinkState state);

  void rollback();

  /**
   * Says that the apply thread is not waiting for the target, and closes connections that have had
   * no work for a while.
   */
  void keepAlive();

  /** How many connections {@link #copy} should use now. */
  int copyConnections();

  /** Opens that copy connection unless it is open. Returns false if no connection is free. */
  boolean openCopyConnection(int number);

  /** Whether copy connections can write neighbouring key ranges without locking each other out. */
  boolean copiesRangesSideBySide();

  /**
   * Begins to replace a key range on a copy connection, after that connection's earlier chunks. The
   * chunk commits by itself, unless this task is fenced or the stored checkpoint is not at {@code
   * checkpointOffset}.
   */
  Future<?> copy(int connection, CopiedChunk chunk, long checkpointOffset);

  /** Makes a connection ready for the next {@link #digest}. Returns false if none is free. */
  boolean openChecksumConnection();

  /** Opens a snapshot of what is committed now, and begins to hash the chunk's rows in it. */
  Future<TargetDigest> digest(TargetTable table, Message.Checksum checksum);

  KeyOrder keyOrder(TargetTable table);

  TargetSchema schema();

  StateStore store();

  SavedRows savedRows();
}
