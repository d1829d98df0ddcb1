package dev.lockstep.sink.destination;

import dev.lockstep.common.stream.Message;
import dev.lockstep.sink.state.SinkState;
import dev.lockstep.sink.tables.KeyOrder;
import dev.lockstep.sink.tables.TargetTable;
import dev.lockstep.sink.tables.TargetTables;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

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

  /**
   * Begins to hash the chunk's rows as they are committed now, whatever is committed while it runs.
   * Returns null if no connection is free.
   */
  @Nullable Future<TargetDigest> digest(TargetTable table, Message.Checksum checksum);

  /** Times one round trip to the target. */
  Duration ping();

  KeyOrder keyOrder(TargetTable table);

  TargetSchema schema();

  StateStore store();

  SavedRows savedRows();
}
