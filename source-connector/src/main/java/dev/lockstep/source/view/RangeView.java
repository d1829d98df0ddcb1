package dev.lockstep.source.view;

import dev.lockstep.common.mysql.Failures;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.position.FilePosition;
import dev.lockstep.common.rows.KeyRange;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.Layout;
import dev.lockstep.source.SourceMetrics;
import dev.lockstep.source.emit.Emitter;
import dev.lockstep.source.emit.Stage;
import dev.lockstep.source.emit.Turnstile;
import dev.lockstep.source.server.SourceServer;
import dev.lockstep.source.walk.Walk;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.function.LongConsumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One try at a walk's next range.
 *
 * <p>As a rule the stream flows while the range is read, and the keys that it touches are left
 * aside. Where changes cannot be named by key, the window must hold none. Then the stream is held,
 * so that the window spans only the opening of the snapshot.
 */
final class RangeView {
  private static final Logger LOG = LoggerFactory.getLogger(RangeView.class);
  private static final int MAX_VOIDS = 1000;
  private static final int TABLESPACE_DISCARDED = 1814;

  /** Up to this size, a table whose copy cascades would upset is copied in one piece. */
  private static final long MAX_ONE_PIECE_ROWS = 1_000_000;

  private final Stage stage;
  private final Emitter emitter;
  private final ViewSession session;
  private final Throttle throttle;
  private final SourceMetrics metrics;
  private final Walk walk;
  private long rowsRead;

  RangeView(Stage stage, ViewSession session, Throttle throttle, SourceMetrics metrics, Walk walk) {
    this.stage = stage;
    this.emitter = stage.emitter();
    this.session = session;
    this.throttle = throttle;
    this.metrics = metrics;
    this.walk = walk;
  }

  /** Returns how many rows were read. */
  long take() throws SQLException, IOException, InterruptedException {
    Window window = null;
    try {
      KnownTables.Known table;
      // A window that opened behind the server's head would be as long as the backlog.
      try (Turnstile.Turn turn = stage.turnstile().turnAt(session.server().end())) {
        table = stage.tables().certain(walk.table());
        if (table == null || !walk.adopt(table.keyShape())) {
          stage.schedule().postponeOrDrop(walk, table == null);
          return 0;
        }
        Layout layout = table.sql().layout();
        window =
            new Window(layout, stage.tables().cascades().leadingTo(walk.table()), turn.position());
        stage.windows().open(window);
        if (walk.reachedAgain(stage.windows().cascadesTo(walk.table()))) {
          afterCascade(table);
        }
        if (walk.holdsStream() || layout.key().isEmpty()) {
          held(turn, table, window);
          return rowsRead;
        }
      }
      flowing(table, window);
      return rowsRead;
    } catch (SQLException | RuntimeException e) {
      session.cut();
      if (e instanceof SQLException sql && sql.getErrorCode() == TABLESPACE_DISCARDED) {
        try (Turnstile.Turn turn = stage.turnstile().turnAt(session.server().end())) {
          stall("its tablespace is discarded; run IMPORT TABLESPACE", Duration.ofSeconds(30));
        }
      } else if (window == null || Failures.isPassing(e) || !redefinedMeanwhile(window)) {
        throw e;
      }
      return 0;
    } finally {
      if (window != null) {
        stage.windows().close(window);
      }
    }
  }

  private boolean redefinedMeanwhile(Window window)
      throws SQLException, IOException, InterruptedException {
    try (Turnstile.Turn turn = stage.turnstile().turnAt(session.server().end())) {
      return window.fault() == Window.Fault.REDEFINED;
    }
  }

  private void flowing(KnownTables.Known table, Window window)
      throws SQLException, IOException, InterruptedException {
    session.awaitVisible(window.since());
    Reading reading = read(table);
    try (Turnstile.Turn turn = stage.turnstile().turnAt(session.server().end())) {
      Window.Fault fault = window.fault();
      if (fault == null) {
        emit(table, window, reading);
      } else {
        voided(table, fault);
      }
    }
  }

