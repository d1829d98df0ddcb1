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
  private final Throttle throttle;
  private final SourceMetrics metrics;

  public RangeViewer(Stage stage, ViewSession session, Throttle throttle, SourceMetrics metrics) {
    this.stage = stage;
    this.session = session;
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
    throttle.yieldTo(session.server());
    long started = System.nanoTime();
    long rows = new RangeView(stage, session, throttle, metrics, walk).take();
    if (rows > 0) {
      (walk.kind() == Walk.Kind.COPY ? metrics.rowsCopied() : metrics.rowsChecksummed())
          .accept(rows);
      throttle.pay(walk.kind(), rows, started);
    }
  }
}
