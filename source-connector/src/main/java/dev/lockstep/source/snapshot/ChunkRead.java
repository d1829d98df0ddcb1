package dev.lockstep.source.snapshot;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.rows.TableSql;
import dev.lockstep.common.shape.TableShape;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.table.TableId;
import dev.lockstep.source.emit.StreamLock;
import dev.lockstep.source.plan.ChangeWindow;
import dev.lockstep.source.plan.ChangedKeys;
import dev.lockstep.source.plan.SchemaCache;
import dev.lockstep.source.plan.TableScan;
import dev.lockstep.source.run.RunContext;
import dev.lockstep.source.server.Snapshot;
import java.io.IOException;
import java.math.BigInteger;
import java.sql.SQLException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Reads a chunk between a low and a high watermark, and emits it at the high one. Each subclass is
 * one way to keep the chunk true to the stream's changes between the two.
 *
 * <p>The table's metadata lock is held only under the {@link ReadWatchdog}, and never during
 * anything that may wait for Kafka: writing a record, or waiting for the binlog reader.
 */
abstract sealed class ChunkRead permits FlowingRead, HeldRead, WholeTableRead {
  /**
   * How long to wait for the high watermark before reading. A binlog reader that keeps up reaches
   * it in this time, and a conflict found by then saves the read.
   */
  private static final Duration EARLY_CONFLICT_WAIT = Duration.ofMillis(50);

  final ChunkWorker worker;
  final RunContext run;
  final SnapshotConnection session;
  final TableScan scan;
  final SchemaCache.Entry table;
  private final Map<TableId, ChangeWindow> windows = new LinkedHashMap<>();
  private @Nullable BigInteger autoIncrement;

  ChunkRead(ChunkWorker worker, TableScan scan, SchemaCache.Entry table) {
    this.worker = worker;
    this.run = worker.run;
    this.session = worker.session;
    this.scan = scan;
    this.table = table;
  }

  /** Starts with the stream held at the low watermark. Returns how many rows were read. */
  abstract long readAndEmit(StreamLock.Held held, int rowLimit)
      throws SQLException, IOException, InterruptedException, ReadAborted;

  static TableSql sqlOf(ChunkWorker worker, TableScan scan, SchemaCache.Entry table) {
    return new TableSql(
        table.described().definition(),
        !scan.retries().skipsVirtualColumns(),
        scan.buckets(),
        worker.watchdog.condition(table.layout().hasJson()));
  }

  ChangeWindow openWindow(StreamLock.Held held, SchemaCache.Entry on) {
    ChangeWindow window = run.windows().open(held, on.layout());
    windows.put(on.layout().table(), window);
    return window;
  }

  void closeWindows() {
    windows.values().forEach(ChangeWindow::close);
  }

  /** The conflict of the first window that has one. */
  ChangeWindow.@Nullable Conflict conflict() {
    return windows.values().stream()
        .map(ChangeWindow::conflict)
        .filter(Objects::nonNull)
        .findFirst()
        .orElse(null);
  }

  /** The shapes for which a checksum needs digests of their own. */
  List<TableShape> shapes() {
    return scan.kind() == TableScan.Kind.CHECKSUM ? run.shapes().of(table.layout()) : List.of();
  }

  /**
   * Opens a snapshot, takes the high watermark at once, and reads while the stream is held there.
   * Returns with the stream lock held; the result is null if a conflict made the read pointless.
   */
  <T> @Nullable T readHoldingStream(
      StreamLock.Held held, ReadWatchdog.@Nullable Limit limit, ReadWatchdog.Work<T> read)
      throws SQLException, IOException, InterruptedException, ReadAborted {
    List<TableId> tables = List.copyOf(windows.keySet());
    Snapshot snapshot = session.openSnapshot(tables, held.position());
    windows.values().forEach(window -> window.narrow(held, requireNonNull(snapshot.visible())));
    held.deferTo(snapshot.end());
    T result =
        held.await(EARLY_CONFLICT_WAIT) && conflict() != null
            ? null
            : worker.watchdog.watch(session, tables, limit, read);
    session.closeSnapshot();
    held.await();
    return result;
  }

  ChunkRows readRows(TableSql sql, KeyRange range, int rowLimit) throws SQLException, IOException {
    long started = System.nanoTime();
    ChunkRows rows = ChunkRows.read(session, run.emitter(), sql, scan, shapes(), range, rowLimit);
    long nanos = System.nanoTime() - started;
    long rest = run.scheduler().links().restMillisAfter(scan.table());
    scan.sizer().resize(rows.count(), rows.estimatedBytes(), nanos, run.emitter().isLive(), rest);
    return rows;
  }

  /** AUTO_INCREMENT goes with the last chunk. It is read after the rows, so that it covers them. */
  List<ChunkRows> withAutoIncrement(List<ChunkRows> chunks) throws SQLException, IOException {
    if (chunks.get(chunks.size() - 1).range().upTo() == null) {
      autoIncrement =
          new Catalog(session.connection()).autoIncrement(table.described().definition());
    }
    return chunks;
  }

  /** Needs the stream held at the high watermark. Returns how many rows the chunks have. */
  long emitOrDiscard(StreamLock.Held held, ChangeWindow window, List<ChunkRows> chunks)
      throws IOException, InterruptedException {
    if (!discardOnConflict(held)) {
      ChangedKeys changed = window.changedKeys(held);
      for (ChunkRows rows : chunks) {
        worker.emitter.emit(
            held, scan, rows, changed, rows.range().upTo() == null ? autoIncrement : null);
      }
    }
    return chunks.stream().mapToLong(ChunkRows::count).sum();
  }

  /** Returns whether a window has a conflict, and if so plans the next try. */
  boolean discardOnConflict(StreamLock.Held held) throws InterruptedException {
    ChangeWindow.Conflict conflict = conflict();
    if (conflict == null) {
      return false;
    }
    run.metrics().discardedChunks().incrementAndGet();
    if (scan.retries().discarded(conflict)) {
      worker.emitter.stall(held, scan, Stall.brief(conflict.reason));
    }
    return true;
  }
}