  private void held(Turnstile.Turn turn, KnownTables.Known table, Window window)
      throws SQLException, IOException, InterruptedException {
    SourceServer server = session.server();
    window.narrow(session.awaitVisible(window.since()));
    Queries.execute(session.connection(), "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY");
    // This keeps DDL off the table, so that all DDL that the reading could see is in the window.
    Queries.execute(session.connection(), "SELECT 1 FROM " + walk.table() + " LIMIT 0");
    FilePosition end = server.end();
    if (!session.within(throttle.maxHold(), () -> turn.runTo(end))) {
      return;
    }
    // Writing a record may wait for Kafka, so the table is let go of first wherever it can be.
    Window.Fault fault = window.fault();
    if (fault != null) {
      session.commit();
      voided(table, fault);
    } else if (!table.sql().layout().key().isEmpty() && !walk.inOnePiece()) {
      Reading reading = read(table);
      session.commit();
      emit(table, window, reading);
    } else if (walk.kind() == Walk.Kind.COPY) {
      copyWhole(table, window);
    } else {
      checksumWhole(table, window);
    }
  }

  private Reading read(KnownTables.Known table) throws SQLException, IOException {
    long started = System.nanoTime();
    int limit = Math.min(walk.rowLimit(), throttle.maxRows(walk.kind()));
    Reading reading =
        Reading.of(session, table.sql(), walk.kind(), walk.rest(), limit, walk.maxWeight());
    rowsRead = reading.count();
    walk.resize(reading.count(), reading.weight(), System.nanoTime() - started, emitter.isLive());
    return reading;
  }

  private void emit(KnownTables.Known table, Window window, Reading reading)
      throws InterruptedException {
    Message.View view = window.view(reading.range());
    if (walk.kind() == Walk.Kind.COPY) {
      emitter.view(new Message.Range(view), null, null);
      emitter.rows(table.sql().layout(), window.unchanged(reading.rows()));
      finish(new Message.RangeEnd(true), view.keys());
    } else {
      finish(new Message.Checksum(view, reading.digest(window)), view.keys());
    }
  }

  private void finish(Message last, KeyRange done) throws InterruptedException {
    // The answer is noted first: once the walk is over, nothing else keeps a request from a repeat.
    LongConsumer answered = stage.answers().range(walk.table(), walk.kind());
    emitter.view(last, stage.schedule().advance(walk, done.upTo()), answered);
  }

  private void copyWhole(KnownTables.Known table, Window window)
      throws SQLException, IOException, InterruptedException {
    WholeTable rows = new WholeTable(session, emitter, table.sql(), window);
    boolean whole;
    try {
      whole = session.within(throttle.maxHold(), rows::emit);
      session.commit();
    } catch (SQLException | RuntimeException e) {
      emitter.view(new Message.RangeEnd(false), null, null);
      throw e;
    }
    rowsRead = rows.count();
    if (whole) {
      finish(new Message.RangeEnd(true), KeyRange.ALL);
    } else {
      emitter.view(new Message.RangeEnd(false), null, null);
      stallOnHold();
    }
  }

  private void checksumWhole(KnownTables.Known table, Window window)
      throws SQLException, IOException, InterruptedException {
    WholeTable rows = new WholeTable(session, emitter, table.sql(), window);
    boolean whole = session.within(throttle.maxHold(), rows::hash);
    session.commit();
    if (whole) {
      rowsRead = rows.digest().count();
      finish(new Message.Checksum(window.view(KeyRange.ALL), rows.digest()), KeyRange.ALL);
    } else {
      stallOnHold();
    }
  }

  private void voided(KnownTables.Known table, Window.Fault fault) throws InterruptedException {
    metrics.voidViews().incrementAndGet();
    if (walk.voided(fault) > MAX_VOIDS) {
      stall(fault.reason, Duration.ofSeconds(30));
    } else if (fault == Window.Fault.CASCADE) {
      afterCascade(table);
    }
  }

  /** A sink cannot run a cascade through rows that it lacks, and would start the table over. */
  private void afterCascade(KnownTables.Known table) {
    if (table.described().estimatedRows() < MAX_ONE_PIECE_ROWS
        && stage.tables().cascades().upsetsCopyOf(table.described().definition())) {
      walk.joinPieces();
    }
  }

  private void stallOnHold() throws InterruptedException {
    stall(
        "reading it in one piece held the stream for more than hold.max.ms; give it a primary key"
            + " or raise that setting, or restart the source if it was paused or Kafka was away",
        Duration.ofHours(1));
  }

  private void stall(String why, Duration rest) throws InterruptedException {
    String reason =
        "The source cannot %s the table: %s."
            .formatted(walk.kind() == Walk.Kind.COPY ? "copy" : "checksum", why);
    LOG.warn("{}: {}", walk.table(), reason);
    stage.answers().refuseFor(walk.table(), walk.kind(), rest);
    emitter.view(new Message.Stalled(walk.table(), reason), stage.schedule().drop(walk), null);
  }
}
