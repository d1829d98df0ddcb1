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
 * Reads a scan's next chunk between two watermarks, and has it emitted at the second.
 *
 * <p>As a rule the stream flows while the chunk is read, and the keys that it changes meanwhile are
 * left out. Where changes cannot be named by key, the {@link ChangeWindow} must hold none. Then the
 * stream is held, so that the window spans only the opening of the snapshot.
 *
 * <p>The table's metadata lock is held only under the {@link ReadWatchdog}, and is released before
 * anything that may wait for Kafka: writing a record, or waiting for the binlog reader.
 */
public final class ChunkReader {
  private static final Logger LOG = LoggerFactory.getLogger(ChunkReader.class);
  private static final int TABLESPACE_DISCARDED = 1814;

  /** Up to this size, a table whose copy cascades would restart is copied in one piece. */
  private static final long MAX_ONE_PIECE_ROWS = 1_000_000;

  /** A binlog reader that keeps up shows a conflict in this time, which spares the read. */
  private static final Duration CONFLICT_SHOWS_WITHIN = Duration.ofMillis(50);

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
      // The low watermark. One behind the server's head would make the window as long as the
      // backlog.
      try (StreamLock.Held held = lock.acquireAt(session.server().end())) {
        table = tables.getIfCurrent(scan.table());
        if (table == null || !scheduler.adoptKey(scan, table.keyShape())) {
          scheduler.postponeOrDrop(scan, table == null);
          return;
        } else if (scan.hasGivenBounds() && !sqlOf(table).accepts(scan.rest())) {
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
              held, table, window, whileStreamStands(held, window, null, () -> readRows(table)));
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
     * Reads in a snapshot at whose opening the stream stops. Returns once it has stopped there,
     * with null if the window had a conflict before the read.
     */
    private <T> @Nullable T whileStreamStands(
        StreamLock.Held held,
        ChangeWindow window,
        ReadWatchdog.@Nullable Limit limit,
        ReadWatchdog.Work<T> read)
        throws SQLException, IOException, InterruptedException, ReadAborted {
      window.narrow(held, session.awaitVisible(window.since()));
      Queries.execute(
          session.connection(), "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY");
      // This keeps DDL off the table, so that all DDL that the read could see is in the window.
      Queries.execute(session.connection(), "SELECT 1 FROM " + scan.table() + " LIMIT 0");
      held.deferTo(session.server().end());
      T result =
          held.await(CONFLICT_SHOWS_WITHIN) && window.conflict() != null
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
          ChunkRows.of(session, sql, scan.kind(), scan.rest(), rowLimit, scan.maxBytes());
      rowsRead = rows.count();
      scheduler.noteRead(
          scan, rows.count(), rows.estimatedBytes(), System.nanoTime() - started, emitter.isLive());
      if (rows.range().upTo() == null) {
        readAutoIncrement(table);
      }
      return rows;
    }

    /** The counter goes with the last chunk, and is read after the rows so that it covers them. */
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
            whileStreamStands(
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

    /** Returns whether the window has a conflict, after planning the next try if it has. */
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

    /** A sink cannot run a cascade through rows that it lacks, and would start the table over. */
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
        // Reads of other tables that succeed keep retry.timeout.ms from running out.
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
          "A bound in a request or in the offset's cursor is no key of {}: {}. {}",
          scan.table(),
          why,
          scheduler.discardBounds(scan)
              ? "The table is read from its start."
              : "The request is passed over.");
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
