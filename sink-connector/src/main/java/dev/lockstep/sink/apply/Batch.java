package dev.lockstep.sink.apply;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.shape.Shape;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.destination.CannotSave;
import dev.lockstep.sink.destination.CopiedChunk;
import dev.lockstep.sink.destination.Destination;
import dev.lockstep.sink.destination.RowChange;
import dev.lockstep.sink.destination.WriteReport;
import dev.lockstep.sink.inbox.Inbox;
import dev.lockstep.sink.metrics.SinkMetrics;
import dev.lockstep.sink.state.Committer;
import dev.lockstep.sink.state.SinkState;
import dev.lockstep.sink.tables.CopyCause;
import dev.lockstep.sink.tables.TargetTable;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The target's open transaction, and the only caller of {@link Destination#commit}.
 *
 * <p>A <em>unit</em> is a source transaction, a chunk or a control message: it takes effect whole
 * or not at all. The batch holds whole units, and perhaps the start of one more. That open unit is
 * kept in memory while it is small. Otherwise the whole units are committed, and the open one
 * <em>streams</em> into a target transaction of its own, so that it can still be rolled back alone.
 */
final class Batch implements Committer {
  private static final Logger LOG = LoggerFactory.getLogger(Batch.class);

  static final long MAX_BYTES = 8 << 20;

  private static final long MAX_GATHERING_MILLIS = 50;

  /** A smaller batch is no sign of a backlog, however long its round trips took. */
  private static final long BACKLOG_BYTES = 512 << 10;

  private final InstantSource clock;
  private long gatherUntil;

  private final Destination destination;
  private final SinkState state;
  private final CopyWriterPool copyWriters;
  private final DeadLetters deadLetters;
  private final Inbox inbox;
  private final SinkMetrics metrics;
  private final List<RowChange> whole = new ArrayList<>();
  private final List<RowChange> open = new ArrayList<>();
  private final Set<TableId> wholeTables = new HashSet<>();
  private long wholeBytes;
  private long openBytes;
  private boolean streaming;
  private boolean written;

  Batch(ApplyContext context, Destination destination, SinkState state) {
    this.destination = destination;
    this.state = state;
    this.copyWriters =
        new CopyWriterPool(
            destination, state, context.inbox().heap(), context.deadLetters() != null);
    this.deadLetters =
        new DeadLetters(
            context.deadLetters(),
            context.metrics(),
            !context.config().selection().shape().equals(Shape.WHOLE));
    this.inbox = context.inbox();
    this.clock = context.clock();
    this.metrics = context.metrics();
  }

  /**
   * Commits the whole units with the sink's state. First waits for the copy connections and the
   * dead letter queue, since the checkpoint covers their writes too.
   */
  @Override
  public void commit() throws InterruptedException {
    if (streaming) {
      throw new IllegalStateException("A commit would store half of a transaction");
    }
    copyWriters.await();
    long began = clock.millis();
    write(whole);
    long pause = wholeBytes < BACKLOG_BYTES ? 0 : (clock.millis() - began) / 4;
    deadLetters.awaitDurable();
    destination.commit(state);
    gatherUntil = clock.millis() + Math.min(MAX_GATHERING_MILLIS, pause);
    state.markCommitted();
    wholeTables.clear();
    wholeBytes = 0;
    written = false;
    inbox.committed(state.committed().offset());
    metrics.appliedUpTo().set(state.committed().sourceTime());
  }

  /** Does nothing while a unit is streaming. */
  void commitIfChanged() throws InterruptedException {
    if (!streaming && (written || !whole.isEmpty() || copyWriters.busy() || state.changed())) {
      commit();
    }
  }

  /** Commits only if rows are pending: moving the checkpoint alone is not worth a disk flush. */
  void commitIfRowsWait() throws InterruptedException {
    if (written || !whole.isEmpty() || copyWriters.busy()) {
      commitIfChanged();
    }
  }

