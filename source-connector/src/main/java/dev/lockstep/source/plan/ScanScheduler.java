package dev.lockstep.source.plan;

import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import dev.lockstep.source.metrics.SourceMetrics;
import dev.lockstep.source.offset.Cursor;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides which table scan reads the next chunk. A full pass scans every table, first to copy it
 * and then once for each checksum pass, and survives a restart as the {@link Cursor}. Requested
 * scans do not survive one, because a sink repeats its request.
 *
 * <p>No table starves another: scans share the time in slices. A stalled scan leaves the full pass,
 * so that the pass can end, and is retried among the requested scans. During a long pass, the
 * tables that it has finished are checksummed again at the usual interval.
 */
public final class ScanScheduler {
  /** How many of the full pass's unfinished tables the cursor holds. */
  private static final int LOOKAHEAD = 4;

  private static final int SINKS_SLOWER_BY = 4;
  private static final long POLL_MILLIS = 20;

  /** How long a scan runs before it goes to the back of its queue. */
  private static final long SLICE_MILLIS = 5_000;

  /** The least time before a full pass checksums a finished table again, whatever the interval. */
  private static final long MIN_RECHECK_MILLIS = 10_000;

  private final InstantSource clock;
  private final long began;
  private final SchemaCache tables;
  private final CascadeOrder cascadeOrder;
  private final long checksumInterval;
  private final SourceMetrics metrics;
  private final List<TableScan> pass = new ArrayList<>();
  private final List<TableScan> requested = new ArrayList<>();

  /** When the current full pass finished each table, earliest first. */
  private final Map<TableId, Long> finished = new LinkedHashMap<>();

  private long tickets;
  private @Nullable Cursor resumeFrom;
  private Cursor.Pass phase;
  private long passEnded;
  private long firstPassAt;
  private long checksumsPausedUntil;
  private boolean checksumming;
  private boolean passGoesNext;
  private boolean checksumsWanted;

  public ScanScheduler(
      SchemaCache tables,
      Cursor cursor,
      long checksumInterval,
      SourceMetrics metrics,
      InstantSource clock) {
    this.clock = clock;
    this.began = clock.millis();
    this.tables = tables;
    this.cascadeOrder = new CascadeOrder(tables);
    this.checksumInterval = checksumInterval;
    this.metrics = metrics;
    this.resumeFrom = cursor;
    this.phase = cursor.pass();
    this.passEnded = Math.max(0, Math.min(began, cursor.passEnded()));
  }

  /** Waits for a scan that is ready to read. The caller owns it until {@link #release}. */
  public synchronized TableScan take() throws InterruptedException {
    while (true) {
      TableScan scan = poll();
      if (scan != null) {
        return scan;
      }
      long now = clock.millis();
      long next = !pass.isEmpty() ? now : checksumInterval == 0 ? Long.MAX_VALUE : nextPassAt();
      for (TableScan waiting : requested) {
        next = Math.min(next, waiting.notBefore);
      }
      wait(Math.max(POLL_MILLIS, next - now));
    }
  }

  /** As {@link #take}, but returns null if no scan is ready. */
  public synchronized @Nullable TableScan poll() {
    startPassIfDue();
    recheckIfDue();
    if (checksumsWanted) {
      checksumsWanted = false;
      tables
          .inCopyOrder()
          .forEach(
              table ->
                  add(
                      new TableScan(
                          table,
                          TableScan.Kind.CHECKSUM,
                          TableScan.Purpose.REQUEST,
                          KeyRange.ALL,
                          "")));
    }
    TableScan scan = pick();
    if (scan != null) {
      scan.busy = true;
      scan.takenAt = clock.millis();
      checksumming |= scan.kind() == TableScan.Kind.CHECKSUM;
    }
    return scan;
  }

  public synchronized void release(TableScan scan) {
    scan.busy = false;
    scan.sliceMillis += clock.millis() - scan.takenAt;
    if (scan.sliceMillis >= SLICE_MILLIS) {
      scan.sliceMillis = 0;
      scan.lengthy = true;
      scan.growth.sliceEnded();
      scan.ticket = ++tickets;
    } else if (scan.failedLast()) {
      scan.ticket = ++tickets;
    }
    checksumming &= scan.kind() != TableScan.Kind.CHECKSUM;
    checksumsPausedUntil = Math.max(checksumsPausedUntil, scan.pausedUntil);
    metrics.tablesToCopy().set(all().filter(other -> other.kind() == TableScan.Kind.COPY).count());
    notifyAll();
  }

