package dev.lockstep.source.snapshot;

import dev.lockstep.source.metrics.SourceMetrics;
import dev.lockstep.source.plan.ChunkSizer;
import dev.lockstep.source.plan.TableScan;
import dev.lockstep.source.run.RunContext;
import java.io.IOException;
import java.sql.SQLException;

/**
 * One thread, which takes a scan from the scheduler, reads one chunk of it within the rate limits,
 * and repeats. The read uses the worker's connection, and the parts that all workers share.
 */
public final class ChunkWorker {
  final RunContext run;
  final SnapshotConnection session;
  final ReadWatchdog watchdog;
  final NextChunks nextChunks;
  final Throttle throttle;
  final ChunkEmitter emitter;

  public ChunkWorker(
      RunContext run,
      SnapshotConnection session,
      ReadWatchdog watchdog,
      NextChunks nextChunks,
      Throttle throttle) {
    this.run = run;
    this.session = session;
    this.watchdog = watchdog;
    this.nextChunks = nextChunks;
    this.throttle = throttle;
    this.emitter = new ChunkEmitter(run);
  }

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

    ChunkSizer.Step step =
        scan.sizer().next(throttle.maxRows(scan.kind()), run.windows().newKeys(scan.table()));
    if (step.paced()) {
      throttle.waitWhileBusy(session.server());
    }
    long started = System.nanoTime();
    long rows = new ChunkReader(this, scan).read(step.rows());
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
