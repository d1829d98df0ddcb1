package dev.lockstep.sink.apply;

import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.sink.destination.CopiedChunk;
import dev.lockstep.sink.destination.Destination;
import dev.lockstep.sink.state.SinkState;
import dev.lockstep.sink.tables.TargetTable;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.concurrent.Future;
import java.util.stream.IntStream;

/**
 * Spreads the chunks of a copy over the copy connections, each table's in order, while the stream
 * is read on.
 *
 * <p>A chunk commits by itself, so it can be ahead of the checkpoint and of changes that came
 * before it. That is harmless because {@link Batch#commit} calls {@link #await} before it writes a
 * change or moves the checkpoint: a table is not stored as copied until then, a chunk can be
 * replaced twice, and a key's last image is right whatever a chunk has put there.
 */
final class CopyWriterPool {
  private record Pending(TargetTable table, int connection, Future<?> committed) {}

  private final Destination destination;
  private final SinkState state;
  private final boolean hasDeadLetterQueue;
  private final Deque<Pending> pending = new ArrayDeque<>();

  CopyWriterPool(Destination destination, SinkState state, boolean hasDeadLetterQueue) {
    this.destination = destination;
    this.state = state;
    this.hasDeadLetterQueue = hasDeadLetterQueue;
  }

  /**
   * Whether the table's chunks may commit out of stream order. Changes to a table without a key,
   * and cascades, act on the rows already there, so their order among the chunks matters. And a
   * rejected row must reach the dead letter queue before its chunk commits.
   */
  boolean accepts(TargetTable table) {
    return table.following()
        && !table.progress().copied()
        && !table.layout().key().isEmpty()
        && state.tables().cascades().leadingTo(table.target()).isEmpty()
        && !hasDeadLetterQueue
        && destination.openCopyConnection(0);
  }

  /**
   * Queues a whole chunk, waiting for room first. After a table's last chunk, the same connection
   * builds its deferred indexes.
   */
  void write(CopiedChunk copied) throws InterruptedException {
    // Two chunks for each connection: one being written and one queued.
    if (pending.size() == 2 * destination.copyConnections()) {
      Futures.result(pending.remove().committed());
    }
    TargetTable table = copied.table();
    TableDefinition toIndex =
        copied.chunk().keys().upTo() == null && table.unindexed() && !table.virtualDropped()
            ? table.definition()
            : null;
    int connection = connectionFor(table);
    pending.add(
        new Pending(
            table,
            connection,
            destination.copy(connection, copied, state.committed().offset(), toIndex)));
  }

  private int connectionFor(TargetTable table) {
    int preferred =
        pending.stream()
            .filter(earlier -> earlier.table().equals(table))
            .map(Pending::connection)
            .reduce((earlier, later) -> later)
            .orElseGet(
                () ->
                    IntStream.range(0, destination.copyConnections())
                        .boxed()
                        .min(Comparator.comparingLong(this::load))
                        .orElseThrow());
    // A connection that is closed has no chunk left to write, so the table's chunks stay in order.
    return destination.openCopyConnection(preferred) ? preferred : 0;
  }

  private long load(int connection) {
    return pending.stream().filter(chunk -> chunk.connection() == connection).count();
  }

  boolean busy() {
    return !pending.isEmpty();
  }

  /**
   * Returns once every chunk is committed. After a failure the state in memory must not be stored.
   */
  void await() throws InterruptedException {
    while (busy()) {
      Futures.result(pending.remove().committed());
    }
  }
}
