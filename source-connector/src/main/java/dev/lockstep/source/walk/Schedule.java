package dev.lockstep.source.walk;

import dev.lockstep.common.rows.KeyRange;
import dev.lockstep.common.table.Cascades;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import dev.lockstep.source.SourceMetrics;
import dev.lockstep.source.offset.Cursor;
import dev.lockstep.source.view.KnownTables;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The walks that are to do. The sweep takes every table in turn, first to copy it and then for each
 * checksum pass, and survives a restart as the {@link Cursor}. Requested walks do not: a sink asks
 * again.
 *
 * <p>No table starves another. Walks share the time in slices. One that cannot go on leaves the
 * sweep, so that the sweep ends, and is tried again among the requested ones. While a sweep is
 * long, the tables that it has finished are checksummed again at the usual interval.
 */
public final class Schedule {
  /** How many of the sweep's tables the cursor holds. */
  private static final int LOOKAHEAD = 4;

  private static final int SINKS_SLOWER_BY = 4;
  private static final long POLL_MILLIS = 20;

  /** How long a walk goes on before the others of its list have their turn. */
  private static final long SLICE_MILLIS = 5_000;

  /** A sweep that is shorter than this repeats no table, however short the interval. */
  private static final long MIN_RECHECK_MILLIS = 10_000;

  private final LongSupplier clock;
  private final long began;
  private final KnownTables tables;
  private final long checksumInterval;
  private final SourceMetrics metrics;
  private final List<Walk> sweep = new ArrayList<>();
  private final List<Walk> requested = new ArrayList<>();

  /** When the sweep under way finished each table, the earliest first. */
  private final Map<TableId, Long> finished = new LinkedHashMap<>();

  private long tickets;
  private @Nullable Cursor resumeFrom;
  private Cursor.Sweep phase;
  private long passEnded;
  private long firstPassAt;
  private long checksumsRestUntil;
  private boolean checksumming;
  private boolean sweepsTurn;

  public Schedule(KnownTables tables, Cursor cursor, long checksumInterval, SourceMetrics metrics) {
    this(tables, cursor, checksumInterval, metrics, System::currentTimeMillis);
  }

  Schedule(
      KnownTables tables,
      Cursor cursor,
      long checksumInterval,
      SourceMetrics metrics,
      LongSupplier clock) {
    this.clock = clock;
    this.began = clock.getAsLong();
    this.tables = tables;
    this.checksumInterval = checksumInterval;
    this.metrics = metrics;
    this.resumeFrom = cursor;
    this.phase = cursor.sweep();
    this.passEnded = Math.max(0, Math.min(began, cursor.passEnded()));
  }

  /** Waits for a walk that can go on. The caller has it until {@link #release}. */
  public synchronized Walk take() throws InterruptedException {
    while (true) {
      startSweepIfDue();
      recheckIfDue();
      Walk walk = pick();
      if (walk != null) {
        walk.busy = true;
        walk.takenAt = clock.getAsLong();
        checksumming |= walk.kind() == Walk.Kind.CHECKSUM;
        return walk;
      }
      long now = clock.getAsLong();
      long next = !sweep.isEmpty() ? now : checksumInterval == 0 ? Long.MAX_VALUE : nextPassAt();
      for (Walk waiting : requested) {
        next = Math.min(next, waiting.notBefore);
      }
      wait(Math.max(POLL_MILLIS, next - now));
    }
  }

  public synchronized void release(Walk walk) {
    walk.busy = false;
    walk.sliceMillis += clock.getAsLong() - walk.takenAt;
    if (walk.sliceMillis >= SLICE_MILLIS) {
      walk.sliceMillis = 0;
      walk.lengthy = true;
      walk.growth.sliceEnded();
      walk.ticket = ++tickets;
    } else if (walk.failedLast()) {
      walk.ticket = ++tickets;
    }
    checksumming &= walk.kind() != Walk.Kind.CHECKSUM;
    checksumsRestUntil = Math.max(checksumsRestUntil, walk.restUntil);
    metrics.tablesToCopy().set(all().filter(other -> other.kind() == Walk.Kind.COPY).count());
    notifyAll();
  }

  /** Notes a range as done. Returns the cursor that says so. */
  public synchronized Cursor advance(Walk walk, @Nullable Row upTo) {
    walk.advance(upTo);
    if (upTo != null && !upTo.equals(walk.span.upTo())) {
      return cursor();
    }
    if (walk.purpose == Walk.Purpose.REPAIR && walk.kind() == Walk.Kind.COPY) {
      add(new Walk(walk.table(), Walk.Kind.CHECKSUM, walk.purpose, walk.span, walk.keyShape));
    }
    if (walk.purpose == Walk.Purpose.SWEEP && !sweep.isEmpty()) {
      finished.remove(walk.table());
      finished.put(walk.table(), clock.getAsLong());
    }
    return drop(walk);
  }