  /** Records a chunk as done, and ends the scan if it was the last. Returns the new cursor. */
  public synchronized Cursor advance(TableScan scan, @Nullable Row upTo) {
    scan.advance(upTo);
    if (upTo != null && !upTo.equals(scan.span.upTo())) {
      return cursor();
    }
    if (scan.purpose == TableScan.Purpose.REPAIR && scan.kind() == TableScan.Kind.COPY) {
      TableScan recheck =
          new TableScan(
              scan.table(),
              TableScan.Kind.CHECKSUM,
              scan.purpose,
              scan.span,
              scan.keyShape,
              scan.buckets());
      recheck.requester = scan.requester;
      add(recheck);
    }
    if (scan.purpose == TableScan.Purpose.FULL_PASS && !pass.isEmpty()) {
      finished.remove(scan.table());
      finished.put(scan.table(), clock.millis());
    }
    return drop(scan);
  }

  /** See {@link TableScan#useKeyShape}. */
  public synchronized boolean useKeyShape(TableScan scan, String keyShape) {
    return scan.useKeyShape(keyShape);
  }

  /**
   * Sizes and times the scan's next chunk by this one. {@code live} says whether tables are
   * changing.
   */
  public synchronized void noteRead(
      TableScan scan, int rows, long bytes, long nanos, boolean live) {
    scan.resize(rows, bytes, nanos, live, clock.millis());
  }

  /** Returns whether so many chunks in a row were discarded that the scan should stall. */
  public synchronized boolean noteDiscarded(TableScan scan, ChangeWindow.Conflict conflict) {
    return scan.discarded(conflict, clock.millis());
  }

  /** Returns whether so many reads in a row have failed that the scan should stall. */
  public synchronized boolean noteFailed(TableScan scan) {
    return scan.failed(clock.millis());
  }

  /** Removes a scan. Returns the new cursor. */
  public synchronized Cursor drop(TableScan scan) {
    requested.remove(scan);
    if (pass.remove(scan) && pass.isEmpty()) {
      endPass();
    }
    return cursor();
  }

  /** Moves a scan to the requested scans, to be retried after a delay. Returns the new cursor. */
  public synchronized Cursor stall(TableScan scan, Duration delay) {
    Cursor cursor = drop(scan);
    // Without this, every operator request for a stalled table would add another scan that is
    // retried for ever.
    requested.removeIf(
        other ->
            other.stalled
                && !other.busy
                && isScanOf(other, scan.table(), scan.kind())
                && other.remaining().equals(scan.remaining()));
    scan.stallUntil(clock.millis() + delay.toMillis());
    scan.ticket = ++tickets;
    requested.add(scan);
    return cursor;
  }

  /** Cancels these tables' retry delays: DDL may have removed the cause, as by adding a key. */
  public synchronized void retryNow(Collection<TableId> changed) {
    all().filter(scan -> changed.contains(scan.table())).forEach(scan -> scan.notBefore = 0);
    notifyAll();
  }

  /**
   * For a scan whose bounds are not valid keys of its table. Returns true if it restarts from the
   * first row, and false if it is dropped because it has an upper bound.
   */
  public synchronized boolean discardBounds(TableScan scan) {
    if (scan.span.upTo() != null) {
      drop(scan);
      return false;
    }
    scan.startOver();
    return true;
  }

  /** Whether a scan that waits for its table's definition should stall, so that the pass ends. */
  public synchronized boolean waitsInVain(TableScan scan) {
    return !scan.stalled && tables.keepsChanging(scan.table());
  }

  /** Postpones a scan whose table's definition may still be read, and drops any other. */
  public synchronized void postponeOrDrop(TableScan scan, boolean definitionMissing) {
    if (definitionMissing && tables.mayExist(scan.table())) {
      scan.notBefore = clock.millis() + POLL_MILLIS;
    } else {
      drop(scan);
    }
  }

  /** Checksums every table, once the tables are known. */
  public synchronized void checksumAll() {
    checksumsWanted = true;
    notifyAll();
  }

  /** Copies a table from its start, unless that is about to happen anyway. */
  public synchronized void copyAgain(TableId table) {
    retryNow(List.of(table));
    if (all()
        .noneMatch(
            scan ->
                isScanOf(scan, table, TableScan.Kind.COPY)
                    && scan.remaining().equals(KeyRange.ALL)
                    && scan.buckets() == null
                    && !scan.busy)) {
      add(new TableScan(table, TableScan.Kind.COPY, TableScan.Purpose.REQUEST, KeyRange.ALL, ""));
    }
  }

