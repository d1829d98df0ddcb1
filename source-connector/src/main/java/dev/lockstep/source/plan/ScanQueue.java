package dev.lockstep.source.plan;

import dev.lockstep.common.schema.Cascades;
import dev.lockstep.common.table.TableId;
import dev.lockstep.source.plan.TableScan.Kind;
import dev.lockstep.source.plan.TableScan.Purpose;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides whose turn it is. Scans share the time in slices, so no table starves another. A repair
 * goes first for one slice; otherwise the full pass and the requested scans alternate. Only one
 * checksum runs at a time, and a table is copied after those that cascade to it.
 */
final class ScanQueue {
  /** How long a scan runs before it goes to the back of its lane. */
  private static final long SLICE_MILLIS = 5_000;

  /** What the queue knows of one scan. */
  static final class Turn {
    private boolean taken;
    private long takenAt;
    private long notBefore;
    private long sliceMillis;
    private boolean usedASlice;
    private boolean failedLast;
    private boolean stalled;

    /** Rises along each lane. */
    private long place;

    boolean taken() {
      return taken;
    }

    /** Whether the scan has neither used up a slice nor just failed. */
    boolean fresh() {
      return !usedASlice && !failedLast;
    }

    /** Whether sinks were told that the scan is stalled, and it has emitted no chunk since. */
    boolean stalled() {
      return stalled;
    }
  }

  private final SchemaCache tables;
  private final InstantSource clock;

  // Each lane has its scans in the order of their turns.
  private final Set<TableScan> repairs = new LinkedHashSet<>();
  private final Set<TableScan> requested = new LinkedHashSet<>();
  private final Set<TableScan> pass = new LinkedHashSet<>();

  // These spare a pass over all scans, of which there may be one for each table.
  private final Map<TableId, List<TableScan>> byTable = new HashMap<>();
  private final Set<TableScan> failedInPass = new HashSet<>();
  private int copies;
  private int copiesInPass;
  private long places;

  private boolean passGoesNext;
  private boolean checksumming;
  private long checksumsPausedUntil;

  ScanQueue(SchemaCache tables, InstantSource clock) {
    this.tables = tables;
    this.clock = clock;
  }

  void request(ScanSpec spec) {
    add(spec.purpose() == Purpose.REPAIR ? repairs : requested, new TableScan(spec, clock));
  }

  TableScan addToPass(ScanSpec spec) {
    TableScan scan = new TableScan(spec, clock);
    add(pass, scan);
    return scan;
  }

  private void add(Set<TableScan> lane, TableScan scan) {
    lane.add(scan);
    scan.turn.place = places++;
    byTable.computeIfAbsent(scan.table(), table -> new ArrayList<>()).add(scan);
    count(scan, 1);
  }

  /** Returns false if the scan is in no lane. */
  boolean remove(TableScan scan) {
    if (!of(scan.table()).contains(scan)) {
      return false;
    }
    count(scan, -1);
    repairs.remove(scan);
    requested.remove(scan);
    pass.remove(scan);
    failedInPass.remove(scan);
    byTable.computeIfPresent(
        scan.table(), (table, scans) -> scans.remove(scan) && scans.isEmpty() ? null : scans);
    return true;
  }

  private void count(TableScan scan, int change) {
    if (scan.kind() == Kind.COPY) {
      copies += change;
      copiesInPass += pass.contains(scan) ? change : 0;
    }
  }

  /** The table's scans in all lanes. The list does not change with the queue. */
  List<TableScan> of(TableId table) {
    return List.copyOf(byTable.getOrDefault(table, List.of()));
  }

  private boolean isInPass(TableScan scan) {
    return pass.contains(scan);
  }

  int copies() {
    return copies;
  }

  Stream<TableScan> outsidePass() {
    return Stream.concat(repairs.stream(), requested.stream());
  }

  /** Of the full pass's scans, only those in {@code runnable} and those that failed get a turn. */
  @Nullable TableScan take(Set<TableScan> runnable) {
    TableScan scan = copies > copiesInPass || mayChecksum() ? firstReady(outsidePass()) : null;
    TableScan inPass =
        firstReady(
            Stream.concat(runnable.stream(), failedInPass.stream())
                .sorted(Comparator.comparingLong(each -> each.turn.place)));
    if (scan == null) {
      scan = inPass;
    } else if (inPass != null && !repairs.contains(scan)) {
      passGoesNext = !passGoesNext;
      scan = passGoesNext ? inPass : scan;
    }
    if (scan != null) {
      scan.turn.taken = true;
      scan.turn.takenAt = clock.millis();
      checksumming |= scan.kind() == Kind.CHECKSUM;
    }
    return scan;
  }

