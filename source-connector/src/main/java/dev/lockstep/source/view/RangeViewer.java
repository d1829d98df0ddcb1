package dev.lockstep.source.view;

import dev.lockstep.source.SourceMetrics;
import dev.lockstep.source.emit.Stage;
import dev.lockstep.source.walk.Walk;
import java.io.IOException;
import java.sql.SQLException;

/** Takes walks from the schedule, one range at a time. */
public final class RangeViewer {
  private final Stage stage;
  private final ViewSession session;
  private final ReadWatchdog watchdog;
  private final Throttle throttle;
  private final SourceMetrics metrics;

  public RangeViewer(
      Stage stage,
      ViewSession session,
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
      Walk walk = stage.schedule().take();
      try {
        session.attempt(() -> step(walk));
      } finally {
        stage.schedule().release(walk);
      }
    }
  }

  private void step(Walk walk) throws SQLException, IOException, InterruptedException {
    Walk.Step step =
        walk.next(throttle.maxRows(walk.kind()), stage.windows().newKeys(walk.table()));
    if (step.paced()) {
      throttle.yieldTo(session.server());
    }
    long started = System.nanoTime();
    long rows =
        new RangeView(stage, session, watchdog, throttle.maxHold(), metrics, walk, step.rows())
            .take();
    walk.read(step, rows);
    if (rows > 0) {
      (walk.kind() == Walk.Kind.COPY ? metrics.rowsCopied() : metrics.rowsChecksummed())
          .accept(rows);
      if (step.paced()) {
        throttle.pay(walk.kind(), rows, started);
      }
    }
  }
}
