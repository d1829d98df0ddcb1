package dev.lockstep.source.snapshot;

import dev.lockstep.common.rows.TableSql;
import dev.lockstep.source.emit.StreamLock;
import dev.lockstep.source.plan.ChangeWindow;
import dev.lockstep.source.plan.SchemaCache;
import dev.lockstep.source.plan.TableScan;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;

/**
 * The usual read: the stream flows on, and the chunk leaves out the keys that it changes meanwhile.
 * A copy may have {@link NextChunks} read further chunks between the same watermarks.
 */
final class FlowingRead extends ChunkRead {
  FlowingRead(ChunkWorker worker, TableScan scan, SchemaCache.Entry table) {
    super(worker, scan, table);
  }

  @Override
  long readAndEmit(StreamLock.Held low, int rowLimit)
      throws SQLException, IOException, InterruptedException, ReadAborted {
    ChangeWindow window = openWindow(low, table);
    low.close();
    session.awaitVisible(window.since());
    boolean alone = worker.throttle.slows(scan.kind());
    int further = worker.nextChunks.reserve(alone ? 0 : scan.sizer().chunksAtOnce() - 1);
    try {
      long began = System.nanoTime();
      List<ChunkRows> chunks = withAutoIncrement(readChunks(1 + further, rowLimit));
      long read = System.nanoTime();
      long rows;
      try (StreamLock.Held high = run.lock().acquireAt(session.end())) {
        rows = emitOrDiscard(high, window, chunks);
      }
      adaptParallelism(chunks.size(), read - began, System.nanoTime() - read);
      return rows;
    } finally {
      worker.nextChunks.free(further);
    }
  }

  private List<ChunkRows> readChunks(int count, int rowLimit)
      throws SQLException, IOException, InterruptedException, ReadAborted {
    TableSql sql = sqlOf(worker, scan, table);
    NextChunks.Begun begun =
        watched(() -> worker.nextChunks.begin(session, sql, scan, rowLimit, count));
    return begun.after(watched(() -> readRows(sql, begun.own(), rowLimit)));
  }

  private <T> T watched(ReadWatchdog.Work<T> work)
      throws SQLException, IOException, InterruptedException, ReadAborted {
    return worker.watchdog.watch(session, List.of(scan.table()), null, work);
  }

  /**
   * A copy reads one chunk more at once while reading takes longer than the stream needs for the
   * rows, and one fewer otherwise. A discarded chunk, as under heavy writes, takes it back to one.
   */
  private void adaptParallelism(int chunks, long readNanos, long emitNanos) {
    boolean single = !scan.copiesTable() || scan.retries().discardedLast();
    scan.sizer().readAtOnce(single ? 1 : chunks + (readNanos > emitNanos ? 1 : -1));
  }
}