  /** Ends a walk. Returns the cursor that says so. */
  public synchronized Cursor drop(Walk walk) {
    requested.remove(walk);
    if (sweep.remove(walk) && sweep.isEmpty()) {
      endSweep();
    }
    return cursor();
  }

  /** Takes a walk out of the sweep, to go on after a rest. Returns the cursor that says so. */
  public synchronized Cursor stall(Walk walk, Duration rest) {
    Cursor cursor = drop(walk);
    // Otherwise each of an operator's requests would add a walk that is tried again for ever.
    requested.removeIf(
        other ->
            other.stalled
                && !other.busy
                && does(other, walk.table(), walk.kind())
                && other.rest().equals(walk.rest()));
    walk.stallUntil(clock.getAsLong() + rest.toMillis());
    walk.ticket = ++tickets;
    requested.add(walk);
    return cursor;
  }

  /** Ends these tables' rests: DDL may have removed the cause, as by giving a table a key. */
  public synchronized void retryNow(Collection<TableId> changed) {
    all().filter(walk -> changed.contains(walk.table())).forEach(walk -> walk.notBefore = 0);
    notifyAll();
  }

  /** For a walk whose bounds are no keys. Returns true if it starts over, false if it ends. */
  public synchronized boolean discardBounds(Walk walk) {
    if (walk.span.upTo() != null) {
      drop(walk);
      return false;
    }
    walk.startOver();
    return true;
  }

  /** For a walk that cannot go on now: it waits if its table's definition may yet turn up. */
  public synchronized void postponeOrDrop(Walk walk, boolean definitionMissing) {
    if (definitionMissing && tables.mayExist(walk.table())) {
      walk.notBefore = clock.getAsLong() + POLL_MILLIS;
    } else {
      drop(walk);
    }
  }

  /** Copies a table from its start, unless that is about to happen anyway. */
  public synchronized void copyAgain(TableId table) {
    retryNow(List.of(table));
    if (all()
        .noneMatch(
            w -> does(w, table, Walk.Kind.COPY) && w.rest().equals(KeyRange.ALL) && !w.busy)) {
      add(new Walk(table, Walk.Kind.COPY, Walk.Purpose.REQUEST, KeyRange.ALL, ""));
    }
  }

  public synchronized boolean isCopying(TableId table) {
    return all().anyMatch(walk -> does(walk, table, Walk.Kind.COPY));
  }

  synchronized void add(Walk walk) {
    tickets++;
    walk.ticket = walk.purpose == Walk.Purpose.REPAIR ? -tickets : tickets;
    requested.add(walk);
    notifyAll();
  }

  /** Whether this is under way, or sure to come soon. */
  synchronized boolean plans(TableId table, Walk.Kind kind) {
    if (kind == Walk.Kind.CHECKSUM && firstPassAt != 0) {
      firstPassAt = 0;
      notifyAll();
    }
    startSweepIfDue();
    boolean passFollows = phase == Cursor.Sweep.COPY && checksumInterval > 0;
    return (kind == Walk.Kind.CHECKSUM && passFollows)
        || all().anyMatch(walk -> does(walk, table, kind));
  }

  private Stream<Walk> all() {
    return Stream.concat(requested.stream(), sweep.stream());
  }

  private static boolean does(Walk walk, TableId table, Walk.Kind kind) {
    return walk.kind() == kind && walk.table().equals(table);
  }

  /** A repair goes first for one slice; the sweep and other requests take turns. */
  private @Nullable Walk pick() {
    Walk asked = first(requested.stream(), requested);
    Walk swept = first(underWay(), sweep);
    if (asked == null || swept == null) {
      return asked == null ? swept : asked;
    } else if (asked.ticket < 0) {
      return asked;
    }
    sweepsTurn = !sweepsTurn;
    return sweepsTurn ? swept : asked;
  }

  private @Nullable Walk first(Stream<Walk> candidates, List<Walk> list) {
    long now = clock.getAsLong();
    boolean mayChecksum = !checksumming && checksumsRestUntil <= now;
    return candidates
        .filter(walk -> !walk.busy && walk.notBefore <= now)
        .filter(walk -> walk.kind() == Walk.Kind.COPY || mayChecksum)
        .sorted(Comparator.comparingLong(walk -> walk.ticket))
        .filter(walk -> !awaitsAncestor(walk, list))
        .findFirst()
        .orElse(null);
  }

  /**
   * The sweep's walks that may go on. A restart loses the work on all but the first few, which the
   * cursor holds, so the others get a single slice. That is enough for a small table.
   */
  private Stream<Walk> underWay() {
    Predicate<Walk> free = walk -> !awaitsAncestor(walk, sweep);
    Stream<Walk> first = sweep.stream().filter(free).limit(LOOKAHEAD);
    Stream<Walk> fresh =
        sweep.stream().filter(w -> !w.lengthy && !w.failedLast()).filter(free).limit(LOOKAHEAD);
    Stream<Walk> failing = sweep.stream().filter(Walk::failedLast);
    return Stream.concat(Stream.concat(first, fresh), failing);
  }

