package dev.lockstep.source.plan;

/**
 * The keys that a table has gained during a walk, less those that the walk has made up for.
 *
 * <p>A walk makes up for them by ranges that no rate limit or pause applies to. Its other ranges
 * then all bring the table's end nearer, however fast the table grows.
 */
final class TableGrowth {
  private static final int LOSSES_UNTIL_OUTRUN = 12;

  private long accounted = -1;
  private long backlog;
  private long backlogAtLastSlice;
  private int losses;

  /** Takes the table's running count of new keys. Returns how many rows are to be made up for. */
  long backlog(long newKeys) {
    accounted = accounted < 0 ? newKeys : accounted;
    backlog = newKeys - accounted;
    return backlog;
  }

  void madeUp(long rows) {
    accounted += Math.min(rows, backlog);
  }

  void keptUp() {
    losses = 0;
  }

  void sliceEnded() {
    losses = backlog > backlogAtLastSlice ? losses + 1 : 0;
    backlogAtLastSlice = backlog;
  }

  /** Whether the walk has lost ground slice after slice, although nothing held it back. */
  boolean outrun() {
    return losses >= LOSSES_UNTIL_OUTRUN;
  }
}
