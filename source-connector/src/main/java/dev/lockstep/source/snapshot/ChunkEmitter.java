package dev.lockstep.source.snapshot;

import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.source.emit.Emitter;
import dev.lockstep.source.emit.StreamLock;
import dev.lockstep.source.offset.Cursor;
import dev.lockstep.source.plan.ChangedKeys;
import dev.lockstep.source.plan.RequestDeduplicator;
import dev.lockstep.source.plan.ScanScheduler;
import dev.lockstep.source.plan.TableScan;
import dev.lockstep.source.run.RunContext;
import java.io.IOException;
import java.math.BigInteger;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Writes a scan's chunks to the stream, each with the cursor from which a restart resumes. */
final class ChunkEmitter {
  private static final Logger LOG = LoggerFactory.getLogger(ChunkEmitter.class);

  /** What was read for a chunk: its rows for a copy, or their hashes for a checksum. */
  interface Content {
    KeyRange range();

    void drain(RowSpool.Parts parts) throws IOException, InterruptedException;

    ChunkSum checksum(ChangedKeys changed);
  }

  private final Emitter emitter;
  private final ScanScheduler scheduler;
  private final RequestDeduplicator deduplicator;

  ChunkEmitter(RunContext run) {
    this.emitter = run.emitter();
    this.scheduler = run.scheduler();
    this.deduplicator = run.deduplicator();
  }

  /**
   * Writes a chunk without its changed keys, and advances the scan. The chunk may instead be all of
   * another table that was read in the same snapshot, which ends that table's own copies.
   */
  void emit(
      StreamLock.Held held,
      TableScan scan,
      Content content,
      ChangedKeys changed,
      @Nullable BigInteger autoIncrement)
      throws IOException, InterruptedException {
    Message.Chunk chunk = changed.chunk(content.range(), autoIncrement, scan.buckets());
    Message last;
    if (scan.kind() == TableScan.Kind.COPY) {
      emitter.control(held, new Message.Range(chunk, scan.retries().skipsVirtualColumns()));
      content.drain(part -> emitter.rows(held, changed.layout(), changed.without(part)));
      last = new Message.RangeEnd(true);
    } else {
      last = content.checksum(changed).of(chunk);
    }
    // Tell the deduplicator before advancing. Once the scan has ended, only the deduplicator
    // recognizes a repeated request.
    boolean own = chunk.table().equals(scan.table());
    LongConsumer onAck =
        own
            ? deduplicator.chunk(scan, chunk.keys().after())
            : deduplicator.wholeCopy(chunk.table());
    Cursor cursor =
        own ? scheduler.advance(scan, chunk.keys().upTo()) : scheduler.copied(chunk.table());
    emitter.control(held, last, deduplicator.addSummaryTo(cursor), onAck);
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
}
