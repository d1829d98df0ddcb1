package dev.lockstep.source.plan;

import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A pass over a span of one table's keys, range by range. One thread works on it at a time, and
 * changes what {@link ScanScheduler} reads only through that class.
 */
public final class TableScan {
  private static final int FIRST_ROWS = 2_000;
  private static final int FEW_ROWS = 1_000;
  private static final int MAX_ROWS = 20_000;
  private static final long TARGET_BYTES = 4 << 20;
  private static final long COPY_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

  private static final long CHECKSUM_NANOS = TimeUnit.MILLISECONDS.toNanos(40);

  /** Beside live changes, checksums take ranges this much shorter, and rest as much longer. */
  private static final int LIVE_SLOWDOWN = 4;

  private static final int DISCARDS_BEFORE_HOLDING = 3;
  private static final int MAX_DISCARDS = 1000;

  /** Void views that are slow, as on a busy server, are given up on after this time. */
  private static final long MAX_DISCARDING_MILLIS = 60_000;

  private static final int MAX_FAILURES = 4;

  /** What is read of each range. */
  public enum Kind {
    COPY,
    CHECKSUM
  }

  /** Who wants the walk. */
  public enum Purpose {
    FULL_PASS,
    REQUEST,
    REPAIR
  }

  /**
   * The next range.
   *
   * @param rows the most rows that it may have
   * @param paced false if it makes up for the table's {@link TableGrowth}, and so waits for nothing
   */
  public record Step(int rows, boolean paced) {}

  private final TableId table;
  private final Kind kind;
  final Purpose purpose;
  final KeyRange span;

  @Nullable Row after;
  String keyShape;

  boolean busy;
  long takenAt;
  long notBefore;

  /** Its place in the queue: the lowest goes first. */
  long ticket;

  /** How much of its current time slice it has used. */
  long sliceMillis;

  /** Whether it has used up a time slice. */
  boolean lengthy;

  /** Whether sinks were told that it cannot go on, and it has not gone on since. */
  boolean stalled;

  final TableGrowth growth = new TableGrowth();

  /** Until when no checksum of any table is to follow this one's last range. */
  long restUntil;

  private int rowLimit;
  private int slowRows;
  private long slowNanos;
  private long fixedNanos;
  private int discards;
  private long discardedSince;
  private int failures;
  private boolean boundsDiscarded;
  private boolean holdsStream;
  private boolean inOnePiece;
  private long cascadesSeen = -1;

  public TableScan(TableId table, Kind kind, Purpose purpose, KeyRange span, String keyShape) {
    this.table = table;
    this.kind = kind;
    this.purpose = purpose;
    this.span = span;
    this.after = span.after();
    this.keyShape = keyShape;
    // A repair should replace its range at one go.
    this.rowLimit = purpose == Purpose.REPAIR ? 2 * MAX_ROWS : FIRST_ROWS;
  }

  public TableId table() {
    return table;
  }

  public Kind kind() {
    return kind;
  }

  public KeyRange rest() {
    return new KeyRange(after, span.upTo());
  }

  /** Starts over if the table's key has changed. Returns false if the span has lost its meaning. */
  boolean adopt(String currentKeyShape) {
    if (!currentKeyShape.equals(keyShape)) {
      if (span.upTo() != null) {
        return false;
      }
      after = null;
      keyShape = currentKeyShape;
    }
    return true;
  }

  /** Whether a bound of {@link #rest} came from a request or an offset, and may be malformed. */
  public boolean hasGivenBounds() {
    Row from = after;
    return span.upTo() != null || (from != null && !boundsDiscarded && from.equals(span.after()));
  }

  void startOver() {
    after = null;
    boundsDiscarded = true;
  }

  int rowLimit() {
    return rowLimit;
  }

  /**
   * Plans the next range.
   *
   * @param maxRows the most rows that the rate limit allows a range
   * @param newKeys a running count of the keys that the table has gained
   */
  public Step next(int maxRows, long newKeys) {
    int paced = Math.min(rowLimit, maxRows);
    long backlog = span.upTo() == null ? growth.backlog(newKeys) : 0;
    return backlog < paced
        ? new Step(paced, true)
        : new Step((int) Math.min(rowLimit, backlog), false);
  }

  /** Notes how many rows were read for a step. */
  public void read(Step step, long rows) {
    if (step.paced()) {
      growth.keptUp();
    } else if (discards == 0) {
      growth.madeUp(rows);
      restUntil = 0;
    }
  }