  /**
   * Ends the copies of a table, all of which has just been emitted. Returns the cursor that says
   * so.
   */
  public synchronized Cursor copied(TableId table) {
    all()
        .filter(
            scan ->
                isScanOf(scan, table, TableScan.Kind.COPY)
                    && scan.purpose != TableScan.Purpose.REPAIR
                    && !scan.busy)
        .toList()
        .forEach(scan -> advance(scan, null));
    return cursor();
  }

  /** Returns false if the scan was put off before. */
  public synchronized boolean postponeOnce(TableScan scan, Duration delay) {
    if (scan.postponed) {
      return false;
    }
    scan.postponed = true;
    scan.notBefore = clock.millis() + delay.toMillis();
    return true;
  }

  public synchronized boolean isCopying(TableId table) {
    return all().anyMatch(scan -> isScanOf(scan, table, TableScan.Kind.COPY));
  }

  public synchronized void add(TableScan scan) {
    if (scan.requester != null && scan.copiesTable() && scan.span.upTo() == null) {
      // A sink that asks for the rest of a table no longer needs the checksums that it asked for.
      requested.removeIf(
          other ->
              isScanOf(other, scan.table(), TableScan.Kind.CHECKSUM)
                  && other.takesAnyWholeScan()
                  && scan.requester.equals(other.requester));
    }
    tickets++;
    scan.ticket = scan.purpose == TableScan.Purpose.REPAIR ? Long.MIN_VALUE + tickets : tickets;
    requested.add(scan);
    notifyAll();
  }

  /**
   * Called for a sink's request. Starts a pass that is due; a checksum request also cancels the
   * delay before the first checksum pass.
   */
  synchronized void noteRequest(TableScan.Kind kind) {
    if (kind == TableScan.Kind.CHECKSUM && firstPassAt != 0) {
      firstPassAt = 0;
      notifyAll();
    }
    startPassIfDue();
  }

  /**
   * Whether a scan that answers this one is scheduled, or will be by the checksum pass that follows
   * the copy.
   */
  synchronized boolean plans(TableScan wanted) {
    boolean passFollows = phase == Cursor.Pass.COPY && checksumInterval > 0;
    return (wanted.kind() == TableScan.Kind.CHECKSUM && wanted.takesAnyWholeScan() && passFollows)
        || all().anyMatch(scan -> scan.answers(wanted));
  }

  private Stream<TableScan> all() {
    return Stream.concat(requested.stream(), pass.stream());
  }

  private static boolean isScanOf(TableScan scan, TableId table, TableScan.Kind kind) {
    return scan.kind() == kind && scan.table().equals(table);
  }

  /** A repair goes first for one slice. Otherwise the full pass and requested scans alternate. */
  private @Nullable TableScan pick() {
    TableScan asked = first(requested.stream(), requested);
    TableScan inPass = first(runnableInPass(), pass);
    if (asked == null || inPass == null) {
      return asked == null ? inPass : asked;
    } else if (asked.ticket < 0) {
      return asked;
    }
    passGoesNext = !passGoesNext;
    return passGoesNext ? inPass : asked;
  }

  private @Nullable TableScan first(Stream<TableScan> candidates, List<TableScan> list) {
    long now = clock.millis();
    boolean mayChecksum = !checksumming && checksumsPausedUntil <= now;
    return candidates
        .filter(scan -> !scan.busy && scan.notBefore <= now)
        .filter(scan -> scan.kind() == TableScan.Kind.COPY || mayChecksum)
        .sorted(Comparator.comparingLong(scan -> scan.ticket))
        .filter(
            scan ->
                !cascadeOrder.awaitsAncestor(scan, list)
                    && !cascadeOrder.isCycleBeingCopied(scan, all()))
        .findFirst()
        .orElse(null);
  }

  /**
   * The full pass's scans that may run. The cursor holds only the first few, and a restart loses
   * the progress of the others, so those get a single slice. That is enough for a small table.
   */
  private Stream<TableScan> runnableInPass() {
    Predicate<TableScan> free = scan -> !cascadeOrder.awaitsAncestor(scan, pass);
    Stream<TableScan> first = pass.stream().filter(free).limit(LOOKAHEAD);
    Stream<TableScan> fresh =
        pass.stream()
            .filter(scan -> !scan.lengthy && !scan.failedLast())
            .filter(free)
            .limit(LOOKAHEAD);
    Stream<TableScan> failing = pass.stream().filter(TableScan::failedLast);
    return Stream.concat(Stream.concat(first, fresh), failing);
  }

