package dev.lockstep.source.plan;

/**
 * The backlog of a scan: the keys that its table has gained, less the rows read to catch up.
 *
 * <p>A scan catches up with chunks that no rate limit or pause applies to. Every throttled chunk
 * then brings the table's end nearer, however fast the table grows.
 */
public final class TableGrowth {
  private static final int GROWING_SLICES_UNTIL_OUTRUN = 12;

  private long accounted = -1;
  private long backlog;
  private long backlogAtLastSlice;
  private int growingSlices;

  /** Takes the table's running count of new keys. Returns how many rows the scan must catch up. */
  long backlog(long newKeys) {
    accounted = accounted < 0 ? newKeys : accounted;
    backlog = newKeys - accounted;
    return backlog;
  }

  void reduceBacklog(long rows) {
    accounted += Math.min(rows, backlog);
  }

  void keptUp() {
    growingSlices = 0;
  }

  void sliceEnded() {
    growingSlices = backlog > backlogAtLastSlice ? growingSlices + 1 : 0;
    backlogAtLastSlice = backlog;
  }

  /** Whether the backlog has grown in many consecutive time slices, despite unthrottled reads. */
  public boolean outrun() {
    return growingSlices >= GROWING_SLICES_UNTIL_OUTRUN;
  }
}
