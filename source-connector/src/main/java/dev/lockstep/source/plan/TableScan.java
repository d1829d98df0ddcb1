package dev.lockstep.source.plan;

import dev.lockstep.common.table.Buckets;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A scan of one key range of a table, chunk by chunk. One thread works on it at a time, and changes
 * the fields that {@link ScanScheduler} reads only through the scheduler.
 */
public final class TableScan {
  private static final int FIRST_ROWS = 2_000;
  private static final int FEW_ROWS = 1_000;
  private static final int MAX_ROWS = 20_000;
  private static final long TARGET_BYTES = 4 << 20;
  private static final long COPY_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

  private static final long CHECKSUM_NANOS = TimeUnit.MILLISECONDS.toNanos(40);

  /** With no change to delay, larger chunks save watermarks, records and the sinks' commits. */
  private static final long IDLE_CHECKSUM_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

  /**
   * While captured tables are changing, a checksum chunk's read time is multiplied by this. That
   * makes the next chunk smaller, and sets the pause before it.
   */
  private static final int LIVE_SLOWDOWN = 4;

  private static final int DISCARDS_BEFORE_HOLDING = 3;
  private static final int MAX_DISCARDS = 1000;

  /**
   * A scan stalls after discarding chunks for this long, since on a busy server {@link
   * #MAX_DISCARDS} would take too long to reach.
   */
  private static final long MAX_DISCARDING_MILLIS = 60_000;

  private static final int MAX_FAILURES = 4;

  /** What is read for each chunk: its rows, or their digest. */
  public enum Kind {
    COPY,
    CHECKSUM
  }

  /** Why the scan was scheduled. */
  public enum Purpose {
    FULL_PASS,
    REQUEST,
    REPAIR
  }

  /**
   * The plan for the next chunk.
   *
   * @param rows the most rows that it may have
   * @param paced false if it catches up with {@link TableGrowth}, and so is not throttled
   */
  public record Step(int rows, boolean paced) {}

  private final TableId table;
  private final Kind kind;
  final Purpose purpose;
  final KeyRange span;
  private final @Nullable Buckets buckets;

  /** The sink that has asked for it, if one has. */
  @Nullable String requester;

  @Nullable Row after;
  String keyShape;

  boolean busy;
  boolean postponed;
  long takenAt;
  long notBefore;

  /** The scan's place in its queue: the lowest goes first. */
  long ticket;

  /** How much of its current time slice the scan has used. */
  long sliceMillis;

  /** Whether the scan has used up at least one time slice. */
  boolean lengthy;

  /** Whether sinks were told that the scan is stalled, and it has emitted no chunk since. */
  boolean stalled;

  final TableGrowth growth = new TableGrowth();

  /** No checksum chunk of any table is read before this time, in epoch milliseconds. */
  long pausedUntil;

  private int rowLimit;
  private int chunksAtOnce = 1;
  private int slowRows;
  private long slowNanos;
  private long fixedNanos;
  private int discards;
  private long discardedSince;
  private int failures;
  private boolean boundsDiscarded;
  private boolean holdsStream;
  private boolean heldForLastChunk;
  private boolean inOnePiece;
  private boolean withoutVirtualColumns;
  private long cascadesSeen = -1;

  public TableScan(TableId table, Kind kind, Purpose purpose, KeyRange span, String keyShape) {
    this(table, kind, purpose, span, keyShape, null);
  }

  TableScan(
      TableId table,
      Kind kind,
      Purpose purpose,
      KeyRange span,
      String keyShape,
      @Nullable Buckets buckets) {
    this.buckets = buckets;
    this.table = table;
    this.kind = kind;
    this.purpose = purpose;
    this.span = span;
    this.after = span.after();
    this.keyShape = keyShape;
    // A repair should replace its key range in a single chunk.
    this.rowLimit = purpose == Purpose.REPAIR ? 2 * MAX_ROWS : FIRST_ROWS;
  }

  public TableId table() {
    return table;
  }

  public Kind kind() {
    return kind;
  }

  /** Null if it reads all rows of its range. */
  public @Nullable Buckets buckets() {
    return buckets;
  }

  public KeyRange remaining() {
    return new KeyRange(after, span.upTo());
  }

  /**
   * Restarts from the first row if the table's key has changed. Returns false if the scan has an
   * upper bound, which means nothing under the new key.
   */
  boolean useKeyShape(String currentKeyShape) {
    if (!currentKeyShape.equals(keyShape)) {
      if (span.upTo() != null) {
        return false;
      }
      after = null;
      keyShape = currentKeyShape;
    }
    return true;
  }

