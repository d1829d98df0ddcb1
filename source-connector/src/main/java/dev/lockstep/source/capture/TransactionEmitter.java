package dev.lockstep.source.capture;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.ddl.LoggedStatement;
import dev.lockstep.common.ddl.Statement;
import dev.lockstep.common.ddl.Statements;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.shape.Selection;
import dev.lockstep.common.stream.Image;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import dev.lockstep.source.binlog.event.BinlogListener;
import dev.lockstep.source.binlog.event.Boundary;
import dev.lockstep.source.emit.StreamLock;
import dev.lockstep.source.run.RunContext;
import dev.lockstep.source.server.SourceSettings;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Turns the binlog's transactions into messages. Each message is held back until the next event,
 * because a transaction's last record must carry its end position.
 */
public final class TransactionEmitter implements BinlogListener {
  /**
   * Half the server's heartbeat period. A heartbeat that is read sooner than this after the
   * previous event was waiting in the socket, perhaps with transactions behind it, so it does not
   * prove that the reader has caught up.
   */
  private static final long MIN_HEARTBEAT_WAIT_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

  /** A stall of the worker can look like one such wait, but hardly like so many in a row. */
  private static final int WAITS_TO_CATCH_UP = 5;

  private final RunContext run;
  private final StatementHandler statements;
  private final StreamLayouts layouts = new StreamLayouts();
  private final long clockSkew;
  private @Nullable Runnable onStreaming;

  private StreamLock.@Nullable Held held;
  private @Nullable Position txn;
  private long time;
  private long freeSince = System.nanoTime();
  private long changes;
  private long waitsInARow;
  private @Nullable Layout pendingLayout;
  private Message.@Nullable Change pendingChange;
  private Message.@Nullable Transactional pendingPart;
  private Message.@Nullable Unreadable lastUnreadable;

  public TransactionEmitter(
      RunContext run, SourceSettings settings, long clockSkew, Runnable onStreaming) {
    this.run = run;

    this.onStreaming = onStreaming;
    this.statements = new StatementHandler(run, settings);
    this.clockSkew = clockSkew;
  }

  @Override
  public void begin(Position id, long commitMillis) throws InterruptedException {
    held = run.lock().acquireForBinlog();
    txn = id;
    time = commitMillis;
    changes = 0;
    lastUnreadable = null;
    waitsInARow = 0;
  }

  @Override
  public void row(Layout logged, @Nullable Row before, @Nullable Row after, boolean cascades)
      throws InterruptedException {
    StreamLayouts.Projected projected = layouts.known(logged, run.emitter().selection(held()));
    if (projected == null) {
      Selection selection = run.emitter().selection(held()).seeing(logged.table(), logged.names());
      run.emitter().select(held(), selection);
      projected = layouts.add(logged, selection);
      if (projected.obstacle() == null) {
        // The pending message goes first, since it may be this table's CREATE.
        emitPending(null);
        run.emitter().columns(held(), projected.layout());
      }
    }
    if (projected.obstacle() != null) {
      unreadable(logged.table(), projected.obstacle(), cascades);
    } else {
      change(projected.layout(), projected.of(before), projected.of(after), cascades);
    }
  }

  private void change(Layout layout, @Nullable Row before, @Nullable Row after, boolean cascades)
      throws InterruptedException {
    emitPending(null);
    run.windows().changed(held(), requireNonNull(txn), layout, before, after, cascades);
    run.scheduler().links().changed(layout.table());
    pendingLayout = layout;
    pendingChange =
        new Message.Change(
            layout.table(),
            layout.fingerprint(),
            before == null ? null : new Image.Plain(before),
            after == null ? null : new Image.Plain(after),
            cascades,
            time,
            changes++ == 0 ? txn : null,
            null);
  }

  @Override
  public void unreadable(TableId table, String reason, boolean cascades)
      throws InterruptedException {
    if (lastUnreadable == null
        || !lastUnreadable.table().equals(table)
        || lastUnreadable.cascades() != cascades) {
      emitPending(null);
      run.windows().redefined(held(), List.of(table));
      lastUnreadable =
          new Message.Unreadable(table, reason, cascades, time, changes++ == 0 ? txn : null, null);
      pendingPart = lastUnreadable;
    }
  }

  @Override
  public void statement(LoggedStatement statement) throws InterruptedException {
    Message.Ddl ddl = statements.handle(held(), statement, requireNonNull(txn), time, this);
    if (ddl != null) {
      if (Statements.classify(ddl.statement()) instanceof Statement.TableDdl changed) {
        layouts.forget(changed.tables());
      }
      emitPending(null);
      pendingPart = ddl;
    }
  }

  @Override
  public void commit(Boundary end) throws InterruptedException {
    emitPending(end);
    if (changes > 0) {
      run.emitter().counted(changes);
    }
    run.emitter().reached(held(), end, time);
    held().closeAt(end);
    freeSince = System.nanoTime();
  }

  @Override
  public void idle(Boundary at, boolean caughtUp) throws InterruptedException {
    // Read the clock before taking the stream lock: transactions may commit during the wait.
    long waited = System.nanoTime() - freeSince;
    waitsInARow = caughtUp && waited > MIN_HEARTBEAT_WAIT_NANOS ? waitsInARow + 1 : 0;
    long now =
        waitsInARow >= WAITS_TO_CATCH_UP
            ? System.currentTimeMillis() - TimeUnit.NANOSECONDS.toMillis(waited) + clockSkew
            : 0;
    if (onStreaming != null) {
      onStreaming.run();
      onStreaming = null;
    }
    StreamLock.Held between = run.lock().acquireForBinlog();
    run.emitter().reached(between, at, now);
    between.closeAt(at);
    freeSince = System.nanoTime();
  }

  private void emitPending(@Nullable Boundary end) throws InterruptedException {
    if (pendingChange != null) {
      run.emitter().change(held(), requireNonNull(pendingLayout), pendingChange, end);
      pendingChange = null;
    } else if (pendingPart != null) {
      run.emitter().part(held(), pendingPart, end);
      pendingPart = null;
    }
  }

  private StreamLock.Held held() {
    return requireNonNull(held);
  }
}
