package dev.lockstep.sink.apply;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.value.Row;
import dev.lockstep.sink.destination.CopiedChunk;
import dev.lockstep.sink.destination.Destination;
import dev.lockstep.sink.inbox.HeapBudget;
import dev.lockstep.sink.state.SinkState;
import dev.lockstep.sink.tables.OldRows;
import dev.lockstep.sink.tables.TargetTable;
import dev.lockstep.sink.tables.TargetTables;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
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
  /** The size that the source aims at. */
  private static final long CHUNK_BYTES = 4 << 20;

  /** Chunks of small tables queue up to this number, so that many can share a commit. */
  private static final int MAX_PENDING = 128;

  private record Pending(
      TargetTable table, @Nullable Row upTo, long bytes, int connection, Future<?> committed) {}

  private final Destination destination;
  private final SinkState state;
  private final boolean hasDeadLetterQueue;
  private final HeapBudget.Share heap;
  private final Deque<Pending> pending = new ArrayDeque<>();
  private long pendingBytes;

  CopyWriterPool(
      Destination destination, SinkState state, HeapBudget.Share heap, boolean hasDeadLetterQueue) {
    this.heap = heap;
    this.destination = destination;
    this.state = state;
    this.hasDeadLetterQueue = hasDeadLetterQueue;
  }

  /**
   * Whether the table's next chunk may commit before the records that precede it. Changes to a
   * table without a key, and cascades, act on the rows that are there, so the chunk must follow
   * them.
   */
  boolean mayOvertake(TargetTable table, boolean changesWait) {
    return accepts(table)
        && !table.layout().key().isEmpty()
        && !(changesWait && !state.tables().cascades().leadingTo(table.target()).isEmpty());
  }

  /**
   * Whether a copy connection may write the chunk. Rows that take the place of others commit all at
   * once, so only the parts for an empty range can go one by one. A part with a very large row
   * stays with the caller, who has reserved heap for it.
   */
  boolean accepts(CopiedChunk chunk) {
    return !chunk.reconciles()
        && (chunk.intoEmpty()
            ? chunk.estimatedBytes() <= 2 * CHUNK_BYTES
            : chunk.first() && chunk.last() && !chunk.table().layout().key().isEmpty())
        && accepts(chunk.table());
  }

  /** A rejected row must reach the dead letter queue before its chunk commits. */
  private boolean accepts(TargetTable table) {
    return table.takesChanges()
        && table.progress().oldRows() == OldRows.DISPOSABLE
        && !hasDeadLetterQueue
        && !hasFilteredAncestor(table)
        && destination.openCopyConnection(0);
  }

  /** The main connection must see such a table's rows, to know which of them lack a parent. */
  private boolean hasFilteredAncestor(TargetTable table) {
    TargetTables tables = state.tables();
    return tables.cascades().ancestors(table.target()).stream()
        .map(tables::at)
        .anyMatch(parent -> parent != null && parent.shape().filter() != null);
  }

  /** Queues a chunk, waiting for room first. */
  void write(CopiedChunk copied) throws InterruptedException {
    long bytes = copied.estimatedBytes();
    int connections = destination.copyConnections();
    // One chunk more than there are connections, so that none waits for the next to be decoded.
    long room = Math.min(heap.forWriting(), (connections + 1) * CHUNK_BYTES);
    while (pending.size() >= MAX_PENDING || (busy() && pendingBytes + bytes > room)) {
      awaitOldest();
    }
    Pending previous = predecessor(copied);
    int connection = previous != null ? previous.connection() : leastLoaded(connections);
    // A connection that is closed has no chunk left to write, so any other may follow it.
    if (!destination.openCopyConnection(connection)) {
      connection = leastLoaded(connection);
      connection = destination.openCopyConnection(connection) ? connection : 0;
    }
    Future<?> committed = destination.copy(connection, copied, state.committed().offset());
    pending.add(
        new Pending(copied.table(), copied.chunk().keys().upTo(), bytes, connection, committed));
    pendingBytes += bytes;
  }

  /**
   * Returns the chunk whose connection this one must follow it on, or null if any connection will
   * do. Where no single connection gives the order that it needs, this waits for all of them.
   */
  private @Nullable Pending predecessor(CopiedChunk copied) throws InterruptedException {
    List<Pending> earlier =
        pending.stream().filter(chunk -> chunk.table().equals(copied.table())).toList();
    if (earlier.isEmpty()) {
      return null;
    }
    Pending last = earlier.get(earlier.size() - 1);
    Row after = copied.chunk().keys().after();
    boolean mayOverlap = !copied.intoEmpty() && (after == null || !after.equals(last.upTo()));
    if (!mayOverlap && !needsOrder(copied)) {
      return null;
    } else if (!mayOverlap
        && earlier.stream().allMatch(chunk -> chunk.connection() == last.connection())) {
      return last;
    }
    await();
    return null;
  }

  /**
   * An earlier chunk's row may hold a unique value that has since moved to a later chunk's row, and
   * would replace that row. In an empty range no value has moved, and no DELETE locks a gap. There
   * only a table without a key needs order, so that it lists its rows as the source does.
   */
  private boolean needsOrder(CopiedChunk copied) {
    TargetTable table = copied.table();
    return copied.intoEmpty()
        ? table.layout().key().isEmpty()
        : requireNonNull(table.definition()).otherUniqueKeys()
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
      awaitOldest();
    }
  }

  private void awaitOldest() throws InterruptedException {
    Pending oldest = pending.remove();
    pendingBytes -= oldest.bytes();
    Futures.result(oldest.committed());
  }
}
