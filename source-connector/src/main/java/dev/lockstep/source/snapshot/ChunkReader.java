package dev.lockstep.source.snapshot;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.TableRefusal;
import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.mysql.Failures;
import dev.lockstep.common.rows.TableSql;
import dev.lockstep.common.shape.TableShape;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.TableId;
import dev.lockstep.source.emit.StreamLock;
import dev.lockstep.source.metrics.SourceMetrics;
import dev.lockstep.source.plan.ChangeWindow;
import dev.lockstep.source.plan.ChangeWindows;
import dev.lockstep.source.plan.ChangedKeys;
import dev.lockstep.source.plan.ScanScheduler;
import dev.lockstep.source.plan.SchemaCache;
import dev.lockstep.source.plan.SinkShapes;
import dev.lockstep.source.plan.TableScan;
import dev.lockstep.source.server.DeadWorkerGuard;
import dev.lockstep.source.server.Snapshot;
import java.io.IOException;
import java.math.BigInteger;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads a scan's next chunk between a low and a high watermark, and emits it at the high one.
 *
 * <p>Normally the stream flows while the chunk is read, and the chunk leaves out the changed keys.
 * Where changes cannot be identified by key, the {@link ChangeWindow} must contain none. The stream
 * is then held, so that the window spans only the opening of the snapshot.
 *
 * <p>The table's metadata lock is held only under the {@link ReadWatchdog}, and is released before
 * anything that may wait for Kafka: writing a record, or waiting for the binlog reader.
 */
public final class ChunkReader {
  private static final Logger LOG = LoggerFactory.getLogger(ChunkReader.class);
  private static final int TABLESPACE_DISCARDED = 1814;

  /**
   * If cascades would make sinks restart a table's copy, a table below this size is copied in one
   * piece.
   */
  private static final long MAX_ONE_PIECE_ROWS = 1_000_000;

  /**
   * A larger table is copied in one piece only once a sink has to ask for it, and if it may be read
   * within {@code hold.max.ms} at this speed.
   */
  private static final long ROWS_PER_MILLISECOND = 100;

  /**
   * How long to wait for the high watermark before reading. A binlog reader that keeps up reaches
   * it in this time, and a conflict found by then saves the read.
   */
  private static final Duration EARLY_CONFLICT_WAIT = Duration.ofMillis(50);

  /**
   * A cascade cycle is watched this long before its copy, so that a busy one is copied in one piece
   * from the start.
   */
  private static final Duration WATCH_FOR_CASCADES = Duration.ofSeconds(1);

  private final StreamLock lock;
  private final SchemaCache tables;
  private final ChangeWindows windows;
  private final ScanScheduler scheduler;
  private final ChunkEmitter emitter;
  private final ReadWatchdog watchdog;
  private final NextChunks nextChunks;
  private final SinkShapes shapes;
  private final Duration maxHold;
  private final SourceMetrics metrics;

  public ChunkReader(
      StreamLock lock,
      SchemaCache tables,
      ChangeWindows windows,
      ScanScheduler scheduler,
      ChunkEmitter emitter,
      ReadWatchdog watchdog,
      NextChunks nextChunks,
      SinkShapes shapes,
      Duration maxHold,
      SourceMetrics metrics) {
    this.shapes = shapes;
    this.nextChunks = nextChunks;
    this.lock = lock;
    this.tables = tables;
    this.windows = windows;
    this.scheduler = scheduler;
    this.emitter = emitter;
    this.watchdog = watchdog;
    this.maxHold = maxHold;
    this.metrics = metrics;
  }

  /**
   * Makes one try, on the caller's thread and connection. Returns how many rows were read. Unless
   * it is {@code alone}, other connections may read further chunks.
   */
  long read(SnapshotConnection session, TableScan scan, int rowLimit, boolean alone)
      throws SQLException, IOException, InterruptedException {
    int further = nextChunks.reserve(alone ? 0 : scan.chunksAtOnce() - 1);
    try {
      return new Attempt(session, scan, rowLimit, 1 + further).run();
    } finally {
      nextChunks.release(further);
    }
  }

  private final class Attempt {
    private final SnapshotConnection session;
    private final TableScan scan;
    private final int rowLimit;
    private final int chunksAtOnce;
    private final Map<TableId, ChangeWindow> opened = new LinkedHashMap<>();
    private long rowsRead;
    private @Nullable BigInteger autoIncrement;

