package dev.lockstep.source.snapshot;

import dev.lockstep.source.emit.Stage;
import dev.lockstep.source.metrics.SourceMetrics;
import dev.lockstep.source.plan.TableScan;
import java.io.IOException;
import java.sql.SQLException;

/** Takes walks from the schedule, one range at a time. */
public final class ChunkWorker {
  private final Stage stage;
  private final SnapshotConnection session;
  private final ReadWatchdog watchdog;
  private final Throttle throttle;
  private final SourceMetrics metrics;

  public ChunkWorker(
      Stage stage,
      SnapshotConnection session,
      ReadWatchdog watchdog,
      Throttle throttle,
      SourceMetrics metrics) {
    this.stage = stage;
    this.session = session;
    this.watchdog = watchdog;
    this.throttle = throttle;
    this.metrics = metrics;
  }

  public void run() throws IOException, InterruptedException {
    stage.tables().awaitAnnounced();
    while (true) {
      TableScan scan = stage.scheduler().take();
      try {
        session.attempt(() -> step(scan));
      } finally {
        stage.scheduler().release(scan);
      }
    }
  }

  private void step(TableScan scan) throws SQLException, IOException, InterruptedException {
    TableScan.Step step =
        scan.next(throttle.maxRows(scan.kind()), stage.windows().newKeys(scan.table()));
    if (step.paced()) {
      throttle.yieldTo(session.server());
    }
    long started = System.nanoTime();
    long rows =
        new ChunkReader(stage, session, watchdog, throttle.maxHold(), metrics, scan, step.rows())
            .take();
    scan.read(step, rows);
    if (rows > 0) {
      (scan.kind() == TableScan.Kind.COPY ? metrics.rowsCopied() : metrics.rowsChecksummed())
          .accept(rows);
      if (step.paced()) {
        throttle.pay(scan.kind(), rows, started);
      }
    }
  }
}
