package dev.lockstep.source.snapshot;

import dev.lockstep.source.metrics.SourceMetrics;
import dev.lockstep.source.plan.ChangeWindows;
import dev.lockstep.source.plan.ScanScheduler;
import dev.lockstep.source.plan.SchemaCache;
import dev.lockstep.source.plan.TableScan;
import java.io.IOException;
import java.sql.SQLException;

/** Takes a scan from the scheduler, reads one chunk of it, and repeats. */
public final class ChunkWorker {
  private final SchemaCache tables;
  private final ChangeWindows windows;
  private final ScanScheduler scheduler;
  private final ChunkReader reader;
  private final SnapshotConnection session;
  private final Throttle throttle;
  private final SourceMetrics metrics;

  public ChunkWorker(
      SchemaCache tables,
      ChangeWindows windows,
      ScanScheduler scheduler,
      ChunkReader reader,
      SnapshotConnection session,
      Throttle throttle,
      SourceMetrics metrics) {
    this.tables = tables;
    this.windows = windows;
    this.scheduler = scheduler;
    this.reader = reader;
    this.session = session;
    this.throttle = throttle;
    this.metrics = metrics;
  }

  public void run() throws IOException, InterruptedException {
    tables.awaitAnnounced();
    while (true) {
      TableScan scan = scheduler.take();
      try {
        session.attempt(() -> step(scan));
      } finally {
        scheduler.release(scan);
      }
    }
  }

  private void step(TableScan scan) throws SQLException, IOException, InterruptedException {
    TableScan.Step step = scan.next(throttle.maxRows(scan.kind()), windows.newKeys(scan.table()));
    if (step.paced()) {
      throttle.waitWhileBusy(session.server());
    }
    long started = System.nanoTime();
    long rows = reader.read(session, scan, step.rows(), throttle.slows(scan.kind()));
    scan.read(step, rows);
    if (rows > 0) {
      (scan.kind() == TableScan.Kind.COPY ? metrics.rowsCopied() : metrics.rowsChecksummed())
          .accept(rows);
      if (step.paced()) {
        throttle.awaitRate(scan.kind(), rows, started);
      }
    }
  }
}
