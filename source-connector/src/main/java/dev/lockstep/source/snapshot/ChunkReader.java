package dev.lockstep.source.snapshot;

import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.mysql.Failures;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.rows.TableSql;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.source.emit.StreamLock;
import dev.lockstep.source.metrics.SourceMetrics;
import dev.lockstep.source.plan.ChangeWindow;
import dev.lockstep.source.plan.ChangeWindows;
import dev.lockstep.source.plan.ChangedKeys;
import dev.lockstep.source.plan.ScanScheduler;
import dev.lockstep.source.plan.SchemaCache;
import dev.lockstep.source.plan.TableScan;
import java.io.IOException;
import java.math.BigInteger;
import java.sql.SQLException;
import java.time.Duration;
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
   * How long to wait for the high watermark before reading. A binlog reader that keeps up reaches
   * it in this time, and a conflict found by then saves the read.
   */
  private static final Duration EARLY_CONFLICT_WAIT = Duration.ofMillis(50);

  private final StreamLock lock;
  private final SchemaCache tables;
  private final ChangeWindows windows;
  private final ScanScheduler scheduler;
  private final ChunkEmitter emitter;
  private final ReadWatchdog watchdog;
  private final Duration maxHold;
  private final SourceMetrics metrics;

  public ChunkReader(
      StreamLock lock,
      SchemaCache tables,
      ChangeWindows windows,
      ScanScheduler scheduler,
      ChunkEmitter emitter,
      ReadWatchdog watchdog,
      Duration maxHold,
      SourceMetrics metrics) {
    this.lock = lock;
    this.tables = tables;
    this.windows = windows;
    this.scheduler = scheduler;
    this.emitter = emitter;
    this.watchdog = watchdog;
    this.maxHold = maxHold;
    this.metrics = metrics;
  }

  /** Makes one try, on the caller's thread and connection. Returns how many rows were read. */
  long read(SnapshotConnection session, TableScan scan, int rowLimit)
      throws SQLException, IOException, InterruptedException {
    return new Attempt(session, scan, rowLimit).run();
  }

  private final class Attempt {
    private final SnapshotConnection session;
    private final TableScan scan;
    private final int rowLimit;
    private @Nullable ChangeWindow opened;
    private long rowsRead;
    private @Nullable BigInteger autoIncrement;

    Attempt(SnapshotConnection session, TableScan scan, int rowLimit) {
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
      } catch (RuntimeException e) {
        session.cut();
        if (!redefinedMeanwhile()) {
          throw e;
        }
        return 0;
      } finally {
        if (opened != null) {
          opened.close();
        }
      }
    }

    private void readAndEmit() throws SQLException, IOException, InterruptedException, ReadAborted {
      SchemaCache.Entry table;
      ChangeWindow window;
      // The low watermark is the binlog's end. An earlier one would put the reader's whole backlog
      // in the change window.
      try (StreamLock.Held held = lock.acquireAt(session.server().end())) {
        table = tables.getIfCurrent(scan.table());
        if (table == null || !scheduler.adoptKey(scan, table.keyShape())) {
          scheduler.postponeOrDrop(scan, table == null);
          return;
        } else if (scan.hasGivenBounds() && !sqlOf(table).accepts(scan.remaining())) {
          discardBounds("it does not fit (" + table.keyShape() + ")");
          return;
        }
        window = windows.open(held, table.layout());
        opened = window;
        if (scan.reachedAgain(windows.cascadesTo(held, scan.table()))) {
          afterCascade(table);
        }
        if (table.layout().key().isEmpty() || scan.inOnePiece()) {
          inOnePiece(held, table, window);
          return;
        } else if (scan.holdsStream()) {
          emitOrDiscard(
              held, table, window, readHoldingStream(held, window, null, () -> readRows(table)));
          return;
        }
      }
      session.awaitVisible(window.since());
      ChunkRows rows = watchdog.watch(session, scan.table(), null, () -> readRows(table));
      // The high watermark.
      try (StreamLock.Held held = lock.acquireAt(session.server().end())) {
        emitOrDiscard(held, table, window, rows);
      }
    }

    /**
     * Opens a snapshot, takes the high watermark at once, and reads while the stream is held there.
     * Returns with the stream lock held; the result is null if a conflict made the read pointless.
     */
    private <T> @Nullable T readHoldingStream(
        StreamLock.Held held,
        ChangeWindow window,
        ReadWatchdog.@Nullable Limit limit,
        ReadWatchdog.Work<T> read)
        throws SQLException, IOException, InterruptedException, ReadAborted {
      window.narrow(held, session.awaitVisible(window.since()));
      Queries.execute(
          session.connection(), "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY");
      // Takes the metadata lock before the high watermark, so that any DDL that the read could see
      // is in the change window.
      Queries.execute(session.connection(), "SELECT 1 FROM " + scan.table() + " LIMIT 0");
      held.deferTo(session.server().end());
      T result =
          held.await(EARLY_CONFLICT_WAIT) && window.conflict() != null
              ? null
              : watchdog.watch(session, scan.table(), limit, read);
      session.commit();
      held.await();
      return result;
    }

    private ChunkRows readRows(SchemaCache.Entry table) throws SQLException, IOException {
      TableSql sql = sqlOf(table);
      long started = System.nanoTime();
      ChunkRows rows =
          ChunkRows.of(session, sql, scan.kind(), scan.remaining(), rowLimit, scan.maxBytes());
      rowsRead = rows.count();
      scheduler.noteRead(
          scan, rows.count(), rows.estimatedBytes(), System.nanoTime() - started, emitter.isLive());
      if (rows.range().upTo() == null) {
        readAutoIncrement(table);
      }
      return rows;
    }

    /**
     * AUTO_INCREMENT goes with the last chunk. It is read after the rows, so that it covers them.
     */
    private void readAutoIncrement(SchemaCache.Entry table) throws SQLException, IOException {
      autoIncrement =
          new Catalog(session.connection()).autoIncrement(table.described().definition());
    }

    private void emitOrDiscard(
        StreamLock.Held held,
        SchemaCache.Entry table,
        ChangeWindow window,
        @Nullable ChunkRows rows)
        throws IOException, InterruptedException {
      if (discardOnConflict(held, table, window) || rows == null) {
        return;
      }
      ChangedKeys changed = window.changedKeys(held);
      Message.Chunk chunk = changed.chunk(rows.range(), autoIncrement);
      if (scan.kind() == TableScan.Kind.COPY) {
        emitter.copy(held, scan, chunk, changed, parts -> parts.accept(rows.rows()));
      } else {
        emitter.checksum(held, scan, chunk, rows.digest(changed));
      }
    }

    private void inOnePiece(StreamLock.Held held, SchemaCache.Entry table, ChangeWindow window)
        throws SQLException, IOException, InterruptedException, ReadAborted {
      ReadWatchdog.Limit limit =
          new ReadWatchdog.Limit(maxHold, Stall.heldTooLong(!table.layout().key().isEmpty()));
      try (WholeTable whole = new WholeTable(session, sqlOf(table), window)) {
        Long rows =
            readHoldingStream(
                held,
                window,
                limit,
                () -> {
                  long count = whole.read(scan.kind());
                  readAutoIncrement(table);
                  return count;
                });
        if (discardOnConflict(held, table, window) || rows == null) {
          return;
        }
        rowsRead = rows;
        ChangedKeys changed = window.changedKeys(held);
        Message.Chunk chunk = changed.chunk(KeyRange.ALL, autoIncrement);
        if (scan.kind() == TableScan.Kind.COPY) {
          emitter.copy(held, scan, chunk, changed, whole::drain);
        } else {
          emitter.checksum(held, scan, chunk, whole.digest());
        }
      }
    }

    /**
     * Discards the chunk and plans the next attempt if the window has a conflict. Returns whether
     * it did.
     */
    private boolean discardOnConflict(
        StreamLock.Held held, SchemaCache.Entry table, ChangeWindow window)
        throws InterruptedException {
      ChangeWindow.Conflict conflict = window.conflict();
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
      if (table.described().estimatedRows() < MAX_ONE_PIECE_ROWS
          && tables.cascades().upsetsCopyOf(table.described().definition())) {
        scan.restartInOnePiece();
      }
    }

    private void failed(SQLException e) throws SQLException, IOException, InterruptedException {
      if (e.getErrorCode() == SnapshotConnection.LOCK_WAIT_TIMEOUT) {
        retryOrStall(Stall.LOCKED);
      } else if (e.getErrorCode() == TABLESPACE_DISCARDED) {
        stallAtNextBoundary(Stall.NO_TABLESPACE);
      } else if (opened == null) {
        throw e;
      } else if (Failures.isTransient(e)) {
        // Successful reads of other tables keep resetting retry.timeout.ms, so this table's
        // failures are counted separately.
        retryOrStall(Stall.brief("its reads keep failing with " + Failures.describe(e)));
        throw e;
      } else if (!redefinedMeanwhile()) {
        if (!scan.hasGivenBounds()) {
          throw e;
        }
        discardBounds(Failures.describe(e));
      }
    }

    private boolean redefinedMeanwhile() throws SQLException, IOException, InterruptedException {
      if (opened == null) {
        return false;
      }
      try (StreamLock.Held held = lock.acquireAt(session.server().end())) {
        return opened.conflict() == ChangeWindow.Conflict.REDEFINED;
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
        if (opened == null || opened.conflict() != ChangeWindow.Conflict.REDEFINED) {
          emitter.stall(held, scan, stall);
        }
      }
    }
  }

  private static TableSql sqlOf(SchemaCache.Entry table) {
    return new TableSql(table.described().definition());
  }
}