    Attempt(SnapshotConnection session, TableScan scan, int rowLimit, int chunksAtOnce) {
      this.chunksAtOnce = chunksAtOnce;
      this.session = session;
      this.scan = scan;
      this.rowLimit = rowLimit;
    }

    long run() throws SQLException, IOException, InterruptedException {
      try {
        if (scan.outrun()) {
          stallAtNextBoundary(Stall.OUTRUN);
        } else if (scan.failedLast() && session.isStillLocked(scan.table())) {
          retryOrStall(Stall.LOCKED);
        } else {
          readAndEmit();
        }
        return rowsRead;
      } catch (ReadAborted e) {
        if (e.retriable) {
          retryOrStall(e.stall);
        } else {
          stallAtNextBoundary(e.stall);
        }
        return 0;
      } catch (SQLException e) {
        session.cut();
        failed(e);
        return 0;
      } catch (TableRefusal e) {
        session.cut();
        stallAtNextBoundary(Stall.unreadable(e));
        return 0;
      } catch (RuntimeException e) {
        session.cut();
        if (!redefinedMeanwhile()) {
          throw e;
        }
        return 0;
      } finally {
        opened.values().forEach(ChangeWindow::close);
      }
    }

    private void readAndEmit() throws SQLException, IOException, InterruptedException, ReadAborted {
      SchemaCache.Entry table;
      ChangeWindow window;
      // The low watermark is the binlog's end. An earlier one would put the reader's whole backlog
      // in the change window.
      try (StreamLock.Held held = lock.acquireAt(session.server().end())) {
        table = tables.getIfCurrent(scan.table());
        if (table == null && scheduler.waitsInVain(scan)) {
          emitter.stall(held, scan, Stall.KEEPS_CHANGING);
          return;
        } else if (table == null || !scheduler.useKeyShape(scan, table.keyShape())) {
          scheduler.postponeOrDrop(scan, table == null);
          return;
        } else if (scan.hasGivenBounds() && !sqlOf(table).accepts(scan.remaining())) {
          discardBounds("it does not fit (" + table.keyShape() + ")");
          return;
        }
        boolean inCycle =
            scan.copiesTable() && !tables.cascades().cycleWith(scan.table()).isEmpty();
        if (inCycle && scheduler.postponeOnce(scan, WATCH_FOR_CASCADES)) {
          return;
        }
        window = open(held, table);
        long cascades = windows.cascadesTo(held, scan.table());
        if (scan.reachedAgain(cascades) || (inCycle && cascades > 0)) {
          afterCascade(table);
        }
        if (table.layout().key().isEmpty() || scan.inOnePiece()) {
          inOnePiece(held, table);
          return;
        } else if (scan.holdsStream()) {
          List<ChunkRows> read =
              readHoldingStream(
                  held,
                  null,
                  () ->
                      withAutoIncrement(table, List.of(readRows(sqlOf(table), scan.remaining()))));
          emitOrDiscard(held, table, window, read == null ? List.of() : read);
          return;
        }
      }
      session.awaitVisible(window.since());
      long began = System.nanoTime();
      List<ChunkRows> chunks = withAutoIncrement(table, readChunks(sqlOf(table)));
      long read = System.nanoTime();
      // The high watermark.
      try (StreamLock.Held held = lock.acquireAt(session.server().end())) {
        emitOrDiscard(held, table, window, chunks);
      }
      scan.noteWait(chunks.size(), read - began, System.nanoTime() - read);
    }

    private List<ChunkRows> readChunks(TableSql sql)
        throws SQLException, IOException, InterruptedException, ReadAborted {
      List<TableId> table = List.of(scan.table());
      NextChunks.Begun begun =
          watchdog.watch(
              session,
              table,
              null,
              () -> nextChunks.begin(session, sql, scan, rowLimit, chunksAtOnce));
      return begun.after(watchdog.watch(session, table, null, () -> readRows(sql, begun.own())));
    }

    /**
     * Opens a snapshot, takes the high watermark at once, and reads while the stream is held there.
     * Returns with the stream lock held; the result is null if a conflict made the read pointless.
     */
    private <T> @Nullable T readHoldingStream(
        StreamLock.Held held, ReadWatchdog.@Nullable Limit limit, ReadWatchdog.Work<T> read)
        throws SQLException, IOException, InterruptedException, ReadAborted {
      Snapshot snapshot = session.openSnapshot(List.copyOf(opened.keySet()), held.position());
      opened.values().forEach(window -> window.narrow(held, requireNonNull(snapshot.visible())));
      held.deferTo(snapshot.end());
      T result =
          held.await(EARLY_CONFLICT_WAIT) && conflict() != null
              ? null
              : watchdog.watch(session, List.copyOf(opened.keySet()), limit, read);
      session.closeSnapshot();
      held.await();
      return result;
    }

