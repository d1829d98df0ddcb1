package dev.lockstep.sink.apply;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.value.Row;
import dev.lockstep.sink.destination.CopiedChunk;
import dev.lockstep.sink.destination.Destination;
import dev.lockstep.sink.inbox.HeapBudget;
import dev.lockstep.sink.state.SinkState;
import dev.lockstep.sink.tables.OldRows;
import dev.lockstep.sink.tables.TargetTable;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.Objects;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Spreads the chunks of a copy over the copy connections, while the stream is read on.
 *
 * <p>A chunk commits by itself, so it can be ahead of the checkpoint and of changes that came
 * before it. That is harmless because {@link Batch#commit} calls {@link #await} before it writes a
 * change or moves the checkpoint: a table is not stored as copied until then, a chunk can be
 * replaced twice, and a key's last image is right whatever a chunk has put there.
 */
final class CopyWriterPool {
  private record Pending(
      TargetTable table, @Nullable Row upTo, long bytes, int connection, Future<?> committed) {}

  private final Destination destination;
  private final SinkState state;
  private final boolean hasDeadLetterQueue;
  private final HeapBudget.Share heap;
  private final Deque<Pending> pending = new ArrayDeque<>();

  CopyWriterPool(
      Destination destination, SinkState state, HeapBudget.Share heap, boolean hasDeadLetterQueue) {
    this.heap = heap;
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
    return table.takesChanges()
        && table.progress().oldRows() == OldRows.DISPOSABLE
        && !table.layout().key().isEmpty()
        && state.tables().cascades().leadingTo(table.target()).isEmpty()
        && !hasDeadLetterQueue
        && destination.openCopyConnection(0);
  }

  /** Queues a whole chunk, waiting for room first. */
  void write(CopiedChunk copied) throws InterruptedException {
    long bytes = copied.estimatedBytes();
    int connections = destination.copyConnections();
    // One chunk more than there are connections, so that none waits for the next to be decoded.
    while (pending.size() > connections
        || (busy()
            && bytes + pending.stream().mapToLong(Pending::bytes).sum() > heap.forWriting())) {
      Futures.result(pending.remove().committed());
    }
    TargetTable table = copied.table();
    KeyRange keys = copied.chunk().keys();
    Pending previous =
        pending.stream()
            .filter(earlier -> earlier.table().equals(table))
            .reduce((earlier, later) -> later)
            .orElse(null);
    if (previous != null
        && (keys.after() == null || !Objects.equals(keys.after(), previous.upTo()))) {
      // The ranges may overlap, and the later chunk must have the last word.
      await();
      previous = null;
    }
    int connection =
        previous != null && needsOrder(table) ? previous.connection() : leastLoaded(connections);
    // A connection that is closed has no chunk left to write, so any other may follow it.
    if (!destination.openCopyConnection(connection)) {
      connection = leastLoaded(connection);
      connection = destination.openCopyConnection(connection) ? connection : 0;
    }
    pending.add(
        new Pending(
            table,
            keys.upTo(),
            bytes,
            connection,
            destination.copy(connection, copied, state.committed().offset())));
  }

  /**
   * An earlier chunk's row may hold a unique value that has since moved to a later chunk's row, and
   * would replace that row.
   */
  private boolean needsOrder(TargetTable table) {
    return requireNonNull(table.definition()).otherUniqueKeys()
        || !destination.copiesRangesSideBySide();
  }

  /**
   * Which of the first {@code connections} has the fewest chunks to write. A tie goes to the
   * lowest, so a further connection is opened only when those before it are busy.
   */
  private int leastLoaded(int connections) {
    return IntStream.range(0, connections)
        .boxed()
        .min(Comparator.comparingLong(this::load))
        .orElse(0);
  }

  private long load(int connection) {
    return pending.stream()
        .filter(chunk -> chunk.connection() == connection && !chunk.committed().isDone())
        .count();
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
