package dev.lockstep.source.walk;

import dev.lockstep.common.rows.KeyRange;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import dev.lockstep.source.view.Window;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A pass over a span of one table's keys, range by range. One thread works on it at a time. */
public final class Walk {
  private static final int FIRST_ROWS = 2_000;
  private static final int FEW_ROWS = 1_000;
  private static final int MAX_ROWS = 20_000;
  private static final long TARGET_WEIGHT = 4 << 20;
  private static final long COPY_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

  private static final long CHECKSUM_NANOS = TimeUnit.MILLISECONDS.toNanos(40);

  /** Beside live changes, checksums take ranges this much shorter, and rest as much longer. */
  private static final int YIELD = 4;

  private static final int VOIDS_BEFORE_HOLDING = 3;

  /** What is read of each range. */
  public enum Kind {
    COPY,
    CHECKSUM
  }

  /** Who wants the walk. */
  enum Purpose {
    SWEEP,
    REQUEST,
    REPAIR
  }

  private final TableId table;
  private final Kind kind;
  final Purpose purpose;
  final KeyRange span;

  // The schedule reads these for the cursor while another thread works on the walk.
  volatile @Nullable Row after;
  volatile String keyShape;

  boolean busy;
  long notBefore;

  /** Until when no checksum of any table is to follow this one's last range. */
  long restUntil;

  private int rowLimit;
  private int slowRows;
  private long slowNanos;
  private long fixedNanos;
  private int voids;
  private boolean holdsStream;
  private boolean inOnePiece;
  private long cascadesSeen = -1;

  Walk(TableId table, Kind kind, Purpose purpose, KeyRange span, String keyShape) {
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
  public boolean adopt(String currentKeyShape) {
    if (!currentKeyShape.equals(keyShape)) {
      if (span.upTo() != null) {
        return false;
      }
      after = null;
      keyShape = currentKeyShape;
    }
    return true;
  }

  public int rowLimit() {
    return rowLimit;
  }

  public long maxWeight() {
    return (purpose == Purpose.REPAIR ? 8 : 2) * TARGET_WEIGHT;
  }

  /** Sizes and times the next range by the bytes and the time that this one took. */
  public void resize(int rows, long weight, long took, boolean live) {
    long nanos = took;
    if (live && kind == Kind.CHECKSUM) {
      nanos *= YIELD;
      restUntil =
          System.currentTimeMillis() + TimeUnit.NANOSECONDS.toMillis(Math.min(nanos, COPY_NANOS));
    }
    double byTime = (double) (kind == Kind.COPY ? COPY_NANOS : CHECKSUM_NANOS) / (nanos + 1);
    // A slow round trip to the server is no shorter for a smaller range.
    double upToFew = Math.min((double) COPY_NANOS / (nanos + 1), (double) FEW_ROWS / (rows + 1));
    byTime = Math.max(Math.max(byTime, upToFew), 2.0 * fixedCost(rows, nanos) / (nanos + 1));
    double factor = Math.min(4, Math.min(byTime, (double) TARGET_WEIGHT / (weight + 1)));
    // Time that the server spent on others must not shrink ranges to nothing.
    double atLeast = weight > TARGET_WEIGHT ? 1 : Math.max(1, rows / 2.0);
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

  /** Returns how many views in a row have been void. */
  public int voided(Window.Fault fault) {
    voids++;
    holdsStream |=
        fault == Window.Fault.CASCADE
            || (fault == Window.Fault.TOO_MANY_KEYS && voids >= VOIDS_BEFORE_HOLDING);
    notBefore = System.currentTimeMillis() + Math.min(20, voids / 4);
    return voids;
  }

  void advance(@Nullable Row upTo) {
    after = upTo;
    voids = 0;
    holdsStream = false;
  }

  public boolean holdsStream() {
    return holdsStream;
  }

  /** Makes a copy start over as one range. A repair keeps to its span. */
  public void joinPieces() {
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
