package dev.lockstep.source.snapshot;

import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.TableId;
import dev.lockstep.source.emit.Emitter;
import dev.lockstep.source.emit.StreamLock;
import dev.lockstep.source.offset.Cursor;
import dev.lockstep.source.plan.ChangedKeys;
import dev.lockstep.source.plan.RequestDeduplicator;
import dev.lockstep.source.plan.ScanScheduler;
import dev.lockstep.source.plan.TableScan;
import java.io.IOException;
import java.util.List;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Writes a scan's chunks to the stream, each with the cursor from which a restart resumes. */
public final class ChunkEmitter {
  private static final Logger LOG = LoggerFactory.getLogger(ChunkEmitter.class);

  /** A chunk's rows, which may come in several parts. */
  interface Rows {
    void drain(RowSpool.Parts parts) throws IOException, InterruptedException;
  }

  private final StreamLock lock;
  private final Emitter emitter;
  private final ScanScheduler scheduler;
  private final RequestDeduplicator deduplicator;

  public ChunkEmitter(
      StreamLock lock, Emitter emitter, ScanScheduler scheduler, RequestDeduplicator deduplicator) {
    this.lock = lock;
    this.emitter = emitter;
    this.scheduler = scheduler;
    this.deduplicator = deduplicator;
  }

  void copy(
      StreamLock.Held held, TableScan scan, Message.Chunk chunk, ChangedKeys changed, Rows rows)
      throws IOException, InterruptedException {
    begin(held, scan, chunk, changed, rows);
    finish(held, scan, chunk, new Message.RangeEnd(true));
  }

  /** Copies all of a table that was read in another table's snapshot, which ends its own scans. */
  void copyAlong(
      StreamLock.Held held, TableScan scan, Message.Chunk chunk, ChangedKeys changed, Rows rows)
      throws IOException, InterruptedException {
    begin(held, scan, chunk, changed, rows);
    LongConsumer onAck = deduplicator.wholeCopy(chunk.table());
    Cursor cursor = deduplicator.addSummaryTo(scheduler.copied(chunk.table()));
    emitter.control(held, new Message.RangeEnd(true), cursor, onAck);
  }

  private void begin(
      StreamLock.Held held, TableScan scan, Message.Chunk chunk, ChangedKeys changed, Rows rows)
      throws IOException, InterruptedException {
    emitter.control(held, new Message.Range(chunk, scan.skipsVirtualColumns()), null, null);
    rows.drain(part -> emitter.rows(held, changed.layout(), changed.without(part)));
  }

  void checksum(StreamLock.Held held, TableScan scan, Message.Chunk chunk, ChunkSum sum)
      throws InterruptedException {
    finish(held, scan, chunk, sum.of(chunk));
  }

  /** Tells the sinks why the table cannot be read, and delays the scan's next attempt. */
  void stall(StreamLock.Held held, TableScan scan, Stall stall) throws InterruptedException {
    String reason =
        "The source cannot %s the table: %s."
            .formatted(scan.kind() == TableScan.Kind.COPY ? "copy" : "checksum", stall.why());
    LOG.warn(
        "{}: {} The next try is in {} s.", scan.table(), reason, stall.retryDelay().toSeconds());
    emitter.control(
        held,
        new Message.Stalled(scan.table(), reason, stall.setsAside()),
        deduplicator.addSummaryTo(scheduler.stall(scan, stall.retryDelay())),
        null);
  }

  /**
   * Tells one sink, or with null all sinks, to copy these tables again, and schedules the scans.
   */
  void recopy(List<TableId> tables, @Nullable String connector) throws InterruptedException {
    try (StreamLock.Held held = lock.acquire()) {
      emitter.control(held, new Message.Recopy(tables, connector), null, null);
      tables.forEach(scheduler::copyAgain);
    }
  }

  /** Whether captured tables have changed within the last second. */
  boolean isLive() {
    return emitter.isLive();
  }

  private void finish(StreamLock.Held held, TableScan scan, Message.Chunk chunk, Message last)
      throws InterruptedException {
    // Tell the deduplicator before advancing. Once the scan has ended, only the deduplicator
    // recognizes a repeated request.
    LongConsumer onAck = deduplicator.chunk(scan, chunk.keys().after());
    Cursor cursor = deduplicator.addSummaryTo(scheduler.advance(scan, chunk.keys().upTo()));
    emitter.control(held, last, cursor, onAck);
  }
}
