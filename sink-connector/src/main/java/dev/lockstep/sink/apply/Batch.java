package dev.lockstep.sink.apply;

import dev.lockstep.sink.destination.RowChange;
import dev.lockstep.sink.inbox.Inbox;
import dev.lockstep.sink.metrics.SinkMetrics;
import dev.lockstep.sink.mysql.write.ChangeWriter;
import dev.lockstep.sink.state.SinkState;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/**
 * The target's open transaction: whole units, and perhaps the start of one more. That one is kept
 * in memory while it is small. Otherwise the whole units are committed, and it streams into a
 * target transaction of its own, so that it can still be rolled back alone.
 */
final class Batch {
  private static final long MAX_BYTES = 8 << 20;

  private final Connection connection;
  private final SinkState state;
  private final ChangeWriter writer;
  private final CopyWriterPool copyWriters;
  private final DeadLetters rejections;
  private final Inbox inbox;
  private final SinkMetrics metrics;
  private final List<RowChange> whole = new ArrayList<>();
  private final List<RowChange> open = new ArrayList<>();
  private long wholeBytes;
  private long openBytes;
  private boolean streaming;
  private boolean written;

  Batch(
      Connection connection,
      SinkState state,
      ChangeWriter writer,
      CopyWriterPool copyWriters,
      DeadLetters rejections,
      Inbox inbox,
      SinkMetrics metrics) {
    this.connection = connection;
    this.state = state;
    this.writer = writer;
    this.copyWriters = copyWriters;
    this.rejections = rejections;
    this.inbox = inbox;
    this.metrics = metrics;
  }

  void add(RowChange edit, long estimatedBytes) throws SQLException, InterruptedException {
    open.add(edit);
    openBytes += estimatedBytes;
    if (openBytes > MAX_BYTES) {
      stream();
      write(open);
      openBytes = 0;
    }
  }

  /** From here on the open unit writes to the target directly. */
  void stream() throws SQLException, InterruptedException {
    commit();
    streaming = true;
  }

  boolean streaming() {
    return streaming;
  }

  /** The open unit is whole. */
  void complete() {
    whole.addAll(open);
    wholeBytes += openBytes;
    written |= streaming;
    forgetOpen();
  }

  void abandon() throws SQLException {
    if (streaming) {
      connection.rollback();
    }
    forgetOpen();
  }

  /** Whether ranges are being written that a commit would have to wait for. */
  boolean copying() {
    return copyWriters.busy();
  }

  /** Something other than rows was written, and is to be committed as soon as it is whole. */
  void touch() {
    written = true;
  }

  boolean due() {
    return written || wholeBytes > MAX_BYTES;
  }

  /** Commits the whole units with the ledger, unless a unit is streaming. */
  void commit() throws SQLException, InterruptedException {
    if (streaming || (!written && whole.isEmpty() && !state.changed())) {
      return;
    }
    copyWriters.await();
    write(whole);
    rejections.awaitDurable();
    state.commit();
    wholeBytes = 0;
    written = false;
    inbox.committed(state.stored().offset());
    metrics.appliedUpTo().set(state.stored().sourceTime());
  }

  /** Commits only if rows are waiting: a mere move of the checkpoint is not worth a disk flush. */
  void commitRows() throws SQLException, InterruptedException {
    if (written || !whole.isEmpty() || copyWriters.busy()) {
      commit();
    }
  }

  private void write(List<RowChange> edits) throws SQLException, InterruptedException {
    if (!edits.isEmpty()) {
      writer.write(edits);
      metrics.rowsChanged().accept(edits.size());
      edits.clear();
    }
  }

  private void forgetOpen() {
    open.clear();
    openBytes = 0;
    streaming = false;
  }
}
