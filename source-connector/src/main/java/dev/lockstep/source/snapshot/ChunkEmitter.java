package dev.lockstep.source.snapshot;

import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.value.Row;
import dev.lockstep.common.wire.CopiedRows;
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
import java.util.List;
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

  /** Whether a copied range has begun in the stream, and has not ended. */
  private boolean rangeOpen;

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
      try {
        openRange(held, scan, chunk);
        content.drain(rows -> write(held, rows, changed));
        rangeOpen = false;
      } finally {
        withdraw(held);
      }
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

  /**
   * Writes the next rows of a whole table that is still being read, unless that might wait for
   * Kafka. Returns whether it has. {@link #emit} or {@link #withdraw} must follow before the stream
   * is unlocked.
   */
  boolean offer(
      StreamLock.Held held,
      TableScan scan,
      CopiedRows rows,
      ChangedKeys changed,
      @Nullable BigInteger autoIncrement)
      throws InterruptedException {
    // Changed keys and single rows may each take any number of fragments.
    if (!changed.omitsNothing() || rows instanceof CopiedRows.Single || !emitter.hasRoom(held)) {
      return false;
    }
    openRange(held, scan, changed.chunk(KeyRange.ALL, autoIncrement, scan.buckets()));
    emitter.rows(held, changed.layout(), rows);
    return true;
  }

  /** Has the sinks drop the rows of a range that has begun and cannot be ended. */
  void withdraw(StreamLock.Held held) throws InterruptedException {
    if (rangeOpen) {
      rangeOpen = false;
      emitter.control(held, new Message.RangeEnd(false));
    }
  }

  private void openRange(StreamLock.Held held, TableScan scan, Message.Chunk chunk)
      throws InterruptedException {
    if (!rangeOpen) {
      emitter.control(held, new Message.Range(chunk, scan.retries().skipsVirtualColumns()));
      rangeOpen = true;
    }
  }

  /** A pack is opened only if keys have changed, and packed again only if it holds one of them. */
  private void write(StreamLock.Held held, CopiedRows rows, ChangedKeys changed)
      throws InterruptedException {
    List<Row> all = changed.omitsNothing() ? List.of() : rows.rows(changed.layout());
    List<Row> kept = changed.without(all);
    if (kept.size() == all.size()) {
      emitter.rows(held, changed.layout(), rows);
    } else {
      emitter.rows(held, changed.layout(), kept);
    }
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
