package dev.lockstep.source.emit;

import dev.lockstep.common.shape.Selection;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.stream.ObjectChanges;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.LayoutText;
import dev.lockstep.common.value.Row;
import dev.lockstep.common.wire.CopiedRows;
import dev.lockstep.common.wire.Json;
import dev.lockstep.common.wire.RecordEncoder;
import dev.lockstep.common.wire.RowPacker;
import dev.lockstep.common.wire.StoredDoubts;
import dev.lockstep.source.binlog.event.Boundary;
import dev.lockstep.source.metrics.SourceMetrics;
import dev.lockstep.source.offset.Cursor;
import dev.lockstep.source.offset.SourceOffset;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Writes one run's messages, each with its offset.
 *
 * <p>A record carries the offset that is safe to resume from once it and all earlier records are in
 * Kafka. So only the last record of a transaction or a chunk advances the offset.
 */
public final class Emitter {
  /** How long an offset may trail the reader while the captured tables are quiet. */
  private static final long CATCH_UP_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

  /** Heartbeats are also where a sink that comes in mid-run learns the position. */
  private static final long HEARTBEAT_NANOS = TimeUnit.SECONDS.toNanos(2);

  private final RecordQueue queue;
  private final SourceMetrics metrics;
  private final Message.Resume resume;
  private final RecordEncoder encoder;
  private final int rowsPerRecord;
  private final BurstDetector burst = new BurstDetector();
  private final RecordEncoder.Output atSameOffset = output(null, null);
  private volatile SourceOffset offset;
  private volatile boolean closed;
  private volatile long lastChange;
  private volatile @Nullable Instant began;

  private Message.@Nullable Schemas early;
  private @Nullable Boundary read;
  private Selection selection;
  private String doubts;
  private ObjectChanges objectChanges;
  private String objectChangesJson;
  private boolean objectChangesUntold;

  /** Whether the current transaction was logged before the run began. */
  private boolean inBacklog;

  private long readTime;
  private long lastMove;
  private long lastHeartbeat;

  /** {@code early} is written straight after the run's resume record, ahead of the backlog. */
  public Emitter(
      RecordQueue queue,
      SourceMetrics metrics,
      SourceOffset from,
      Message.Resume resume,
      Message.@Nullable Schemas early,
      Selection selection,
      int rowsPerRecord) {
    this.selection = selection;
    this.doubts = StoredDoubts.write(selection);
    this.objectChanges = from.objectChanges();
    this.objectChangesJson = Json.write(objectChanges);
    this.queue = queue;
    this.metrics = metrics;
    this.resume = resume;
    this.early = early;
    this.rowsPerRecord = rowsPerRecord;
    this.encoder =
        new RecordEncoder(
            from.stream(),
            SourceOffset.newId(),
            queue.maxRecordBytes(),
            RecordEncoder.MAX_OPENED_BYTES);
    this.offset = from;
  }

  /** What the source takes at the reader's position. */
  public Selection selection(StreamLock.Held held) {
    held.require();
    return selection;
  }

  /** Replaces the selection. Its doubts are stored with the next offset that advances. */
  public void select(StreamLock.Held held, Selection next) {
    held.require();
    if (!next.equals(selection)) {
      selection = next;
      doubts = StoredDoubts.write(next);
    }
  }

  public ObjectChanges objectChanges(StreamLock.Held held) {
    held.require();
    return objectChanges;
  }

  /** If they are news, a heartbeat tells the sinks as soon as the transaction has ended. */
  public void objectChanges(StreamLock.Held held, ObjectChanges next) {
    held.require();
    if (!next.equals(objectChanges)) {
      objectChanges = next;
      objectChangesJson = Json.write(next);
      objectChangesUntold = true;
    }
  }

  public SourceOffset offset() {
    return offset;
  }

  /** How long ago the run's first record was written; zero if none was. */
  public Duration age() {
    Instant first = began;
    return first == null ? Duration.ZERO : Duration.between(first, Instant.now());
  }

  /** After this the run writes nothing, even from a thread that is slow to stop. */
  public void close() {
    closed = true;
  }

  /**
   * Notes that the binlog reader is at a boundary and has seen every commit up to {@code time}.
   * Writes the run's resume record, or a heartbeat if one is due.
   */
  public void reached(StreamLock.Held held, Boundary boundary, long time)
      throws InterruptedException {
    held.require();
    if (queue.topicWentBack()) {
      // RequestDeduplicator compares Kafka offsets. With the old topic's offsets it would ignore
      // the requests of a sink that starts over.
      throw new UncheckedIOException(
          new IOException("The topic was made again or has lost records, so a new run begins"));
    }
    // Sinks tell from where a file ended whether the server has lost a part of it.
    boolean newFile = read != null && !read.file().file().equals(boundary.file().file());
    if (read != null && newFile && trails(read)) {
      heartbeat(read);
    }
    read = boundary;
    if (time > readTime) {
      readTime = time;
      metrics.readUpTo().set(time);
    }
    long now = System.nanoTime();
    if (began == null) {
      // The binlog file's creation time, which an offset needs to detect a reset, is known only
      // now.
      boolean atStart = boundary.position().equals(offset.position());
      encoder.control(
          resume.in(boundary.fileId()), atStart ? output(at(boundary), null) : atSameOffset);
      if (early != null) {
        encoder.control(early, atSameOffset);
        early = null;
      }
      began = Instant.now();
      lastMove = now;
      lastHeartbeat = now;
    } else if (newFile
        || objectChangesUntold
        || now - lastHeartbeat > HEARTBEAT_NANOS
        || (now - lastMove > CATCH_UP_NANOS && trails(boundary))) {
      heartbeat(boundary);
    }
  }