    private ChangeWindow open(StreamLock.Held held, SchemaCache.Entry table) {
      ChangeWindow window = windows.open(held, table.layout());
      opened.put(table.layout().table(), window);
      return window;
    }

    /** The conflict of the first open window that has one. */
    private ChangeWindow.@Nullable Conflict conflict() {
      return opened.values().stream()
          .map(ChangeWindow::conflict)
          .filter(Objects::nonNull)
          .findFirst()
          .orElse(null);
    }

    private List<TableShape> shapesOf(Layout table) {
      return scan.kind() == TableScan.Kind.CHECKSUM ? shapes.of(table) : List.of();
    }

    private TableSql sqlOf(SchemaCache.Entry table) {
      return new TableSql(
          table.described().definition(),
          !scan.skipsVirtualColumns(),
          scan.buckets(),
          watchdog.condition(table.layout().hasJson()));
    }

    private ChunkRows readRows(TableSql sql, KeyRange range) throws SQLException, IOException {
      long started = System.nanoTime();
      ChunkRows rows =
          ChunkRows.of(
              session, sql, scan.kind(), shapesOf(sql.layout()), range, rowLimit, scan.maxBytes());
      scheduler.noteRead(
          scan, rows.count(), rows.estimatedBytes(), System.nanoTime() - started, emitter.isLive());
      return rows;
    }

    /**
     * AUTO_INCREMENT goes with the last chunk. It is read after the rows, so that it covers them.
     */
    private List<ChunkRows> withAutoIncrement(SchemaCache.Entry table, List<ChunkRows> chunks)
        throws SQLException, IOException {
      if (chunks.get(chunks.size() - 1).range().upTo() == null) {
        autoIncrement =
            new Catalog(session.connection()).autoIncrement(table.described().definition());
      }
      return chunks;
    }

    private void emitOrDiscard(
        StreamLock.Held held, SchemaCache.Entry table, ChangeWindow window, List<ChunkRows> chunks)
        throws IOException, InterruptedException {
      rowsRead = chunks.stream().mapToLong(ChunkRows::count).sum();
      if (discardOnConflict(held, table)) {
        return;
      }
      ChangedKeys changed = window.changedKeys(held);
      for (ChunkRows rows : chunks) {
        Message.Chunk chunk =
            changed.chunk(
                rows.range(), rows.range().upTo() == null ? autoIncrement : null, scan.buckets());
        if (scan.kind() == TableScan.Kind.COPY) {
          emitter.copy(held, scan, chunk, changed, parts -> parts.accept(rows.rows()));
        } else {
          emitter.checksum(held, scan, chunk, rows.checksum(changed));
        }
      }
    }

    /**
     * A copy takes the rest of the table's cascade cycle along: a sink can run its cascades only
     * once it holds all of it.
     */
    private void inOnePiece(StreamLock.Held held, SchemaCache.Entry table)
        throws SQLException, IOException, InterruptedException, ReadAborted {
      List<WholeTable> pieces = new ArrayList<>();
      for (TableId id :
          scan.inOnePiece() ? tables.cascades().cycleWith(scan.table()) : Set.<TableId>of()) {
        SchemaCache.Entry other = tables.getIfCurrent(id);
        if (other != null) {
          pieces.add(
              new WholeTable(
                  session, other.described(), sqlOf(other), List.of(), open(held, other)));
        }
      }
      WholeTable own =
          new WholeTable(
              session,
              table.described(),
              sqlOf(table),
              shapesOf(table.layout()),
              requireNonNull(opened.get(scan.table())));
      pieces.add(own);
      ReadWatchdog.Limit limit =
          new ReadWatchdog.Limit(maxHold, Stall.heldTooLong(!table.layout().key().isEmpty()));
      try {
        Long rows =
            readHoldingStream(
                held,
                limit,
                () -> {
                  long count = 0;
                  for (int i = 0; i < pieces.size() && conflict() == null; i++) {
                    count += pieces.get(i).read(scan.kind());
                  }
                  return count;
                });
        if (discardOnConflict(held, table) || rows == null) {
          return;
        }
        rowsRead = rows;
        for (WholeTable piece : pieces) {
          ChangedKeys changed = piece.changedKeys(held);
          Message.Chunk chunk = changed.chunk(KeyRange.ALL, piece.autoIncrement(), scan.buckets());
          if (!piece.equals(own)) {
            emitter.copyAlong(held, scan, chunk, changed, piece::drain);
          } else if (scan.kind() == TableScan.Kind.COPY) {
            emitter.copy(held, scan, chunk, changed, piece::drain);
          } else {
            emitter.checksum(held, scan, chunk, piece.checksum());
          }
        }
      } finally {
        for (WholeTable piece : pieces) {
          piece.close();
        }
      }
    }