  /** Commits if the committed rows of this table may lack something that is whole by now. */
  void commitIfRowsReach(TargetTable table) throws InterruptedException {
    if (written
        || copyWriters.busy()
        || wholeTables.contains(table.target())
        || !Collections.disjoint(
            wholeTables, state.tables().cascades().ancestors(table.target()))) {
      commitIfChanged();
    }
  }

  /** Adds a change to the open unit. */
  void add(RowChange change, long estimatedBytes) throws InterruptedException {
    open.add(change);
    openBytes += estimatedBytes;
    if (openBytes > limit(MAX_BYTES)) {
      stream();
      write(open);
      openBytes = 0;
    }
  }

  /**
   * Hands a chunk to a copy connection if one may take it. Otherwise writes it on the main
   * connection, as the open unit. Returns false if it would displace rows that cannot be saved, and
   * then none of its parts is written.
   */
  boolean add(CopiedChunk chunk) throws InterruptedException {
    if (!streaming && copyWriters.accepts(chunk)) {
      copyWriters.write(chunk);
      return true;
    }
    stream();
    try {
      actOn(destination.replace(chunk));
      return true;
    } catch (CannotSave e) {
      abandon();
      awaitRoom(chunk.table(), e);
      return false;
    }
  }

  private void awaitRoom(TargetTable table, CannotSave failure) {
    String why = requireNonNull(failure.getMessage());
    if (!why.equals(table.reason())) {
      LOG.warn("{}", why);
    }
    table.editProgress().cannotSave(why, destination.savedRows().room());
  }

  /** Whether the table's next chunk can be written with no commit before it. */
  boolean mayOvertake(TargetTable table) {
    return copyWriters.mayOvertake(table, gathering());
  }

  /** Ends the open unit, so that the next commit includes it. */
  void complete() {
    for (RowChange change : open) {
      whole.add(change);
      wholeTables.add(change.table().target());
    }
    wholeBytes += openBytes;
    written |= streaming;
    forgetOpen();
  }

  void abandon() {
    if (streaming) {
      destination.rollback();
    }
    forgetOpen();
  }

  boolean streaming() {
    return streaming;
  }

  /** Whether chunks are being written that a commit would have to wait for. */
  boolean copying() {
    return copyWriters.busy();
  }

  /** Makes a commit due as soon as the open unit is whole, even if no rows are pending. */
  void markDue() {
    written = true;
  }

  boolean due() {
    return written || wholeBytes > inbox.heap().forBatch(MAX_BYTES);
  }

  /** Whether whole units wait for a commit. */
  boolean gathering() {
    return !whole.isEmpty();
  }

  /**
   * How much longer to wait for more changes: after a large write, a quarter of its time. A sink
   * that keeps up does not wait.
   */
  long gatheringMillis() {
    return whole.isEmpty() ? 0 : Math.max(0, gatherUntil - clock.millis());
  }

  long limit(long fullBytes) {
    return inbox.heap().limit(fullBytes);
  }

  private void stream() throws InterruptedException {
    commitIfChanged();
    streaming = true;
  }

  private void write(List<RowChange> changes) throws InterruptedException {
    if (!changes.isEmpty()) {
      actOn(destination.write(changes, state.tables()));
      metrics.rowsChanged().accept(changes.size());
      changes.clear();
    }
  }

  private void actOn(WriteReport report) throws InterruptedException {
    report.toReconcile().forEach(state.tables()::doubt);
    report.cascadedThrough().forEach(state.tables()::cascadedThrough);
    report
        .toCopyAgain()
        .forEach((table, why) -> table.editProgress().copyAgain(why, CopyCause.MISSED_CHANGE));
    report.diverged().forEach((table, why) -> table.editProgress().markDiverged(why));
    report
        .notWritten()
        .forEach(
            (table, failure) -> {
              // Chunks under way leave these keys out, so only a clean pass shows it whole.
              table.editProgress().reconcile(true);
              table.editProgress().missChange();
              awaitRoom(table, failure);
            });
    deadLetters.send(report.rejected());
  }

  private void forgetOpen() {
    open.clear();
    openBytes = 0;
    streaming = false;
  }
}