  /**
   * Whether a bound of {@link #remaining} came from a request or an offset, and may be malformed.
   */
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
   * Plans the next chunk.
   *
   * @param maxRows the most rows that the rate limit allows in a chunk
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
      growth.reduceBacklog(rows);
      pausedUntil = 0;
    }
  }

  /** How many chunks to read side by side. */
  public int chunksAtOnce() {
    return chunksAtOnce;
  }

  /**
   * Has a copy read one chunk more at once while reading takes longer than the stream needs for the
   * rows, and one fewer otherwise. A discarded chunk, as under heavy writes, takes it back to one.
   */
  public void noteWait(int chunks, long readNanos, long emitNanos) {
    chunksAtOnce =
        !copiesTable() || discards > 0 ? 1 : Math.max(1, chunks + (readNanos > emitNanos ? 1 : -1));
  }

  /** Whether the table grows faster than it can be read. */
  public boolean outrun() {
    return growth.outrun();
  }

  public long maxBytes() {
    return (purpose == Purpose.REPAIR ? 8 : 2) * TARGET_BYTES;
  }

  /**
   * Sets the next chunk's row limit, and any pause before it, from the last chunk's size and read
   * time.
   */
  void resize(int rows, long estimatedBytes, long took, boolean live, long now) {
    long nanos = took;
    if (live && kind == Kind.CHECKSUM) {
      nanos *= LIVE_SLOWDOWN;
      pausedUntil = now + TimeUnit.NANOSECONDS.toMillis(Math.min(nanos, COPY_NANOS));
    }
    double byTime =
        (double) (kind == Kind.COPY ? COPY_NANOS : live ? CHECKSUM_NANOS : IDLE_CHECKSUM_NANOS)
            / (nanos + 1);
    // A smaller chunk does not shorten a slow round trip to the server.
    double upToFew = Math.min((double) COPY_NANOS / (nanos + 1), (double) FEW_ROWS / (rows + 1));
    byTime = Math.max(Math.max(byTime, upToFew), 2.0 * fixedCost(rows, nanos) / (nanos + 1));
    double factor = Math.min(4, Math.min(byTime, (double) TARGET_BYTES / (estimatedBytes + 1)));
    // A read that was slow because of other load must not shrink chunks to nothing.
    double atLeast = estimatedBytes > TARGET_BYTES ? 1 : Math.max(1, rows / 2.0);
    rowLimit = (int) Math.min(MAX_ROWS, Math.max(atLeast, rows * factor));
  }

  /**
   * The time that a slow chunk takes however few rows it has, as when each read scans the whole
   * table; 0 if none is detected. It is detected when half as many rows take nearly as long.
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

  /** Returns whether so many chunks in a row were discarded that the scan should stall. */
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
   * Backs off after a failed read, such as a lock timeout. Returns whether so many reads in a row
   * have failed that the scan should stall.
   */
  boolean failed(long now) {
    int inARow = Math.min(MAX_FAILURES, failures + 1);
    failures = inARow;
    if (kind == Kind.CHECKSUM) {
      // Hashing large rows may have run into the socket's timeout, and would do so again.
      rowLimit = Math.max(1, rowLimit / 8);
    }
    notBefore = now + (500L << inARow);
    return inARow == MAX_FAILURES;
  }

  public boolean failedLast() {
    return failures > 0;
  }

  /**
   * Also resets the fallbacks, so the next attempt reads an ordinary chunk while the stream flows.
   */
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
    heldForLastChunk = holdsStream;
    holdsStream = false;
  }

  public boolean isRequested() {
    return purpose == Purpose.REQUEST;
  }

  /** Whether it reads every row, and so serves any sink that takes the table from its start. */
  boolean readsAll() {
    return purpose == Purpose.FULL_PASS
        || (purpose == Purpose.REQUEST && buckets == null && span.equals(KeyRange.ALL));
  }

  /** Whether a sink that asks for this scan can use any that {@link #readsAll} in its place. */
  boolean takesAnyWholeScan() {
    return purpose != Purpose.REPAIR && buckets == null && span.upTo() == null;
  }

  /** Whether the sink that asks for {@code wanted} should wait for this scan's chunks. */
  boolean answers(TableScan wanted) {
    if (kind != wanted.kind || !table.equals(wanted.table)) {
      return false;
    }
    // A stalled scan is retried after its delay. A new one would retry the table at each request.
    boolean standsFor = stalled || (requester != null && requester.equals(wanted.requester));
    return (Objects.equals(after, wanted.span.after())
            && (buckets == null || buckets.equals(wanted.buckets)))
        || (wanted.takesAnyWholeScan() && (readsAll() || (standsFor && takesAnyWholeScan())));
  }

  /** Whether this is a copy that is to go on to the table's end. */
  public boolean copiesTable() {
    return kind == Kind.COPY && purpose != Purpose.REPAIR && buckets == null;
  }

  /** Makes the next reads give NULL for virtual columns. Returns false if they do already. */
  public boolean skipVirtualColumns() {
    boolean changes = !withoutVirtualColumns;
    withoutVirtualColumns = true;
    return changes;
  }

  public boolean skipsVirtualColumns() {
    return withoutVirtualColumns;
  }

  public boolean holdsStream() {
    return holdsStream;
  }

  /**
   * Makes a copy restart and read the whole table as one chunk. Repairs and checksums ignore it.
   */
  public void restartInOnePiece() {
    inOnePiece = copiesTable();
    holdsStream |= inOnePiece;
  }

  /**
   * Whether the count of cascades that reach the table has risen since the last chunk began. While
   * it keeps rising, the scan goes on holding the stream, which saves reading each chunk twice.
   */
  public boolean reachedAgain(long cascades) {
    boolean again = cascadesSeen >= 0 && cascades > cascadesSeen;
    cascadesSeen = cascades;
    holdsStream |= again && heldForLastChunk;
    return again;
  }

  public boolean inOnePiece() {
    return inOnePiece;
  }
}
