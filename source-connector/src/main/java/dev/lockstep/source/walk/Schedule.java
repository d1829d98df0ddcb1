package dev.lockstep.source.walk;

import dev.lockstep.common.rows.KeyRange;
import dev.lockstep.common.table.Cascades;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import dev.lockstep.source.SourceMetrics;
import dev.lockstep.source.offset.Cursor;
import dev.lockstep.source.view.KnownTables;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The walks that are to do. The sweep takes every table in turn, first to copy it and then for each
 * checksum pass, and survives a restart as the {@link Cursor}. Requested walks do not: a sink asks
 * again.
 */
public final class Schedule {
  /** How many of the sweep's tables may be under way, which bounds the cursor. */
  private static final int LOOKAHEAD = 4;

  private static final int SINKS_SLOWER_BY = 4;
  private static final long POLL_MILLIS = 20;

  private final long began = System.currentTimeMillis();
  private final KnownTables tables;
  private final long checksumInterval;
  private final SourceMetrics metrics;
  private final List<Walk> sweep = new ArrayList<>();
  private final List<Walk> requested = new ArrayList<>();
  private @Nullable Cursor resumeFrom;
  private Cursor.Sweep phase;
  private long passEnded;
  private long firstPassAt;
  private long checksumsRestUntil;
  private boolean checksumming;
  private boolean sweepsTurn;

  public Schedule(KnownTables tables, Cursor cursor, long checksumInterval, SourceMetrics metrics) {
    this.tables = tables;
    this.checksumInterval = checksumInterval;
    this.metrics = metrics;
    this.resumeFrom = cursor;
    this.phase = cursor.sweep();
    this.passEnded = cursor.passEnded();
  }

  /** Waits for a walk that can go on. The caller has it until {@link #release}. */
  public synchronized Walk take() throws InterruptedException {
    while (true) {
      startSweepIfDue();
      Walk walk = pick();
      if (walk != null) {
        walk.busy = true;
        checksumming |= walk.kind() == Walk.Kind.CHECKSUM;
        return walk;
      }
      boolean idle = sweep.isEmpty() && requested.isEmpty();
      long untilPass = nextPassAt() - System.currentTimeMillis();
      wait(!idle ? POLL_MILLIS : checksumInterval == 0 ? 0 : Math.max(POLL_MILLIS, untilPass));
    }
  }

  public synchronized void release(Walk walk) {
    walk.busy = false;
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
      requested.add(
          0, new Walk(walk.table(), Walk.Kind.CHECKSUM, walk.purpose, walk.span, walk.keyShape));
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

  /** For a walk that cannot go on now: it waits if its table's definition may yet turn up. */
  public synchronized void postponeOrDrop(Walk walk, boolean definitionMissing) {
    if (definitionMissing && tables.mayExist(walk.table())) {
      walk.notBefore = System.currentTimeMillis() + POLL_MILLIS;
    } else {
      drop(walk);
    }
  }

  /** Copies a table from its start, unless that is about to happen anyway. */
  public synchronized void copyAgain(TableId table) {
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
    requested.add(walk.purpose == Walk.Purpose.REPAIR ? 0 : requested.size(), walk);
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

  /** Repairs go first; the sweep and other requests take turns. */
  private @Nullable Walk pick() {
    Walk asked = first(requested);
    Walk swept = first(open());
    sweepsTurn = !sweepsTurn;
    return asked == null || (swept != null && sweepsTurn && asked.purpose != Walk.Purpose.REPAIR)
        ? swept
        : asked;
  }

  private @Nullable Walk first(List<Walk> candidates) {
    long now = System.currentTimeMillis();
    boolean mayChecksum = !checksumming && checksumsRestUntil <= now;
    for (Walk walk : candidates) {
      if (!walk.busy
          && walk.notBefore <= now
          && (walk.kind() == Walk.Kind.COPY ? !awaitsAncestor(walk, candidates) : mayChecksum)) {
        return walk;
      }
    }
    return null;
  }

  /** A sink can run a cascade only through tables that it holds whole, so those go first. */
  private boolean awaitsAncestor(Walk walk, List<Walk> others) {
    Cascades cascades = tables.cascades();
    Set<TableId> above = new HashSet<>(cascades.ancestors(walk.table()));
    above.removeAll(cascades.descendants(walk.table()));
    return !above.isEmpty()
        && others.stream().anyMatch(w -> w.kind() == Walk.Kind.COPY && above.contains(w.table()));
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
    if (phase == Cursor.Sweep.NONE
        && checksumInterval > 0
        && System.currentTimeMillis() >= nextPassAt()) {
      phase = Cursor.Sweep.CHECKSUM;
      List<TableId> order = tables.inCopyOrder();
      // Each pass begins with fresh schema records, so that sinks check their definitions too.
      tables.doubt(order);
      order.forEach(table -> sweep.add(sweepWalk(table, null, "")));
      if (sweep.isEmpty()) {
        endSweep();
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
  }

  private Walk sweepWalk(TableId table, @Nullable Row after, String keyShape) {
    Walk.Kind kind = phase == Cursor.Sweep.COPY ? Walk.Kind.COPY : Walk.Kind.CHECKSUM;
    return new Walk(table, kind, Walk.Purpose.SWEEP, new KeyRange(after, null), keyShape);
  }

  private long nextPassAt() {
    return Math.max(firstPassAt, passEnded + checksumInterval);
  }

  private void endSweep() {
    if (phase == Cursor.Sweep.CHECKSUM) {
      passEnded = System.currentTimeMillis();
      metrics.checksumPasses().incrementAndGet();
    } else {
      // Sinks write more slowly than we read. The first to finish asks for the pass sooner.
      long now = System.currentTimeMillis();
      firstPassAt = now + Math.min(checksumInterval, SINKS_SLOWER_BY * (now - began));
    }
    phase = Cursor.Sweep.NONE;
  }
}
