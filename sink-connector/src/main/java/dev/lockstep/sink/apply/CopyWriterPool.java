package dev.lockstep.sink.apply;

import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.sink.destination.CopiedChunk;
import dev.lockstep.sink.destination.Futures;
import dev.lockstep.sink.mysql.TargetConnections;
import dev.lockstep.sink.mysql.write.RowWriter;
import dev.lockstep.sink.schema.DeferredIndexes;
import dev.lockstep.sink.state.SinkState;
import dev.lockstep.sink.tables.TargetTable;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Writes the ranges of a copy over connections of their own, each table's in order, while the
 * stream is read on.
 *
 * <p>A range commits by itself, so it can be ahead of the checkpoint, and of changes that came
 * before it. Both are harmless if {@link #await} comes before any change is written and before the
 * checkpoint moves: a table is not called copied until then, a range can be replaced twice, and a
 * key's last image is right whatever a range has put there.
 */
public final class CopyWriterPool implements AutoCloseable {
  /** Enough for each lane to have its next range at hand. */
  private static final int MAX_PENDING = 2 * TargetConnections.LANES;

  private record Pending(TargetTable replica, Lane lane, Future<?> written) {}

  private final TargetConnections target;
  private final SinkState state;
  private final DeadLetters rejections;
  private final List<Lane> copyWriters;
  private final Deque<Pending> pending = new ArrayDeque<>();

  public CopyWriterPool(
      TargetConnections target, SinkState state, DeadLetters rejections, String threadName) {
    this.target = target;
    this.state = state;
    this.rejections = rejections;
    this.copyWriters =
        IntStream.range(0, TargetConnections.LANES).mapToObj(i -> new Lane(i, threadName)).toList();
  }

  /**
   * Changes to a table without a key, and cascades, act on the rows that are there, so they must
   * keep their place among the ranges. A dead letter marks its table, which no lane may do.
   */
  public boolean take(TargetTable replica) {
    return replica.following()
        && !replica.progress().copied()
        && !replica.sql().layout().key().isEmpty()
        && state.replicas().cascades().leadingTo(replica.target()).isEmpty()
        && rejections.stopTheTask();
  }

  /** Begins to write a whole range once there is room, and after the last the table's indexes. */
  public void write(CopiedChunk range) throws SQLException, InterruptedException {
    if (pending.size() == MAX_PENDING) {
      Futures.result(pending.remove().written());
    }
    TargetTable replica = range.replica();
    TableDefinition toIndex = range.last() && replica.unindexed() ? replica.definition() : null;
    Lane lane = laneFor(replica);
    long checkpoint = state.stored().offset();
    Future<?> written =
        lane.thread.submit(
            () -> {
              lane.write(range, checkpoint, toIndex);
              return true;
            });
    pending.add(new Pending(replica, lane, written));
  }

  private Lane laneFor(TargetTable replica) {
    for (Pending earlier : pending) {
      if (earlier.replica().equals(replica)) {
        return earlier.lane();
      }
    }
    return copyWriters.stream().min(Comparator.comparingLong(this::load)).orElseThrow();
  }

  private long load(Lane lane) {
    return pending.stream().filter(range -> range.lane().equals(lane)).count();
  }

  public boolean busy() {
    return !pending.isEmpty();
  }

  /** Returns once every range is committed. After a failure the ledger is of no more use. */
  public void await() throws SQLException, InterruptedException {
    while (busy()) {
      Futures.result(pending.remove().written());
    }
  }

  @Override
  public void close() {
    copyWriters.forEach(lane -> lane.thread.shutdownNow());
  }

  private final class Lane {
    final ExecutorService thread;
    private final int number;
    private @Nullable RowWriter writer;
    private boolean failed;

    Lane(int number, String threadName) {
      this.number = number;
      this.thread = Executors.newSingleThreadExecutor(job -> new Thread(job, threadName + number));
    }

    void write(CopiedChunk range, long checkpoint, @Nullable TableDefinition toIndex)
        throws SQLException, InterruptedException {
      if (failed) {
        // This range would commit what there is of that one.
        throw new IllegalStateException("An earlier range has failed");
      }
      failed = true;
      if (writer == null || !writer.connection().isValid(5)) {
        writer = new RowWriter(target.openLane(number), rejections);
        // A stale task is to take no lock on rows either.
        state.requireCurrent(writer.connection(), checkpoint);
        writer.connection().rollback();
      }
      Connection connection = writer.connection();
      range.write(writer);
      state.requireCurrent(connection, checkpoint);
      connection.commit();
      if (toIndex != null) {
        DeferredIndexes.addMissing(connection, toIndex);
        connection.commit();
      }
      failed = false;
    }
  }
}