  private List<TableScan> open() {
    return pass.subList(0, Math.min(LOOKAHEAD, pass.size()));
  }

  private Cursor cursor() {
    List<Cursor.Open> open =
        open().stream()
            .map(scan -> new Cursor.Open(scan.table(), scan.after, scan.keyShape))
            .toList();
    return new Cursor(phase, open, pass.size() > LOOKAHEAD, passEnded);
  }

  private void startPassIfDue() {
    if (resumeFrom != null) {
      if (phase == Cursor.Pass.COPY || (phase == Cursor.Pass.CHECKSUM && checksumInterval > 0)) {
        resume(resumeFrom);
      }
      resumeFrom = null;
      if (pass.isEmpty()) {
        phase = Cursor.Pass.NONE;
      }
    }
    if (phase == Cursor.Pass.NONE && checksumInterval > 0 && clock.millis() >= nextPassAt()) {
      phase = Cursor.Pass.CHECKSUM;
      List<TableId> order = tables.inCopyOrder();
      // Each pass begins with fresh schema records, so that sinks check their definitions too.
      tables.invalidate(order);
      Set<TableId> carriedOver = carriedOver();
      order.stream()
          .filter(table -> !carriedOver.contains(table))
          .forEach(table -> pass.add(passScan(table, null, "")));
      if (pass.isEmpty()) {
        endPass();
      }
    }
  }

  /** The tables that still have a checksum scan from an earlier pass among the requested scans. */
  private Set<TableId> carriedOver() {
    return requested.stream()
        .filter(
            scan ->
                scan.purpose == TableScan.Purpose.FULL_PASS
                    && scan.kind() == TableScan.Kind.CHECKSUM)
        .map(TableScan::table)
        .collect(Collectors.toSet());
  }

  private void recheckIfDue() {
    if (checksumInterval == 0) {
      return;
    }
    long now = clock.millis();
    List<TableId> due =
        finished.entrySet().stream()
            .takeWhile(
                done -> now - done.getValue() >= Math.max(MIN_RECHECK_MILLIS, checksumInterval))
            .map(Map.Entry::getKey)
            .toList();
    if (!due.isEmpty()) {
      tables.invalidate(due);
      for (TableId table : due) {
        finished.remove(table);
        add(
            new TableScan(
                table, TableScan.Kind.CHECKSUM, TableScan.Purpose.FULL_PASS, KeyRange.ALL, ""));
      }
    }
  }

  /** If DDL has changed the table order, this may miss a table. Sinks then request it. */
  private void resume(Cursor cursor) {
    List<TableId> order = tables.inCopyOrder();
    int last = -1;
    for (Cursor.Open open : cursor.open()) {
      pass.add(passScan(open.table(), open.after(), open.keyShape()));
      last = Math.max(last, order.indexOf(open.table()));
    }
    if (cursor.more()) {
      order.subList(last + 1, order.size()).forEach(table -> pass.add(passScan(table, null, "")));
    }
    if (!pass.isEmpty()) {
      order.forEach(table -> finished.put(table, began));
      pass.forEach(scan -> finished.remove(scan.table()));
    }
  }

  private TableScan passScan(TableId table, @Nullable Row after, String keyShape) {
    TableScan.Kind kind = phase == Cursor.Pass.COPY ? TableScan.Kind.COPY : TableScan.Kind.CHECKSUM;
    TableScan scan =
        new TableScan(
            table, kind, TableScan.Purpose.FULL_PASS, new KeyRange(after, null), keyShape);
    scan.ticket = ++tickets;
    return scan;
  }

  private long nextPassAt() {
    // The interval may be Long.MAX_VALUE, for "never again".
    long pause = passEnded == 0 ? 0 : Math.min(checksumInterval, Long.MAX_VALUE - passEnded);
    return Math.max(firstPassAt, passEnded + pause);
  }

  private void endPass() {
    if (phase == Cursor.Pass.CHECKSUM) {
      passEnded = clock.millis();
      metrics.checksumPasses().incrementAndGet();
    } else {
      // Sinks write more slowly than the source reads, so the first checksum pass is delayed. The
      // first sink to finish its copy requests the pass, which ends the delay.
      long now = clock.millis();
      firstPassAt = now + Math.min(checksumInterval, SINKS_SLOWER_BY * (now - began));
    }
    phase = Cursor.Pass.NONE;
    finished.clear();
  }
}