  /** Takes a scan back from its worker, together with the delays that its last read asks for. */
  void giveBack(TableScan scan) {
    Turn turn = scan.turn;
    turn.taken = false;
    turn.failedLast = scan.retries().failedLast();
    turn.notBefore = Math.max(turn.notBefore, scan.retries().takeDueAt());
    turn.sliceMillis += clock.millis() - turn.takenAt;
    if (turn.sliceMillis >= SLICE_MILLIS) {
      turn.sliceMillis = 0;
      turn.usedASlice = true;
      scan.sizer().growth().sliceEnded();
      sendToBack(scan);
    } else if (turn.failedLast) {
      sendToBack(scan);
    }
    if (turn.failedLast && pass.contains(scan)) {
      failedInPass.add(scan);
    } else {
      failedInPass.remove(scan);
    }
    checksumming &= scan.kind() != Kind.CHECKSUM;
    checksumsPausedUntil = Math.max(checksumsPausedUntil, scan.sizer().pausedUntil());
  }

  /** Puts a scan that is in no lane among the requested ones, to be retried after the delay. */
  void stall(TableScan scan, Duration delay) {
    // Otherwise each operator's request for a stalled table would add a scan that never ends.
    for (TableScan other : of(scan.table())) {
      if (other.turn.stalled
          && !other.turn.taken
          && other.kind() == scan.kind()
          && other.remaining().equals(scan.remaining())) {
        remove(other);
      }
    }
    scan.turn.stalled = true;
    delay(scan, delay);
    add(requested, scan);
  }

  void unstall(TableScan scan) {
    scan.turn.stalled = false;
  }

  void delay(TableScan scan, Duration delay) {
    scan.turn.notBefore = clock.millis() + delay.toMillis();
  }

  /** The earliest end of a delay outside the full pass, in epoch milliseconds; 0 if one is over. */
  long dueAt() {
    long now = clock.millis();
    return outsidePass().anyMatch(scan -> scan.turn.notBefore <= now)
        ? 0
        : outsidePass().mapToLong(scan -> scan.turn.notBefore).min().orElse(Long.MAX_VALUE);
  }

  /** A sink can apply a cascade only through fully copied tables, so ancestors are copied first. */
  boolean awaitsAncestor(TableScan scan) {
    if (scan.kind() != Kind.COPY) {
      return false;
    }
    Cascades cascades = tables.cascades();
    if (cascades.leadingTo(scan.table()).isEmpty()) {
      return false;
    }
    Set<TableId> above = new HashSet<>(cascades.ancestors(scan.table()));
    above.removeAll(cascades.descendants(scan.table()));
    return copiesOf(above)
        .anyMatch(other -> !other.turn.stalled && isInPass(other) == isInPass(scan));
  }

  /** The tables of a cascade cycle may be read together, so they have one worker at a time. */
  private boolean isCycleBeingCopied(TableScan scan) {
    Set<TableId> cycle =
        scan.kind() == Kind.COPY ? tables.cascades().cycleWith(scan.table()) : Set.of();
    return !cycle.isEmpty()
        && Stream.concat(copiesOf(cycle), copiesOf(Set.of(scan.table())))
            .anyMatch(other -> other.turn.taken);
  }

  Stream<TableScan> copiesOf(Set<TableId> some) {
    return some.stream()
        .flatMap(table -> of(table).stream())
        .filter(scan -> scan.kind() == Kind.COPY);
  }

  private boolean mayChecksum() {
    return !checksumming && checksumsPausedUntil <= clock.millis();
  }

  private @Nullable TableScan firstReady(Stream<TableScan> lane) {
    long now = clock.millis();
    boolean mayChecksum = mayChecksum();
    return lane.filter(scan -> !scan.turn.taken && scan.turn.notBefore <= now)
        .filter(scan -> scan.kind() == Kind.COPY || mayChecksum)
        .filter(scan -> !awaitsAncestor(scan) && !isCycleBeingCopied(scan))
        .findFirst()
        .orElse(null);
  }

  private void sendToBack(TableScan scan) {
    Set<TableScan> lane = isInPass(scan) ? pass : requested;
    if (remove(scan)) {
      add(lane, scan);
    }
  }
}
