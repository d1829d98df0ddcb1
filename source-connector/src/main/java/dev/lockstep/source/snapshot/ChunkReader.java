package dev.lockstep.source.snapshot;

import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.mysql.Failures;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.table.Layout;
import dev.lockstep.source.emit.Emitter;
import dev.lockstep.source.emit.Stage;
import dev.lockstep.source.emit.StreamLock;
import dev.lockstep.source.metrics.SourceMetrics;
import dev.lockstep.source.plan.ChangeWindow;
import dev.lockstep.source.plan.SchemaCache;
import dev.lockstep.source.plan.TableScan;
import java.io.IOException;
import java.math.BigInteger;
import java.sql.SQLException;
import java.time.Duration;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One try at a walk's next range.
 *
 * <p>As a rule the stream flows while the range is read, and the keys that it touches are left
 * aside. Where changes cannot be named by key, the window must hold none. Then the stream is held,
 * so that the window spans only the opening of the snapshot.
 *
 * <p>The table's metadata lock is held only under the {@link ReadWatchdog}, and is released before
 * anything that may wait for Kafka: writing a record, or waiting for the binlog's reader.
 */
final class ChunkReader {
  private static final Logger LOG = LoggerFactory.getLogger(ChunkReader.class);
  private static final int TABLESPACE_DISCARDED = 1814;

  /** Up to this size, a table whose copy cascades would upset is copied in one piece. */
  private static final long MAX_ONE_PIECE_ROWS = 1_000_000;

  /** A reader that keeps up shows in this time that a view is void, which spares its read. */
  private static final Duration CONFLICT_SHOWS_WITHIN = Duration.ofMillis(50);

  private final Stage stage;
  private final Emitter emitter;
  private final SnapshotConnection session;
  private final ReadWatchdog watchdog;
  private final Duration maxHold;
  private final SourceMetrics metrics;
  private final TableScan scan;
  private final int rowLimit;
  private @Nullable ChangeWindow opened;
  private long rowsRead;
  private @Nullable BigInteger autoIncrement;

  ChunkReader(
      Stage stage,
      SnapshotConnection session,
      ReadWatchdog watchdog,
      Duration maxHold,
      SourceMetrics metrics,
      TableScan scan,
      int rowLimit) {
    this.stage = stage;
    this.emitter = stage.emitter();
    this.session = session;
    this.watchdog = watchdog;
    this.maxHold = maxHold;
    this.metrics = metrics;
    this.scan = scan;
    this.rowLimit = rowLimit;
  }

  /** Returns how many rows were read. */
  long take() throws SQLException, IOException, InterruptedException {
    try {
      if (scan.outrun()) {
        stallAtNextBoundary(Stall.OUTRUN);
      } else if (scan.failedLast() && session.isStillLocked(scan.table())) {
        retryOrStall(Stall.LOCKED);
      } else {
        view();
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
        stage.windows().close(opened);
      }
    }
  }

  private void view() throws SQLException, IOException, InterruptedException, ReadAborted {
    SchemaCache.Entry table;
    ChangeWindow window;
    // A window that opened behind the server's head would be as long as the backlog.
    try (StreamLock.Held held = stage.lock().acquireAt(session.server().end())) {
      table = stage.tables().getIfCurrent(scan.table());
      if (table == null || !scan.adopt(table.keyShape())) {
        stage.scheduler().postponeOrDrop(scan, table == null);
        return;
      } else if (scan.hasGivenBounds() && !table.sql().accepts(scan.rest())) {
        discardBounds("it does not fit (" + table.keyShape() + ")");
        return;
      }
      Layout layout = table.sql().layout();
      window =
          new ChangeWindow(
              layout, stage.tables().cascades().leadingTo(scan.table()), held.position());
      opened = window;
      stage.windows().open(window);
      if (scan.reachedAgain(stage.windows().cascadesTo(scan.table()))) {
        afterCascade(table);
      }
      if (layout.key().isEmpty() || scan.inOnePiece()) {
        inOnePiece(held, table, window);
        return;
      } else if (scan.holdsStream()) {
        emitOrDiscard(table, window, held(held, window, null, () -> read(table)));
        return;
      }
    }
    session.awaitVisible(window.since());
    ChunkRows chunk = watchdog.watch(session, scan.table(), null, () -> read(table));
    try (StreamLock.Held held = stage.lock().acquireAt(session.server().end())) {
      emitOrDiscard(table, window, chunk);
    }
  }

