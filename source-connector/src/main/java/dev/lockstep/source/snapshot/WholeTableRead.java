package dev.lockstep.source.snapshot;

import dev.lockstep.common.wire.CopiedRows;
import dev.lockstep.source.emit.StreamLock;
import dev.lockstep.source.plan.ChangeWindow;
import dev.lockstep.source.plan.RetryState;
import dev.lockstep.source.plan.SchemaCache;
import dev.lockstep.source.plan.TableScan;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/**
 * The read for a table that has no key, or whose copy its own cascades would keep restarting. All
 * of it is one chunk, read while the stream is held. In the second case the other tables of its
 * cascade cycle come along, because a sink can run the cascades only once it holds all of them.
 *
 * <p>A single table's rows go to the stream during the read, for as long as Kafka keeps up. If the
 * read then fails, they are withdrawn.
 */
final class WholeTableRead extends ChunkRead {
  private final List<WholeTable> pieces = new ArrayList<>();

  WholeTableRead(ChunkWorker worker, TableScan scan, SchemaCache.Entry table) {
    super(worker, scan, table);
  }

  @Override
  long readAndEmit(StreamLock.Held held, int rowLimit)
      throws SQLException, IOException, InterruptedException, ReadAborted {
    ChangeWindow window = openWindow(held, table);
    if (scan.retries().mode() == RetryState.Mode.WHOLE_TABLE) {
      run.tables().cascades().cycleWith(scan.table()).stream()
          .map(run.tables()::getIfCurrent)
          .filter(Objects::nonNull)
          .forEach(other -> add(other, openWindow(held, other)));
    }
    add(table, window);
    Stall tooLong = Stall.heldTooLong(!table.layout().key().isEmpty());
    try {
      Long rows =
          readHoldingStream(
              held,
              new ReadWatchdog.Limit(run.config().maxHold(), tooLong),
              () -> readPieces(held));
      if (discardOnConflict(held) || rows == null) {
        return 0;
      }
      for (WholeTable piece : pieces) {
        worker.emitter.emit(held, scan, piece, piece.changedKeys(held), piece.autoIncrement());
      }
      return rows;
    } finally {
      end(held);
    }
  }

  /** A range that stayed open would take in the rows of the next chunk, whatever its table. */
  private void end(StreamLock.Held held) throws IOException, InterruptedException {
    try {
      worker.emitter.withdraw(held);
    } finally {
      for (WholeTable piece : pieces) {
        piece.close();
      }
    }
  }

  private void add(SchemaCache.Entry piece, ChangeWindow window) {
    pieces.add(
        new WholeTable(session, piece.described(), sqlOf(worker, scan, piece), shapes(), window));
  }

  private long readPieces(StreamLock.Held held)
      throws SQLException, IOException, InterruptedException, ReadAborted {
    long count = 0;
    for (int i = 0; i < pieces.size() && conflict() == null; i++) {
      WholeTable piece = pieces.get(i);
      count +=
          scan.kind() == TableScan.Kind.COPY
              ? piece.copy(run.emitter(), rows -> offer(held, piece, rows))
              : piece.hash();
    }
    return count;
  }

  /** Once the stream stands at the high watermark, no conflict can arise any more. */
  private boolean offer(StreamLock.Held held, WholeTable piece, CopiedRows rows)
      throws InterruptedException {
    return pieces.size() == 1
        && held.await(Duration.ZERO)
        && conflict() == null
        && worker.emitter.offer(held, scan, rows, piece.changedKeys(held), piece.autoIncrement());
  }
}
