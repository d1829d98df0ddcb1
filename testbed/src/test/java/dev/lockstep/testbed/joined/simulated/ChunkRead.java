package dev.lockstep.testbed.joined.simulated;

import dev.lockstep.common.shape.TableShape;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.BucketSums;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.value.Row;
import dev.lockstep.sink.memory.MemoryTable;
import dev.lockstep.sink.memory.Tables;
import dev.lockstep.source.plan.ChangeWindow;
import dev.lockstep.source.plan.ChangedKeys;
import dev.lockstep.source.plan.SchemaCache;
import dev.lockstep.source.plan.TableScan;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.LongConsumer;
import java.util.function.Predicate;

/** Reads the scheduler's next chunk between two watermarks, in the steps of {@code ChunkReader}. */
final class ChunkRead {
  private static final int BUCKETS = 8;
  private static final int MOST_ROWS = 24;

  private final SourceRun run;
  private final Random random;

  /** Null between two chunks. */
  private TableScan scan;

  /** Null before the low watermark. */
  private ChangeWindow window;

  private Layout layout;

  /** The transaction after which the rows were read; -1 before that. */
  private int snapshot = -1;

  /** The transaction that the stream must reach before the next step. */
  private int watermark;

  /** A table without a key needs a window that spans only the opening of the snapshot. */
  private boolean holdsStream;

  ChunkRead(SourceRun run, Random random) {
    this.run = run;
    this.random = random;
  }

  boolean step() {
    if (scan == null) {
      scan = run.scheduler.poll();
      watermark = run.server.head();
      return scan != null;
    } else if (!run.hasReached(watermark)) {
      return false;
    } else if (window == null) {
      open();
    } else if (snapshot < 0) {
      snapshot = watermark + random.nextInt(run.server.head() - watermark + 1);
      watermark = run.server.head();
    } else {
      close();
    }
    return true;
  }

  /** A held stream stops at the very boundary of the snapshot. */
  void boundaryReached() {
    if (window != null && holdsStream && run.hasReached(watermark)) {
      close();
    }
  }

  private void open() {
    SchemaCache.Entry table = run.schemas.getIfCurrent(scan.table());
    if (table == null || !run.scheduler.useKeySignature(scan, table.keySignature())) {
      run.scheduler.postponeOrDrop(scan, table == null);
      release();
      return;
    }
    layout = table.layout();
    window = run.windows.open(run.held, layout);
    holdsStream = layout.key().isEmpty() || random.nextInt(8) == 0;
    watermark = run.server.numberOf(window.since());
    if (holdsStream) {
      snapshot = run.server.head();
      watermark = snapshot;
      window.narrow(run.held, run.server.transaction(snapshot).end());
      boundaryReached();
    }
  }

  private void close() {
    if (window.conflict() == null) {
      emit(run.server.transaction(snapshot).state().get(scan.table()));
    }
    window.close();
    release();
  }

  private void release() {
    run.scheduler.giveBack(scan);
    scan = null;
    window = null;
    snapshot = -1;
  }

  private void emit(MemoryTable table) {
    KeyRange range = layout.key().isEmpty() ? KeyRange.ALL : scan.remaining();
    Predicate<Long> covered = Tables.covers(range, scan.buckets());
    List<Row> rows =
        table.rows(layout.names()).stream().filter(row -> covered.test(Tables.keyOf(row))).toList();
    int limit = 1 + random.nextInt(MOST_ROWS);
    if (!layout.key().isEmpty() && rows.size() >= limit) {
      rows = rows.subList(0, limit);
      range = new KeyRange(range.after(), layout.keyOf(rows.get(limit - 1)));
    }
    ChangedKeys changed = window.changedKeys(run.held);
    Message.Chunk chunk = changed.chunk(range, null, scan.buckets());
    Message last;
    if (scan.kind() == TableScan.Kind.COPY) {
      run.control(new Message.Range(chunk, false));
      run.producer.rows(layout, changed.without(rows));
      last = new Message.RangeEnd(true);
    } else {
      last = checksum(chunk, changed.without(rows));
    }
    LongConsumer onAck = run.deduplicator.chunk(scan, range.after());
    run.control(
        last, run.deduplicator.addSummaryTo(run.scheduler.advance(scan, range.upTo())), onAck);
  }

  private Message.Checksum checksum(Message.Chunk chunk, List<Row> rows) {
    Map<String, Message.Checksum.Shaped> byShape = new TreeMap<>();
    for (TableShape shape : run.shapes.of(layout)) {
      List<Integer> kept = layout.positionsWithout(shape.excluded());
      List<Row> shaped =
          rows.stream().filter(shape.matcher(layout)).map(row -> row.project(kept)).toList();
      byShape.put(shape.id(), new Message.Checksum.Shaped(Tables.digest(shaped), sums(shaped)));
    }
    return new Message.Checksum(
        chunk, Tables.digest(rows), sums(rows), byShape.isEmpty() ? null : byShape, true);
  }

  private BucketSums sums(List<Row> rows) {
    return scan.buckets() == null ? Tables.sums(rows, BUCKETS) : null;
  }
}
