package dev.lockstep.source.snapshot;

import dev.lockstep.source.metrics.SourceMetrics;
import dev.lockstep.source.plan.ChunkSizer;
import dev.lockstep.source.plan.TableScan;
import java.io.IOException;
import java.sql.SQLException;

/** Takes a scan from the scheduler, reads one chunk of it within the rate limits, and repeats. */
public record ChunkWorker(ScanContext run, SnapshotConnection session) {
  public void work() throws IOException, InterruptedException {
    run.tables().awaitAnnounced();
    while (true) {
      TableScan scan = run.scheduler().take();
      try {
        session.attempt(() -> step(scan));
      } finally {
        run.scheduler().giveBack(scan);
      }
    }
  }

  private void step(TableScan scan) throws SQLException, IOException, InterruptedException {
    Throttle throttle = run.throttle();
    ChunkSizer.Step step =
        scan.sizer().next(throttle.maxRows(scan.kind()), run.windows().newKeys(scan.table()));
    if (step.paced()) {
      throttle.waitWhileBusy(session.server());
    }
    long started = System.nanoTime();
    long rows = new ChunkReader(run, session, scan).read(step.rows());
    scan.sizer().stepEnded(step, rows, scan.retries().discardedLast());
    if (rows > 0) {
      SourceMetrics metrics = run.metrics();
      (scan.kind() == TableScan.Kind.COPY ? metrics.rowsCopied() : metrics.rowsChecksummed())
          .accept(rows);
      if (step.paced()) {
        throttle.awaitRate(scan.kind(), rows, started);
      }
    }
  }
}
