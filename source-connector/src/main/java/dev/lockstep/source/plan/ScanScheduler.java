package dev.lockstep.source.plan;

import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import dev.lockstep.source.metrics.SourceMetrics;
import dev.lockstep.source.offset.Cursor;
import dev.lockstep.source.plan.TableScan.Kind;
import dev.lockstep.source.plan.TableScan.Purpose;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Hands table scans to the workers, and is the monitor that guards the {@link FullPass} and the
 * {@link ScanQueue}. Requested scans do not survive a restart, because a sink repeats its request.
 * A method that moves a scan returns the {@link Cursor} from which a restart would resume.
 */
public final class ScanScheduler {
  private static final Duration POLL = Duration.ofMillis(20);

  private final SchemaCache tables;
  private final SourceMetrics metrics;
  private final InstantSource clock;
  private final ScanQueue queue;
  private final FullPass pass;
  private final SinkLinks links;
  private boolean checksumsWanted;

  public ScanScheduler(
      SchemaCache tables,
      Cursor cursor,
      long checksumInterval,
      SourceMetrics metrics,
      InstantSource clock) {
    this.tables = tables;
    this.metrics = metrics;
    this.clock = clock;
    this.queue = new ScanQueue(tables, clock);
    this.pass = new FullPass(tables, queue, cursor, checksumInterval, metrics, clock);
    this.links = new SinkLinks(tables, clock);
  }

  public SinkLinks links() {
    return links;
  }

  /** Waits for a scan that is ready to read. The caller has it until {@link #giveBack}. */
  public synchronized TableScan take() throws InterruptedException {
    TableScan scan = poll();
    while (scan == null) {
      wait(Math.max(POLL.toMillis(), Math.min(pass.dueAt(), queue.dueAt()) - clock.millis()));
      scan = poll();
    }
    return scan;
  }

  /** As {@link #take}, but returns null if no scan is ready. */
  public synchronized @Nullable TableScan poll() {
    pass.scheduleDue();
    if (checksumsWanted) {
      checksumsWanted = false;
      for (TableId table : tables.inCopyOrder()) {
        add(ScanSpec.whole(table, Kind.CHECKSUM, Purpose.REQUEST));
      }
    }
    return queue.take(pass.runnable());
  }

  public synchronized void giveBack(TableScan scan) {
    queue.giveBack(scan);
    metrics.tablesToCopy().set(queue.copies());
    notifyAll();
  }

  /** Records a chunk as done, and ends the scan if it was the last. */
  public synchronized Cursor advance(TableScan scan, @Nullable Row upTo) {
    ScanSpec spec = scan.spec;
    scan.advance(upTo);
    queue.unstall(scan);
    if (upTo != null && !upTo.equals(spec.span().upTo())) {
      return pass.cursor();
    }
    if (spec.purpose() == Purpose.REPAIR && spec.kind() == Kind.COPY) {
      add(spec.asChecksum(scan.keySignature()));
    }
    pass.completed(scan);
    return drop(scan);
  }

  public synchronized Cursor drop(TableScan scan) {
    queue.remove(scan);
    pass.remove(scan);
    return pass.cursor();
  }

  /** Retries a scan after a delay. It leaves the full pass, so that the pass can end. */
  public synchronized Cursor stall(TableScan scan, Duration delay) {
    Cursor cursor = drop(scan);
    scan.retries().stalled();
    scan.sizer().growth().keptUp();
    queue.stall(scan, delay);
    return cursor;
  }

  /** Ends the copies of a table, all of which has just been emitted. */
  public synchronized Cursor copied(TableId table) {
    idleCopiesOf(table).stream()
        .filter(scan -> scan.spec.purpose() != Purpose.REPAIR)
        .forEach(scan -> advance(scan, null));
    return pass.cursor();
  }

  /** See {@link TableScan#useKeySignature}. */
  public synchronized boolean useKeySignature(TableScan scan, String keySignature) {
    return scan.useKeySignature(keySignature);
  }

  /**
   * For a scan whose bounds are not valid keys of its table. Returns true if it restarts from the
   * first row, and false if it is dropped because it has an upper bound.
   */
  public synchronized boolean discardBounds(TableScan scan) {
    if (scan.spec.span().upTo() != null) {
      drop(scan);
      return false;
    }
    scan.startOver();
    return true;
  }

  /** Whether a scan that waits for its table's definition should stall, so that the pass ends. */
  public synchronized boolean waitsInVain(TableScan scan) {
    return !scan.turn.stalled() && tables.keepsChanging(scan.table());
  }

  /** Postpones a scan whose table's definition may still be read, and drops any other. */
  public synchronized void postponeOrDrop(TableScan scan, boolean definitionMissing) {
    if (definitionMissing && tables.mayExist(scan.table())) {
      queue.delay(scan, POLL);
    } else {
      drop(scan);
    }
  }

  /** Cancels these tables' retry delays: DDL may have removed the cause, as by adding a key. */
  public synchronized void retryNow(Collection<TableId> changed) {
    changed.forEach(table -> queue.of(table).forEach(scan -> queue.delay(scan, Duration.ZERO)));
    notifyAll();
  }

  /** Checksums every table, once the tables are known. */
  public synchronized void checksumAll() {
    checksumsWanted = true;
    notifyAll();
  }

  /** Copies a table from its start, unless that is about to happen anyway. */
  public synchronized void copyAgain(TableId table) {
    retryNow(List.of(table));
    if (idleCopiesOf(table).stream()
        .noneMatch(scan -> scan.remaining().equals(KeyRange.ALL) && scan.buckets() == null)) {
      add(ScanSpec.whole(table, Kind.COPY, Purpose.REQUEST));
    }
  }

  public synchronized boolean isCopying(TableId table) {
    return queue.copiesOf(Set.of(table)).findAny().isPresent();
  }

  synchronized void add(ScanSpec spec) {
    String sink = spec.requester();
    if (sink != null && spec.kind() == Kind.COPY && spec.takesAnyWholeScan()) {
      // A sink that asks for the rest of a table no longer needs the checksums that it asked for.
      queue.of(spec.table()).stream()
          .filter(other -> other.kind() == Kind.CHECKSUM)
          .filter(other -> other.spec.takesAnyWholeScan() && sink.equals(other.spec.requester()))
          .forEach(queue::remove);
    }
    queue.request(spec);
    notifyAll();
  }

  /** Starts a pass that is due, so that {@link #plans} sees its scans. */
  synchronized void noteRequest(Kind kind) {
    if (kind == Kind.CHECKSUM) {
      pass.checksumSoon();
    }
    pass.scheduleDue();
    notifyAll();
  }

  /**
   * Whether a scan that answers this one is scheduled, or will be once the first copy has ended.
   */
  synchronized boolean plans(ScanSpec wanted) {
    return (wanted.kind() == Kind.CHECKSUM && wanted.takesAnyWholeScan() && pass.checksumsFollow())
        || queue.of(wanted.table()).stream().anyMatch(scan -> scan.answers(wanted));
  }

  private List<TableScan> idleCopiesOf(TableId table) {
    return queue.copiesOf(Set.of(table)).filter(scan -> !scan.turn.taken()).toList();
  }
}
