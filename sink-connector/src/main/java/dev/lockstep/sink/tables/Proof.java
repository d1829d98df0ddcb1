package dev.lockstep.sink.tables;

import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.value.Row;
import org.jspecify.annotations.Nullable;

/**
 * What checksums have shown of one table. A pass is clean once matching checksums have covered all
 * keys in order, whichever sink asked for them.
 */
public final class Proof {
  /** The key up to which the pass under way is clean; null if no clean pass is under way. */
  private @Nullable Row passTo;

  private long rowsVerified;
  private boolean verified;
  private long lastVerified;
  private boolean passOwed;
  private long generation;
  private long mismatches;
  private @Nullable Relapses relapses;

  /** Why the table is known to differ, where no checksum has said so. */
  private @Nullable String divergence;

  Proof() {}

  Proof(StoredProgress stored) {
    passTo = stored.passOpen() ? stored.passTo() : null;
    rowsVerified = stored.rowsVerified();
    verified = stored.verified();
    lastVerified = stored.lastVerified();
    passOwed = stored.passOwed();
    generation = stored.generation();
    mismatches = stored.mismatches();
    relapses = stored.relapses();
    divergence = stored.divergence();
  }

  /**
   * Notes a range that equals the source. Returns whether it has ended a clean pass.
   *
   * @param repairing whether ranges from an earlier pass still differ
   */
  boolean matched(KeyRange range, long rows, long now, boolean repairing, KeyOrder order) {
    // A range that ends behind the pass may be the recheck of another sink's repair.
    if (!order.continues(range, passTo)) {
      return false;
    }
    if (range.after() == null) {
      rowsVerified = 0;
      beginPass(repairing);
    }
    rowsVerified += rows;
    passTo = range.upTo();
    if (passTo != null) {
      return false;
    }
    verified = true;
    lastVerified = now;
    passOwed = false;
    relapses = relapses == null ? null : relapses.afterCleanPass();
    divergence = null;
    return true;
  }

  /** Ends the pass under way, since a checksum differs. */
  void mismatched(boolean counts) {
    verified = false;
    passTo = null;
    mismatches += counts ? 1 : 0;
  }

  /** Notes that a range differs although the table should have been equal by now. */
  void relapsed(KeyRange range, boolean repairing) {
    if (range.after() == null) {
      beginPass(repairing);
    }
    relapses = Relapses.afterMismatch(relapses);
  }

  private void beginPass(boolean repairing) {
    if (relapses != null && !repairing) {
      relapses = relapses.atNewPass();
    }
  }

  /** Only a pass that begins after this can verify the table. */
  void withdraw() {
    generation++;
    verified = false;
    passTo = null;
  }

  /** The table is not verified until a pass ends, which may be the one under way. */
  void suspend() {
    verified = false;
  }

  /** Says why the table is known to differ until a pass is clean; null if it no longer is. */
  void diverged(@Nullable String why) {
    divergence = why;
  }

  /**
   * Notes a pass that was skipped or is owed, so that another is requested. The source may not
   * start one soon, and an operator may be waiting for it.
   */
  public void owePass() {
    passOwed = true;
  }

  public boolean passOwed() {
    return passOwed;
  }

  boolean verified() {
    return verified;
  }

  @Nullable Row passTo() {
    return passTo;
  }

  @Nullable String divergence() {
    return divergence;
  }

  @Nullable Relapses relapses() {
    return relapses;
  }

  /** Returns a warning if the table differs pass after pass, and otherwise null. */
  public @Nullable String otherWriter() {
    return relapses == null ? null : relapses.warning();
  }

  /** Rises when a change to the table invalidates the digests that are still being computed. */
  public long generation() {
    return generation;
  }

  public long rowsVerified() {
    return rowsVerified;
  }

  /** In epoch milliseconds; 0 if never. */
  public long lastVerified() {
    return lastVerified;
  }

  public long mismatches() {
    return mismatches;
  }
}