  /** A sink can run a cascade only through tables that it holds whole, so those go first. */
  private boolean awaitsAncestor(Walk walk, List<Walk> others) {
    if (walk.kind() != Walk.Kind.COPY) {
      return false;
    }
    Cascades cascades = tables.cascades();
    Set<TableId> above = new HashSet<>(cascades.ancestors(walk.table()));
    above.removeAll(cascades.descendants(walk.table()));
    return !above.isEmpty()
        && others.stream()
            .anyMatch(w -> w.kind() == Walk.Kind.COPY && !w.stalled && above.contains(w.table()));
  }

  private List<Walk> open() {
    return sweep.subList(0, Math.min(LOOKAHEAD, sweep.size()));
  }

  private Cursor cursor() {
    List<Cursor.Open> open =
        open().stream().map(w -> new Cursor.Open(w.table(), w.after, w.keyShape)).toList();
    return new Cursor(phase, open, sweep.size() > LOOKAHEAD, passEnded);
  }

  private void startSweepIfDue() {
    if (resumeFrom != null) {
      if (phase == Cursor.Sweep.COPY || (phase == Cursor.Sweep.CHECKSUM && checksumInterval > 0)) {
        resume(resumeFrom);
      }
      resumeFrom = null;
      if (sweep.isEmpty()) {
        phase = Cursor.Sweep.NONE;
      }
    }
    if (phase == Cursor.Sweep.NONE && checksumInterval > 0 && clock.getAsLong() >= nextPassAt()) {
      phase = Cursor.Sweep.CHECKSUM;
      List<TableId> order = tables.inCopyOrder();
      // Each pass begins with fresh schema records, so that sinks check their definitions too.
      tables.doubt(order);
      Set<TableId> carriedOver = carriedOver();
      order.stream()
          .filter(table -> !carriedOver.contains(table))
          .forEach(table -> sweep.add(sweepWalk(table, null, "")));
      if (sweep.isEmpty()) {
        endSweep();
      }
    }
  }

  /** The tables whose checksum an earlier sweep began and left among the requested walks. */
  private Set<TableId> carriedOver() {
    return requested.stream()
        .filter(walk -> walk.purpose == Walk.Purpose.SWEEP && walk.kind() == Walk.Kind.CHECKSUM)
        .map(Walk::table)
        .collect(Collectors.toSet());
  }

  private void recheckIfDue() {
    if (checksumInterval == 0) {
      return;
    }
    long now = clock.getAsLong();
    List<TableId> due =
        finished.entrySet().stream()
            .takeWhile(
                done -> now - done.getValue() >= Math.max(MIN_RECHECK_MILLIS, checksumInterval))
            .map(Map.Entry::getKey)
            .toList();
    if (!due.isEmpty()) {
      tables.doubt(due);
      for (TableId table : due) {
        finished.remove(table);
        add(new Walk(table, Walk.Kind.CHECKSUM, Walk.Purpose.SWEEP, KeyRange.ALL, ""));
      }
    }
  }

  /** A table that this misses, because DDL has changed the order, is asked for by the sinks. */
  private void resume(Cursor cursor) {
    List<TableId> order = tables.inCopyOrder();
    int last = -1;
    for (Cursor.Open open : cursor.open()) {
      sweep.add(sweepWalk(open.table(), open.after(), open.keyShape()));
      last = Math.max(last, order.indexOf(open.table()));
    }
    if (cursor.more()) {
      order.subList(last + 1, order.size()).forEach(table -> sweep.add(sweepWalk(table, null, "")));
    }
    if (!sweep.isEmpty()) {
      order.forEach(table -> finished.put(table, began));
      sweep.forEach(walk -> finished.remove(walk.table()));
    }
  }

  private Walk sweepWalk(TableId table, @Nullable Row after, String keyShape) {
    Walk.Kind kind = phase == Cursor.Sweep.COPY ? Walk.Kind.COPY : Walk.Kind.CHECKSUM;
    Walk walk = new Walk(table, kind, Walk.Purpose.SWEEP, new KeyRange(after, null), keyShape);
    walk.ticket = ++tickets;
    return walk;
  }

  private long nextPassAt() {
    // The interval may be Long.MAX_VALUE, for "never again".
    long pause = passEnded == 0 ? 0 : Math.min(checksumInterval, Long.MAX_VALUE - passEnded);
    return Math.max(firstPassAt, passEnded + pause);
  }

  private void endSweep() {
    if (phase == Cursor.Sweep.CHECKSUM) {
      passEnded = clock.getAsLong();
      metrics.checksumPasses().incrementAndGet();
    } else {
      // Sinks write more slowly than we read. The first to finish asks for the pass sooner.
      long now = clock.getAsLong();
      firstPassAt = now + Math.min(checksumInterval, SINKS_SLOWER_BY * (now - began));
    }
    phase = Cursor.Sweep.NONE;
    finished.clear();
  }
}