  /**
   * Reads in a snapshot at whose opening the stream stops. Returns once it has stopped there, with
   * null if the window was void before the read.
   */
  private <T> @Nullable T held(
      StreamLock.Held held,
      ChangeWindow window,
      ReadWatchdog.@Nullable Limit limit,
      ReadWatchdog.Work<T> read)
      throws SQLException, IOException, InterruptedException, ReadAborted {
    window.narrow(session.awaitVisible(window.since()));
    Queries.execute(session.connection(), "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY");
    // This keeps DDL off the table, so that all DDL that the reading could see is in the window.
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

  private ChunkRows read(SchemaCache.Entry table) throws SQLException, IOException {
    long started = System.nanoTime();
    ChunkRows chunk =
        ChunkRows.of(session, table.sql(), scan.kind(), scan.rest(), rowLimit, scan.maxBytes());
    rowsRead = chunk.count();
    scan.resize(
        chunk.count(), chunk.estimatedBytes(), System.nanoTime() - started, emitter.isLive());
    if (chunk.range().upTo() == null) {
      readAutoIncrement(table);
    }
    return chunk;
  }

  /** The counter goes with the last range, and is read after the rows so that it covers them. */
  private void readAutoIncrement(SchemaCache.Entry table) throws SQLException, IOException {
    autoIncrement = new Catalog(session.connection()).autoIncrement(table.described().definition());
  }

  private void emitOrDiscard(
      SchemaCache.Entry table, ChangeWindow window, @Nullable ChunkRows chunk)
      throws InterruptedException {
    if (discardOnConflict(table, window) || chunk == null) {
      return;
    }
    Message.Chunk view = window.view(chunk.range()).withAutoIncrement(autoIncrement);
    if (scan.kind() == TableScan.Kind.COPY) {
      emitter.view(new Message.Range(view), null, null);
      emitter.rows(table.sql().layout(), window.unchanged(chunk.rows()));
      finish(new Message.RangeEnd(true), view.keys());
    } else {
      finish(new Message.Checksum(view, chunk.digest(window)), view.keys());
    }
  }

  private void inOnePiece(StreamLock.Held held, SchemaCache.Entry table, ChangeWindow window)
      throws SQLException, IOException, InterruptedException, ReadAborted {
    Stall tooLong = Stall.heldTooLong(!table.sql().layout().key().isEmpty());
    try (WholeTable whole = new WholeTable(session, table.sql(), window)) {
      ReadWatchdog.Limit limit = new ReadWatchdog.Limit(maxHold, tooLong);
      Long rows =
          held(
              held,
              window,
              limit,
              () -> {
                long count = whole.read(scan.kind());
                readAutoIncrement(table);
                return count;
              });
      if (discardOnConflict(table, window) || rows == null) {
        return;
      }
      rowsRead = rows;
      Message.Chunk view = window.view(KeyRange.ALL).withAutoIncrement(autoIncrement);
      if (scan.kind() == TableScan.Kind.COPY) {
        emitter.view(new Message.Range(view), null, null);
        whole.emitRows(emitter);
        finish(new Message.RangeEnd(true), KeyRange.ALL);
      } else {
        finish(new Message.Checksum(view, whole.digest()), KeyRange.ALL);
      }
    }
  }

  private void finish(Message last, KeyRange done) throws InterruptedException {
    // The answer is noted first: once the walk is over, nothing else keeps a request from a repeat.
    LongConsumer answered = stage.deduplicator().range(scan.table(), scan.kind());
    emitter.view(last, stage.scheduler().advance(scan, done.upTo()), answered);
  }

  /** Whether the view is void, which is then dealt with. It needs the turn. */
  private boolean discardOnConflict(SchemaCache.Entry table, ChangeWindow window)
      throws InterruptedException {
    ChangeWindow.Conflict conflict = window.conflict();
    if (conflict == null) {
      return false;
    }
    metrics.discardedChunks().incrementAndGet();
    if (scan.discarded(conflict)) {
      stall(Stall.brief(conflict.reason));
    } else if (conflict == ChangeWindow.Conflict.CASCADE) {
      afterCascade(table);
    }
    return true;
  }

  /** A sink cannot run a cascade through rows that it lacks, and would start the table over. */
  private void afterCascade(SchemaCache.Entry table) {
    if (table.described().estimatedRows() < MAX_ONE_PIECE_ROWS
        && stage.tables().cascades().upsetsCopyOf(table.described().definition())) {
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
    try (StreamLock.Held held = stage.lock().acquireAt(session.server().end())) {
      return opened.conflict() == ChangeWindow.Conflict.REDEFINED;
    }
  }

  private void discardBounds(String why) {
    LOG.warn(
        "A bound in a request or in the offset's cursor is no key of {}: {}. {}",
        scan.table(),
        why,
        stage.scheduler().discardBounds(scan)
            ? "The table is read from its start."
            : "The request is passed over.");
  }

  private void retryOrStall(Stall stall) throws InterruptedException {
    if (scan.failed()) {
      stallAtNextBoundary(stall);
    }
  }

  private void stallAtNextBoundary(Stall stall) throws InterruptedException {
    try (StreamLock.Held held = stage.lock().acquire()) {
      // DDL that the reader has passed meanwhile may have removed the cause.
      if (opened == null || opened.conflict() != ChangeWindow.Conflict.REDEFINED) {
        stall(stall);
      }
    }
  }

  private void stall(Stall stall) throws InterruptedException {
    String reason =
        "The source cannot %s the table: %s."
            .formatted(scan.kind() == TableScan.Kind.COPY ? "copy" : "checksum", stall.why());
    LOG.warn("{}: {} The next try is in {} s.", scan.table(), reason, stall.rest().toSeconds());
    emitter.view(
        new Message.Stalled(scan.table(), reason),
        stage.scheduler().stall(scan, stall.rest()),
        null);
  }
}