  /** Moves the offset past the transactions that have left no record. */
  public void catchUp(StreamLock.Held held) throws InterruptedException {
    held.require();
    if (read != null && trails(read)) {
      heartbeat(read);
    }
  }

  /** Writes a change; {@code end} is given with the last one of its transaction. */
  public void change(
      StreamLock.Held held, Layout layout, Message.Change change, @Nullable Boundary end)
      throws InterruptedException {
    held.require();
    Message.Change part = end == null ? change : change.endingAt(end.position());
    SourceOffset next = end == null ? null : at(end);
    inBacklog = change.txn() == null ? inBacklog : resume.head().contains(change.txn());
    if (rowsPerRecord > 1 && burst.includes(System.nanoTime(), inBacklog) && encoder.packs(part)) {
      queue(next, stored -> queue.pack(open -> encoder.pack(open, part, rowsPerRecord), stored));
    } else {
      encoder.change(layout, part, output(next, null, end == null));
    }
  }

  /** Tells sinks the columns of the change that follows. */
  public void columns(StreamLock.Held held, Layout layout) throws InterruptedException {
    held.require();
    encoder.control(new Message.Columns(layout.table(), LayoutText.of(layout)), atSameOffset);
  }

  /**
   * Writes a part of a transaction that is no row change; {@code end} is given if it is the last.
   */
  public void part(StreamLock.Held held, Message.Transactional part, @Nullable Boundary end)
      throws InterruptedException {
    held.require();
    if (end == null) {
      encoder.control(part, atSameOffset);
    } else {
      encoder.control(part.endingAt(end.position()), output(at(end), null));
    }
  }

  /**
   * Writes a message that describes the source at the reader's boundary. If the offset trails that
   * boundary, a heartbeat goes first to tell sinks the position. One also goes before a schema
   * record of all tables: a new sink needs that record, and can join a run only at a heartbeat.
   *
   * @param cursor where a restart resumes once the message is in Kafka; null if unchanged
   */
  public void control(
      StreamLock.Held held, Message message, @Nullable Cursor cursor, @Nullable LongConsumer onAck)
      throws InterruptedException {
    held.require();
    if (read != null
        && (trails(read) || (message instanceof Message.Schemas schemas && schemas.complete()))) {
      heartbeat(read);
    }
    encoder.control(message, output(cursor == null ? null : offset.withCursor(cursor), onAck));
  }

  /** Writes such a message with the cursor unchanged. */
  public void control(StreamLock.Held held, Message message) throws InterruptedException {
    control(held, message, null, null);
  }

  /** Prepares a table's copied rows. Any thread may call this, and needs no hold on the stream. */
  public RowPacker packer(Layout layout, Consumer<CopiedRows> out) {
    return encoder.packer(layout, rowsPerRecord, out);
  }

  /** Whether a range's first record and a pack could be written now, without waiting for Kafka. */
  public boolean hasRoom(StreamLock.Held held) {
    held.require();
    return queue.hasRoom();
  }

  public void rows(StreamLock.Held held, Layout layout, CopiedRows rows)
      throws InterruptedException {
    held.require();
    encoder.rows(layout, rows, atSameOffset);
  }

  public void rows(StreamLock.Held held, Layout layout, List<Row> rows)
      throws InterruptedException {
    held.require();
    encoder.rows(layout, rows, rowsPerRecord, atSameOffset);
  }

  public void counted(long changes) {
    metrics.rowsChanged().accept(changes);
    lastChange = System.currentTimeMillis();
  }

  /** Whether captured tables have changed within the last second. Any thread may ask. */
  public boolean isLive() {
    return System.currentTimeMillis() - lastChange < 1000;
  }

  private boolean trails(Boundary boundary) {
    return !boundary.position().equals(offset.position());
  }

  private void heartbeat(Boundary boundary) throws InterruptedException {
    encoder.control(
        new Message.Heartbeat(
            boundary.position(), offset.serverUuid(), readTime, boundary.fileId(), objectChanges),
        output(at(boundary), acked -> metrics.lastHeartbeat().set(System.currentTimeMillis())));
    lastHeartbeat = System.nanoTime();
    objectChangesUntold = false;
  }

  private SourceOffset at(Boundary boundary) {
    lastMove = System.nanoTime();
    return offset.at(boundary).withDoubts(doubts).withObjectChanges(objectChangesJson);
  }

  private RecordEncoder.Output output(@Nullable SourceOffset next, @Nullable LongConsumer onAck) {
    return output(next, onAck, false);
  }

  private RecordEncoder.Output output(
      @Nullable SourceOffset next, @Nullable LongConsumer onAck, boolean more) {
    return (value, estimatedBytes, last) ->
        queue(
            last ? next : null,
            stored -> queue.put(value, estimatedBytes, stored, last ? onAck : null, more));
  }

  private interface Queueing {
    void with(Supplier<Map<String, ?>> offset) throws InterruptedException;
  }

  /** The offset moves to {@code next}, if given, once its record is queued. */
  private void queue(@Nullable SourceOffset next, Queueing record) throws InterruptedException {
    if (closed) {
      throw new InterruptedException();
    }
    SourceOffset stored = next == null ? offset : next;
    record.with(stored::encode);
    offset = stored;
  }
}
