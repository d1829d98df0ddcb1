package dev.lockstep.source.plan;

import dev.lockstep.source.plan.TableScan.Kind;
import dev.lockstep.source.plan.TableScan.Purpose;
import java.time.InstantSource;
import java.util.concurrent.TimeUnit;

/** Sizes and paces a scan's next chunk by the size and the read time of the one before. */
public final class ChunkSizer {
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

  /**
   * The plan for the next chunk.
   *
   * @param rows the most rows that it may have
   * @param paced false if it catches up with {@link TableGrowth}, and so is not throttled
   */
  public record Step(int rows, boolean paced) {}

  private final ScanSpec spec;
  private final InstantSource clock;
  private final TableGrowth growth = new TableGrowth();
  private int rowLimit;
  private int chunksAtOnce = 1;
  private long pausedUntil;
  private int slowRows;
  private long slowNanos;
  private long fixedNanos;

  ChunkSizer(ScanSpec spec, InstantSource clock) {
    this.spec = spec;
    this.clock = clock;
    // A repair should replace its key range in a single chunk.
    this.rowLimit = spec.purpose() == Purpose.REPAIR ? 2 * MAX_ROWS : FIRST_ROWS;
  }

  /**
   * Plans the next chunk.
   *
   * @param maxRows the most rows that the rate limit allows in a chunk
   * @param newKeys a running count of the keys that the table has gained
   */
  public Step next(int maxRows, long newKeys) {
    int paced = Math.min(rowLimit, maxRows);
    long backlog = spec.span().upTo() == null ? growth.backlog(newKeys) : 0;
    return backlog < paced
        ? new Step(paced, true)
        : new Step((int) Math.min(rowLimit, backlog), false);
  }

  /** Notes how many rows were read for a step, and whether they were discarded. */
  public void stepEnded(Step step, long rows, boolean discarded) {
    if (step.paced()) {
      growth.keptUp();
    } else if (!discarded) {
      growth.reduceBacklog(rows);
      pausedUntil = 0;
    }
  }

  public long maxBytes() {
    return (spec.purpose() == Purpose.REPAIR ? 8 : 2) * TARGET_BYTES;
  }

  /** How many chunks to read side by side. */
  public int chunksAtOnce() {
    return chunksAtOnce;
  }

  public void readAtOnce(int chunks) {
    chunksAtOnce = Math.max(1, chunks);
  }

  public TableGrowth growth() {
    return growth;
  }

  /** No checksum chunk of any table is to be read before this time, in epoch milliseconds. */
  long pausedUntil() {
    return pausedUntil;
  }

  /** Hashing large rows may have run into the socket's timeout, and would do so again. */
  public void readFailed() {
    if (spec.kind() == Kind.CHECKSUM) {
      rowLimit = Math.max(1, rowLimit / 8);
    }
  }

  /**
   * Takes the measures of a chunk.
   *
   * @param live whether captured tables are changing
   * @param restMillis what distant sinks need before the next checksum. The longer that is, the
   *     larger the next chunk may be.
   */
  public void resize(int rows, long estimatedBytes, long took, boolean live, long restMillis) {
    long nanos = took;
    long rest = TimeUnit.MILLISECONDS.toNanos(restMillis);
    if (spec.kind() == Kind.CHECKSUM) {
      nanos *= live ? LIVE_SLOWDOWN : 1;
      long pause = Math.max(rest, live ? Math.min(nanos, COPY_NANOS) : 0);
      pausedUntil = clock.millis() + TimeUnit.NANOSECONDS.toMillis(pause);
    }
    long checksumNanos =
        live ? Math.max(CHECKSUM_NANOS, Math.min(rest, COPY_NANOS)) : IDLE_CHECKSUM_NANOS;
    double byTime = (double) (spec.kind() == Kind.COPY ? COPY_NANOS : checksumNanos) / (nanos + 1);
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
}