  /** Whether the table grows faster than it can be read. */
  public boolean outrun() {
    return growth.outrun();
  }

  public long maxBytes() {
    return (purpose == Purpose.REPAIR ? 8 : 2) * TARGET_BYTES;
  }

  /** Sizes and times the next range by the bytes and the time that this one took. */
  void resize(int rows, long estimatedBytes, long took, boolean live, long now) {
    long nanos = took;
    if (live && kind == Kind.CHECKSUM) {
      nanos *= LIVE_SLOWDOWN;
      restUntil = now + TimeUnit.NANOSECONDS.toMillis(Math.min(nanos, COPY_NANOS));
    }
    double byTime = (double) (kind == Kind.COPY ? COPY_NANOS : CHECKSUM_NANOS) / (nanos + 1);
    // A slow round trip to the server is no shorter for a smaller range.
    double upToFew = Math.min((double) COPY_NANOS / (nanos + 1), (double) FEW_ROWS / (rows + 1));
    byTime = Math.max(Math.max(byTime, upToFew), 2.0 * fixedCost(rows, nanos) / (nanos + 1));
    double factor = Math.min(4, Math.min(byTime, (double) TARGET_BYTES / (estimatedBytes + 1)));
    // Time that the server spent on others must not shrink ranges to nothing.
    double atLeast = estimatedBytes > TARGET_BYTES ? 1 : Math.max(1, rows / 2.0);
    rowLimit = (int) Math.min(MAX_ROWS, Math.max(atLeast, rows * factor));
  }

  /**
   * What a slow range takes however few its rows are, as when each is a scan of the table; 0 if
   * nothing says so. It shows when half as many rows take nearly as long.
   */
  private long fixedCost(int rows, long nanos) {
    if (nanos <= COPY_NANOS) {
      fixedNanos = 0;
      slowRows = 0;
    } else if (fixedNanos > 0) {
      fixedNanos = Math.min(fixedNanos, nanos);
    } else if (slowRows == 0 || 2 * rows <= slowRows) {
      fixedNanos = slowRows > 0 && 4 * nanos > 3 * slowNanos ? nanos : 0;
      slowRows = rows;
      slowNanos = nanos;
    }
    return fixedNanos;
  }

  /** Returns whether so many views in a row have been void that the walk should stall. */
  boolean discarded(ChangeWindow.Conflict conflict, long now) {
    discardedSince = discards++ == 0 ? now : discardedSince;
    failures = 0;
    holdsStream |=
        conflict == ChangeWindow.Conflict.CASCADE
            || (conflict == ChangeWindow.Conflict.TOO_MANY_KEYS
                && discards >= DISCARDS_BEFORE_HOLDING);
    notBefore = now + Math.min(20, discards / 4);
    return discards > MAX_DISCARDS
        || (discards > 2 * DISCARDS_BEFORE_HOLDING && now - discardedSince > MAX_DISCARDING_MILLIS);
  }

  /**
   * Puts the next try off after a read that failed, as on a lock. Returns whether so many in a row
   * have that the walk should stall.
   */
  boolean failed(long now) {
    int inARow = Math.min(MAX_FAILURES, failures + 1);
    failures = inARow;
    notBefore = now + (500L << inARow);
    return inARow == MAX_FAILURES;
  }

  public boolean failedLast() {
    return failures > 0;
  }

  /** The next try begins in the cheapest way again. */
  void stallUntil(long time) {
    stalled = true;
    notBefore = time;
    discards = 0;
    holdsStream = false;
    inOnePiece = false;
    cascadesSeen = -1;
    growth.keptUp();
  }

  void advance(@Nullable Row upTo) {
    after = upTo;
    stalled = false;
    failures = 0;
    discards = 0;
    holdsStream = false;
  }

  public boolean holdsStream() {
    return holdsStream;
  }

  /** Makes a copy start over as one range. A repair keeps to its span. */
  public void restartInOnePiece() {
    inOnePiece = kind == Kind.COPY && purpose != Purpose.REPAIR;
    holdsStream |= inOnePiece;
  }

  /** Whether the count of cascades that reach the table has risen since the last range began. */
  public boolean reachedAgain(long cascades) {
    boolean again = cascadesSeen >= 0 && cascades > cascadesSeen;
    cascadesSeen = cascades;
    return again;
  }

  public boolean inOnePiece() {
    return inOnePiece;
  }
}
