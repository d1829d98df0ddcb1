package dev.lockstep.source.snapshot;

import dev.lockstep.common.schema.Cascades;
import dev.lockstep.source.emit.StreamLock;
import dev.lockstep.source.plan.ChangeWindow;
import dev.lockstep.source.plan.RetryState;
import dev.lockstep.source.plan.SchemaCache;
import dev.lockstep.source.plan.TableScan;
import dev.lockstep.source.run.RunContext;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes one try at a scan's next chunk. It takes the low watermark, chooses the {@link ChunkRead}
 * that suits the table, and does what the {@link ReadErrorPolicy} decides about a failure.
 */
final class ChunkReader implements ReadErrorPolicy.Attempt {
  private static final Logger LOG = LoggerFactory.getLogger(ChunkReader.class);

  /** A table that cascades would make sinks copy again is copied in one piece below this size. */
  private static final long MAX_ONE_PIECE_ROWS = 1_000_000;

  /**
   * A larger table is copied in one piece only once a sink has to ask for it, and if it may be read
   * within {@code hold.max.ms} at this speed.
   */
  private static final long ROWS_PER_MILLISECOND = 100;

  /**
   * A cascade cycle is watched this long before its copy, so that a busy one is copied in one piece
   * from the start.
   */
  private static final Duration WATCH_FOR_CASCADES = Duration.ofSeconds(1);

  private final ChunkWorker worker;
  private final RunContext run;
  private final SnapshotConnection session;
  private final TableScan scan;
  private @Nullable ChunkRead read;

  ChunkReader(ChunkWorker worker, TableScan scan) {
    this.worker = worker;
    this.run = worker.run;
    this.session = worker.session;
    this.scan = scan;
  }

  /** Returns how many rows were read, whether or not they could be emitted. */
  long read(int rowLimit) throws SQLException, IOException, InterruptedException {
    ReadErrorPolicy errors = new ReadErrorPolicy(scan, this);
    try {
      if (scan.sizer().growth().outrun()) {
        stall(Stall.OUTRUN);
      } else if (scan.retries().failedLast() && session.isStillLocked(scan.table())) {
        errors.retryOrStall(Stall.LOCKED);
      } else {
        // The low watermark is near the binlog's end. An early one would put the binlog reader's
        // whole backlog in the change window.
        try (StreamLock.Held held = run.lock().acquireAt(session.recentEnd())) {
          SchemaCache.Entry table = readableTable(held);
          read = table == null ? null : begin(held, table);
          return read == null ? 0 : read.readAndEmit(held, rowLimit);
        }
      }
    } catch (ReadAborted e) {
      errors.aborted(e);
    } catch (SQLException e) {
      session.cut();
      errors.failed(e);
    } catch (RuntimeException e) {
      session.cut();
      errors.failed(e);
    } finally {
      if (read != null) {
        read.closeWindows();
      }
    }
    return 0;
  }

  /** Returns null, having postponed, moved or dropped the scan, if it cannot be read now. */
  private SchemaCache.@Nullable Entry readableTable(StreamLock.Held held)
      throws InterruptedException {
    SchemaCache.Entry table = run.tables().getIfCurrent(scan.table());
    if (table == null && run.scheduler().waitsInVain(scan)) {
      worker.emitter.stall(held, scan, Stall.KEEPS_CHANGING);
    } else if (table == null || !run.scheduler().useKeySignature(scan, table.keySignature())) {
      run.scheduler().postponeOrDrop(scan, table == null);
    } else if (scan.hasGivenBounds()
        && !ChunkRead.sqlOf(worker, scan, table).accepts(scan.remaining())) {
      discardBounds("it does not fit (" + table.keySignature() + ")");
    } else if (!copiesCycle() || !scan.retries().postponeOnce(WATCH_FOR_CASCADES)) {
      return table;
    }
    return null;
  }

  private ChunkRead begin(StreamLock.Held held, SchemaCache.Entry table) {
    long cascades = run.windows().cascadesTo(held, scan.table());
    boolean reached = scan.retries().reachedAgain(cascades) || (cascades > 0 && copiesCycle());
    if (reached && isBetterCopiedInOnePiece(table)) {
      scan.retries().fallBackTo(RetryState.Mode.WHOLE_TABLE);
    }
    boolean keyless = table.layout().key().isEmpty();
    return switch (keyless ? RetryState.Mode.WHOLE_TABLE : scan.retries().mode()) {
      case FLOWING -> new FlowingRead(worker, scan, table);
      case HELD -> new HeldRead(worker, scan, table);
      case WHOLE_TABLE -> new WholeTableRead(worker, scan, table);
    };
  }

  private boolean copiesCycle() {
    return scan.copiesTable() && !run.tables().cascades().cycleWith(scan.table()).isEmpty();
  }

  /** A sink cannot apply a cascade through rows that it lacks, and would restart the copy. */
  private boolean isBetterCopiedInOnePiece(SchemaCache.Entry table) {
    Cascades cascades = run.tables().cascades();
    return scan.copiesTable()
        && cascades.mayRestartCopyOf(table.described().definition())
        && fitsOnePiece(table)
        && cascades.cycleWith(scan.table()).stream()
            .map(run.tables()::getIfCurrent)
            .allMatch(other -> other != null && fitsOnePiece(other));
  }

  private boolean fitsOnePiece(SchemaCache.Entry table) {
    long rows = table.described().estimatedRows();
    return rows < MAX_ONE_PIECE_ROWS
        || (scan.isRequested() && rows / ROWS_PER_MILLISECOND < run.config().maxHold().toMillis());
  }

  @Override
  public boolean reachedTable() {
    return read != null;
  }

  @Override
  public boolean redefinedMeanwhile() throws SQLException, IOException, InterruptedException {
    try (StreamLock.Held held = run.lock().acquireAt(session.end())) {
      return isRedefined();
    }
  }

  @Override
  public void stall(Stall stall) throws InterruptedException {
    try (StreamLock.Held held = run.lock().acquire()) {
      // DDL that the binlog reader has passed meanwhile may have removed the cause.
      if (!isRedefined()) {
        worker.emitter.stall(held, scan, stall);
      }
    }
  }

  @Override
  public void discardBounds(String why) {
    LOG.warn(
        "A bound in a request or in the offset's cursor is not a key of {}: {}. {}",
        scan.table(),
        why,
        run.scheduler().discardBounds(scan)
            ? "The table is read from its start."
            : "The request is ignored.");
  }

  private boolean isRedefined() {
    return read != null && read.conflict() == ChangeWindow.Conflict.REDEFINED;
  }
}