    /**
     * Discards the chunk and plans the next attempt if the window has a conflict. Returns whether
     * it did.
     */
    private boolean discardOnConflict(StreamLock.Held held, SchemaCache.Entry table)
        throws InterruptedException {
      ChangeWindow.Conflict conflict = conflict();
      if (conflict == null) {
        return false;
      }
      metrics.discardedChunks().incrementAndGet();
      if (scheduler.noteDiscarded(scan, conflict)) {
        emitter.stall(held, scan, Stall.brief(conflict.reason));
      } else if (conflict == ChangeWindow.Conflict.CASCADE) {
        afterCascade(table);
      }
      return true;
    }

    /**
     * A sink cannot apply a cascade through rows that it lacks, and would restart the table's copy.
     */
    private void afterCascade(SchemaCache.Entry table) {
      boolean small =
          Stream.concat(
                  Stream.of(table),
                  tables.cascades().cycleWith(scan.table()).stream().map(tables::getIfCurrent))
              .allMatch(each -> each != null && fitsOnePiece(each.described().estimatedRows()));
      if (small && tables.cascades().mayRestartCopyOf(table.described().definition())) {
        scan.restartInOnePiece();
      }
    }

    private boolean fitsOnePiece(long rows) {
      return rows < MAX_ONE_PIECE_ROWS
          || (scan.isRequested() && rows / ROWS_PER_MILLISECOND < maxHold.toMillis());
    }

    private void failed(SQLException e) throws SQLException, IOException, InterruptedException {
      if (e.getErrorCode() == SnapshotConnection.LOCK_WAIT_TIMEOUT) {
        retryOrStall(Stall.LOCKED);
      } else if (e.getErrorCode() == TABLESPACE_DISCARDED) {
        stallAtNextBoundary(Stall.NO_TABLESPACE);
      } else if (DeadWorkerGuard.ended(e)) {
        retryOrStall(Stall.WORKER_SILENT);
      } else if (Failures.isTransient(e)) {
        retryOrStall(Stall.brief("its reads keep failing with " + Failures.describe(e)));
        throw e;
      } else if (opened.isEmpty()) {
        throw e;
      } else if (Failures.isAboutValue(e)
          && scan.kind() == TableScan.Kind.COPY
          && scan.skipVirtualColumns()) {
        LOG.info(
            "Reading {} without its virtual columns, which targets compute themselves: {}",
            scan.table(),
            Failures.describe(e));
      } else if (!redefinedMeanwhile()) {
        if (!scan.hasGivenBounds()) {
          stallAtNextBoundary(Stall.unreadable(new TableRefusal(Failures.describe(e))));
          return;
        }
        discardBounds(Failures.describe(e));
      }
    }

    private boolean redefinedMeanwhile() throws SQLException, IOException, InterruptedException {
      if (opened.isEmpty()) {
        return false;
      }
      try (StreamLock.Held held = lock.acquireAt(session.server().end())) {
        return conflict() == ChangeWindow.Conflict.REDEFINED;
      }
    }

    private void discardBounds(String why) {
      LOG.warn(
          "A bound in a request or in the offset's cursor is not a key of {}: {}. {}",
          scan.table(),
          why,
          scheduler.discardBounds(scan)
              ? "The table is read from its start."
              : "The request is ignored.");
    }

    private void retryOrStall(Stall stall) throws InterruptedException {
      if (scheduler.noteFailed(scan)) {
        stallAtNextBoundary(stall);
      }
    }

    private void stallAtNextBoundary(Stall stall) throws InterruptedException {
      try (StreamLock.Held held = lock.acquire()) {
        // DDL that the reader has passed meanwhile may have removed the cause.
        if (conflict() != ChangeWindow.Conflict.REDEFINED) {
          emitter.stall(held, scan, stall);
        }
      }
    }
  }
}
