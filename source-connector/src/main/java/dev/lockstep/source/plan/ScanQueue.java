package dev.lockstep.source.plan;

import dev.lockstep.common.schema.Cascades;
import dev.lockstep.common.table.TableId;
import dev.lockstep.source.plan.TableScan.Kind;
import dev.lockstep.source.plan.TableScan.Purpose;
import java.time.Duration;
import java.time.InstantSource;
import java.util.HashSet;
import java.util.LinkedHashSet;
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

  private boolean passGoesNext;
  private boolean checksumming;
  private long checksumsPausedUntil;

  ScanQueue(SchemaCache tables, InstantSource clock) {
    this.tables = tables;
    this.clock = clock;
  }

  void request(ScanSpec spec) {
    (spec.purpose() == Purpose.REPAIR ? repairs : requested).add(new TableScan(spec, clock));
  }

  TableScan addToPass(ScanSpec spec) {
    TableScan scan = new TableScan(spec, clock);
    pass.add(scan);
    return scan;
  }

  void remove(TableScan scan) {
    repairs.remove(scan);
    requested.remove(scan);
    pass.remove(scan);
  }

  Stream<TableScan> all() {
    return Stream.concat(outsidePass(), pass.stream());
  }

  Stream<TableScan> outsidePass() {
    return Stream.concat(repairs.stream(), requested.stream());
  }

  /** Of the full pass's scans, only those in {@code runnable} and those that failed get a turn. */
  @Nullable TableScan take(Set<TableScan> runnable) {
    TableScan scan = firstReady(outsidePass());
    TableScan inPass =
        firstReady(pass.stream().filter(each -> each.turn.failedLast || runnable.contains(each)));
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
    checksumming &= scan.kind() != Kind.CHECKSUM;
    checksumsPausedUntil = Math.max(checksumsPausedUntil, scan.sizer().pausedUntil());
  }

  /** Puts a scan that is in no lane among the requested ones, to be retried after the delay. */
  void stall(TableScan scan, Duration delay) {
    // Otherwise each operator's request for a stalled table would add a scan that never ends.
    requested.removeIf(
        other ->
            other.turn.stalled
                && !other.turn.taken
                && other.isOf(scan.table(), scan.kind())
                && other.remaining().equals(scan.remaining()));
    scan.turn.stalled = true;
    delay(scan, delay);
    requested.add(scan);
  }

  void unstall(TableScan scan) {
    scan.turn.stalled = false;
  }

  void delay(TableScan scan, Duration delay) {
    scan.turn.notBefore = clock.millis() + delay.toMillis();
  }

  /** The earliest end of a delay outside the full pass, in epoch milliseconds. */
  long dueAt() {
    return outsidePass().mapToLong(scan -> scan.turn.notBefore).min().orElse(Long.MAX_VALUE);
  }

  /** A sink can apply a cascade only through fully copied tables, so ancestors are copied first. */
  boolean awaitsAncestor(TableScan scan) {
    if (scan.kind() != Kind.COPY) {
      return false;
    }
    Cascades cascades = tables.cascades();
    Set<TableId> above = new HashSet<>(cascades.ancestors(scan.table()));
    above.removeAll(cascades.descendants(scan.table()));
    return !above.isEmpty()
        && copies(pass.contains(scan) ? pass.stream() : outsidePass())
            .anyMatch(other -> !other.turn.stalled && above.contains(other.table()));
  }

  /** The tables of a cascade cycle may be read together, so they have one worker at a time. */
  private boolean isCycleBeingCopied(TableScan scan) {
    Set<TableId> cycle =
        scan.kind() == Kind.COPY ? tables.cascades().cycleWith(scan.table()) : Set.of();
    return !cycle.isEmpty()
        && copies(all())
            .filter(other -> other.turn.taken)
            .anyMatch(other -> cycle.contains(other.table()) || other.table().equals(scan.table()));
  }

  static Stream<TableScan> copies(Stream<TableScan> scans) {
    return scans.filter(scan -> scan.kind() == Kind.COPY);
  }

  private @Nullable TableScan firstReady(Stream<TableScan> lane) {
    long now = clock.millis();
    boolean mayChecksum = !checksumming && checksumsPausedUntil <= now;
    return lane.filter(scan -> !scan.turn.taken && scan.turn.notBefore <= now)
        .filter(scan -> scan.kind() == Kind.COPY || mayChecksum)
        .filter(scan -> !awaitsAncestor(scan) && !isCycleBeingCopied(scan))
        .findFirst()
        .orElse(null);
  }

  private void sendToBack(TableScan scan) {
    if (pass.remove(scan)) {
      pass.add(scan);
    } else if (repairs.remove(scan) || requested.remove(scan)) {
      requested.add(scan);
    }
  }
}
