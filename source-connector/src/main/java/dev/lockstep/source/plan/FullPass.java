package dev.lockstep.source.plan;

import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import dev.lockstep.source.metrics.SourceMetrics;
import dev.lockstep.source.offset.Cursor;
import dev.lockstep.source.plan.TableScan.Kind;
import dev.lockstep.source.plan.TableScan.Purpose;
import java.time.InstantSource;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Scans every table, first to copy it and then once in each checksum interval. Its progress
 * survives a restart as the {@link Cursor}. During a long pass, the tables that it has finished are
 * checksummed again at the usual interval.
 */
final class FullPass {
  /** How many of the unfinished tables the cursor holds. */
  private static final int LOOKAHEAD = 4;

  private static final int SINKS_SLOWER_BY = 4;

  /** The least time before a finished table is checksummed again, whatever the interval. */
  private static final long MIN_RECHECK_MILLIS = 10_000;

  private final SchemaCache tables;
  private final ScanQueue queue;
  private final long interval;
  private final SourceMetrics metrics;
  private final InstantSource clock;
  private final long began;

  /** The scans of the current pass, in the order of their tables. */
  private final Set<TableScan> unfinished = new LinkedHashSet<>();

  /** When the current pass finished each table, earliest first. */
  private final Map<TableId, Long> finished = new LinkedHashMap<>();

  private @Nullable Cursor resumeFrom;
  private Cursor.Pass phase;
  private long lastEnded;
  private long firstChecksumsAt;

  /** An {@code interval} of 0 turns checksum passes off. */
  FullPass(
      SchemaCache tables,
      ScanQueue queue,
      Cursor cursor,
      long interval,
      SourceMetrics metrics,
      InstantSource clock) {
    this.tables = tables;
    this.queue = queue;
    this.interval = interval;
    this.metrics = metrics;
    this.clock = clock;
    this.began = clock.millis();
    this.resumeFrom = cursor;
    this.phase = cursor.pass();
    this.lastEnded = Math.max(0, Math.min(began, cursor.passEnded()));
  }

  Cursor cursor() {
    List<Cursor.Open> open =
        unfinished.stream()
            .limit(LOOKAHEAD)
            .map(
                scan ->
                    new Cursor.Open(scan.table(), scan.remaining().after(), scan.keySignature()))
            .toList();
    return new Cursor(phase, open, unfinished.size() > LOOKAHEAD, lastEnded);
  }

  /**
   * The scans that may run. The cursor holds only the first few, and a restart loses the progress
   * of the others, so those get a single slice. That is enough for a small table.
   */
  Set<TableScan> runnable() {
    Stream<TableScan> fresh = unfinished.stream().filter(scan -> scan.turn.fresh());
    return Stream.of(unfinished.stream(), fresh)
        .flatMap(scans -> scans.filter(scan -> !queue.awaitsAncestor(scan)).limit(LOOKAHEAD))
        .collect(Collectors.toSet());
  }

  /** Whether the first copy is running, and a checksum pass will follow it. */
  boolean checksumsFollow() {
    return phase == Cursor.Pass.COPY && interval > 0;
  }

  /** Cancels the delay before the first checksum pass. */
  void checksumSoon() {
    firstChecksumsAt = 0;
  }

  /** When there is next something to scan, in epoch milliseconds; 0 during a pass. */
  long dueAt() {
    if (!unfinished.isEmpty()) {
      return 0;
    } else if (interval == 0) {
      return Long.MAX_VALUE;
    }
    // The interval may be Long.MAX_VALUE, for "never again".
    long pause = lastEnded == 0 ? 0 : Math.min(interval, Long.MAX_VALUE - lastEnded);
    return Math.max(firstChecksumsAt, lastEnded + pause);
  }

  /** Queues the scans that are due. The tables must be known by now. */
  void scheduleDue() {
    if (resumeFrom != null) {
      resume(resumeFrom);
      resumeFrom = null;
    }
    if (phase == Cursor.Pass.NONE && clock.millis() >= dueAt()) {
      beginChecksums();
    }
    if (interval > 0) {
      recheckFinished();
    }
  }

  /** Notes that a scan has read its table to the end. */
  void completed(TableScan scan) {
    if (scan.spec.purpose() == Purpose.FULL_PASS && !unfinished.isEmpty()) {
      finished.remove(scan.table());
      finished.put(scan.table(), clock.millis());
    }
  }

  /** Takes a scan out, complete or not. The pass ends with its last scan. */
  void remove(TableScan scan) {
    if (unfinished.remove(scan) && unfinished.isEmpty()) {
      end();
    }
  }

  /** If DDL has changed the order of the tables, this may miss one. Sinks then request it. */
  private void resume(Cursor cursor) {
    List<TableId> order = tables.inCopyOrder();
    if (phase == Cursor.Pass.COPY || (phase == Cursor.Pass.CHECKSUM && interval > 0)) {
      int last = -1;
      for (Cursor.Open open : cursor.open()) {
        add(open.table(), open.after(), open.keySignature());
        last = Math.max(last, order.indexOf(open.table()));
      }
      if (cursor.more()) {
        order.subList(last + 1, order.size()).forEach(table -> add(table, null, ""));
      }
    }
    if (unfinished.isEmpty()) {
      phase = Cursor.Pass.NONE;
    } else {
      order.forEach(table -> finished.put(table, began));
      unfinished.forEach(scan -> finished.remove(scan.table()));
    }
  }

  private void beginChecksums() {
    phase = Cursor.Pass.CHECKSUM;
    List<TableId> order = tables.inCopyOrder();
    // Each pass begins with fresh schema records, so that sinks check their definitions too.
    tables.invalidate(order);
    Set<TableId> leftFromEarlierPass =
        queue
            .outsidePass()
            .filter(scan -> scan.spec.purpose() == Purpose.FULL_PASS)
            .filter(scan -> scan.kind() == Kind.CHECKSUM)
            .map(TableScan::table)
            .collect(Collectors.toSet());
    order.stream()
        .filter(table -> !leftFromEarlierPass.contains(table))
        .forEach(table -> add(table, null, ""));
    if (unfinished.isEmpty()) {
      end();
    }
  }

  private void recheckFinished() {
    long now = clock.millis();
    List<TableId> due =
        finished.entrySet().stream()
            .takeWhile(done -> now - done.getValue() >= Math.max(MIN_RECHECK_MILLIS, interval))
            .map(Map.Entry::getKey)
            .toList();
    for (TableId table : due) {
      finished.remove(table);
      queue.request(ScanSpec.whole(table, Kind.CHECKSUM, Purpose.FULL_PASS));
    }
    if (!due.isEmpty()) {
      tables.invalidate(due);
    }
  }

  private void add(TableId table, @Nullable Row after, String keySignature) {
    Kind kind = phase == Cursor.Pass.COPY ? Kind.COPY : Kind.CHECKSUM;
    KeyRange span = new KeyRange(after, null);
    unfinished.add(
        queue.addToPass(
            new ScanSpec(table, kind, Purpose.FULL_PASS, span, keySignature, null, null)));
  }

  private void end() {
    long now = clock.millis();
    if (phase == Cursor.Pass.CHECKSUM) {
      lastEnded = now;
      metrics.checksumPasses().incrementAndGet();
    } else {
      // Sinks write more slowly than the source reads, so the first checksum pass is delayed. The
      // first sink to finish its copy requests the pass, which ends the delay.
      firstChecksumsAt = now + Math.min(interval, SINKS_SLOWER_BY * (now - began));
    }
    phase = Cursor.Pass.NONE;
    finished.clear();
  }
}
