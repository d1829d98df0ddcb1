package dev.lockstep.sink.tables;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.position.Position;
import dev.lockstep.common.state.TableState;
import dev.lockstep.common.stream.Request;
import dev.lockstep.common.table.Buckets;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.sink.tables.PendingRange.Step;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One table's way through its life: its {@link Phase}, the {@link RangeWork} that is left, and the
 * {@link Proof} that checksums give. Every change of phase happens here.
 *
 * <p>A table that takes no changes always has all of its keys to copy. A syncing table becomes a
 * following one when its work is finished.
 */
public final class Progress {
  /**
   * Rows had to give way and could not be saved.
   *
   * @param room the room that there was; null once it is worth another try. It is not stored, so
   *     each start tries once more.
   */
  private record SaveFailure(String why, @Nullable Long room) {}

  private Phase phase;
  private RangeWork work;
  private final Proof proof;
  private @Nullable SaveFailure saveFailure;
  private @Nullable String remark;

  /**
   * Whether the table is being reconciled after it has taken every change since the stream began.
   */
  private boolean rejoining;

  /** How often the copy has begun. The command watches it to see that a recopy was taken up. */
  private long copies;

  private long rowsCopied;
  private long repairs;

  Progress(Phase first) {
    phase = first;
    work = RangeWork.allKeys(Step.COPY);
    proof = new Proof();
  }

  Progress(Phase phase, StoredProgress stored) {
    this.phase = phase;
    work = stored.work();
    proof = new Proof(stored);
    saveFailure = stored.saveFailure() == null ? null : new SaveFailure(stored.saveFailure(), null);
    remark = stored.remark();
    rejoining = stored.rejoining();
    copies = stored.copies();
    rowsCopied = stored.rowsCopied();
    repairs = stored.repairs();
  }

  // The moves between phases.

  /** Passes over the table's changes until a schema record, after which it is copied again. */
  public void awaitSchema(String why, CopyCause cause) {
    missChange();
    restart(new Phase.Waiting(cause.oldRowsOf(this)), Step.COPY, why);
  }

  /** Applies the stream's changes from here on. That ends any wait, and any setting aside. */
  void takeChangesFrom(Position here) {
    rejoining = false;
    phase = resumed();
    refuseChunksBefore(here);
  }

  /**
   * Takes no chunk that was begun before this point. Such a chunk leaves out the keys that changed
   * while it was read, and those changes were passed over, or written in a shape that is about to
   * end.
   */
  public void refuseChunksBefore(Position here) {
    enter(
        resumed() instanceof Phase.Following
            ? new Phase.Following(here)
            : new Phase.Syncing(here, phase.oldRows(), needsPass()));
  }

  /** Has all of the table's rows fetched again. */
  public void copyAgain(String why, CopyCause cause) {
    missChange();
    Position since = phase.since();
    if (since != null) {
      restart(new Phase.Syncing(since, cause.oldRowsOf(this), false), Step.COPY, why);
    } else if (waiting()) {
      awaitSchema(why, cause);
    }
  }

  /**
   * Has all of the table's rows compared with the source's, since any of them may be wrong. A table
   * that takes no changes is to be copied anyway.
   */
  public void reconcile(boolean needsPass) {
    Position since = phase.since();
    if (since != null) {
      restart(
          new Phase.Syncing(since, oldRows(), needsPass),
          Step.COMPARE,
          "It is being reconciled with the source.");
    }
  }

  /** The table had all of the source's rows at the position from which it takes changes. */
  public void rejoin() {
    rejoining = true;
  }

  /** A change of the source did not reach the table, so a row that differs may merely be stale. */
  public void missChange() {
    rejoining = false;
  }

  /** The table was made empty at the same point of the stream as on the source. */
  public void createdInStream() {
    copyAgain("", CopyCause.CONSENT);
    work = RangeWork.none();
    follow();
  }

  /** The table cannot be replicated until a schema record or a chunk shows that it can. */
  void setAside(String why) {
    rejoining = false;
    if (replicated()) {
      phase = new Phase.SetAside(why, resumed());
    }
  }

  void release() {
    phase = resumed();
    restart(new Phase.Released(), Step.COPY, "It is no longer replicated, and is left as it was.");
  }

  private void restart(Phase next, Step step, String why) {
    enter(next);
    work = RangeWork.allKeys(step);
    proof.withdraw();
    proof.diverged(null);
    copies++;
    rowsCopied = 0;
    remark = why;
    if (oldRows() == OldRows.DISPOSABLE) {
      saveFailure = null;
    }
  }

  private void follow() {
    rejoining = false;
    phase = new Phase.Following(requireNonNull(phase.since()));
    remark = null;
  }

  /**
   * Ends the syncing of a table that has no work left, unless it needs a clean pass. A range whose
   * repair has failed rules such a pass out, so that table follows, and is diverged.
   */
  private void followIfSynced() {
    if (syncing() && work.finished() && (!needsPass() || work.anyFailed())) {
      follow();
    }
  }

  /** A table that is set aside stays so, and resumes in the new phase. */
  private void enter(Phase next) {
    phase = phase instanceof Phase.SetAside aside ? new Phase.SetAside(aside.why(), next) : next;
  }

  private Phase resumed() {
    return phase instanceof Phase.SetAside aside ? aside.resumes() : phase;
  }

  // What gives reason to doubt the table.

  /** Any of the rows that the table holds so far may have become wrong. */
  public void compareAgain() {
    missChange();
    if (copied()) {
      reconcile(true);
    } else {
      copyAgain(
          "A cascade could reach it through a table that is being reconciled.",
          CopyCause.MISSED_CHANGE);
    }
  }

  /**
   * A cascade may have changed the table's rows unseen. A copy or a reconciliation that is under
   * way goes on, so that frequent cascades cannot keep it from its end, and then needs a clean
   * pass.
   */
  void doubt() {
    if (resumed() instanceof Phase.Following) {
      reconcile(true);
    } else if (copied() || requireNonNull(work.unreached()).done() != null) {
      proof.withdraw();
      work.forgetRechecks();
      requirePass();
    }
  }

  /** Only a pass that begins after this verifies the table. */
  public void withdrawProof(String why) {
    if (reconciling()) {
      doubt();
    } else {
      proof.withdraw();
    }
    remark = why;
  }

  /** The table is not verified until a pass ends, which may be the one under way. */
  public void cannotVerify(String why) {
    proof.suspend();
    remark = why;
  }

  /** The table is diverged until a whole pass is clean. */
  public void markDiverged(String why) {
    proof.withdraw();
    proof.diverged(why);
    if (reconciling()) {
      requirePass();
    }
  }

  /** DDL has changed the table. If it changed the key too, no remembered key means anything. */
  public void redefined(boolean keyChanged) {
    proof.withdraw();
    if (reconciling()) {
      reconcile(true);
    } else if (keyChanged && !copied()) {
      copyAgain("Its key changed during the copy.", CopyCause.MISSED_CHANGE);
    } else if (keyChanged && !work.isEmpty()) {
      work = RangeWork.allKeys(Step.REPLACE);
    }
  }

  private void requirePass() {
    enter(new Phase.Syncing(requireNonNull(phase.since()), phase.oldRows(), true));
  }

  // The work on ranges.

  /**
   * Returns what to ask the source for.
   *
   * @param repair whether ranges that a pass has found to differ are to be replaced
   * @param checksums whether a table that has no proof is to ask for one
   */
  public List<NeededRange> neededRanges(boolean repair, boolean checksums) {
    if (work.isEmpty() && !awaitsRoom()) {
      boolean asks = syncing() || (state() == TableState.COPIED ? checksums : proof.passOwed());
      KeyRange rest = new KeyRange(proof.passTo(), null);
      return asks ? List.of(new NeededRange(Request.Kind.CHECKSUM, rest, null)) : List.of();
    }
    return works(repair) ? work.needed(rechecks()) : List.of();
  }

  /** Whether the rows of this chunk would advance the table's work. */
  public boolean wants(KeyRange chunk, @Nullable Buckets buckets, boolean repair, KeyOrder order) {
    return works(repair) && work.takesRows(chunk, buckets, order);
  }

  private boolean works(boolean repair) {
    return !awaitsRoom() && (repair || syncing());
  }

  /** A repair is checked at once. Rows that a sync fetches are mostly left to the next pass. */
  private boolean rechecks() {
    return !syncing() || needsPass();
  }

  /**
   * Notes the rows of a chunk that was {@link #wants wanted}. Returns whether they end a repair.
   */
  public boolean replaced(KeyRange chunk, @Nullable Buckets buckets, long rows, KeyOrder order) {
    saveFailure = null;
    phase = resumed();
    boolean copying = !copied();
    int toRecheck = work.replaced(chunk, buckets, rechecks(), order);
    if (!syncing()) {
      repairs += toRecheck;
      return toRecheck > 0;
    }
    rowsCopied = copying && chunk.after() == null ? rows : rowsCopied + rows;
    if (copying && work.isEmpty() && needsPass()) {
      work = RangeWork.allKeys(Step.COMPARE);
      remark = null;
    }
    followIfSynced();
    return false;
  }

  /** Notes a checksum that equals the source's. Returns whether it ends a clean pass. */
  public boolean matched(
      KeyRange chunk, @Nullable Buckets buckets, long rows, long now, KeyOrder order) {
    work.matched(chunk, buckets, order);
    followIfSynced();
    if (buckets != null || !proof.matched(chunk, rows, now, !work.differing().isEmpty(), order)) {
      return false;
    }
    work = RangeWork.none();
    saveFailure = null;
    follow();
    return true;
  }

  /**
   * Notes a checksum that differs from the source's.
   *
   * @param buckets the checksum's own
   * @param differing those in which it differs; null for all
   */
  public void mismatched(
      KeyRange chunk, @Nullable Buckets buckets, @Nullable Buckets differing, KeyOrder order) {
    proof.mismatched(!syncing());
    if (work.unreached() == null) {
      proof.relapsed(chunk, !work.isEmpty());
    }
    work.mismatched(chunk, buckets, differing, order);
    followIfSynced();
  }

  // Which rows are saved before they give way.

  /** Returns where the table's rows have come from, as far as is known now. */
  public OldRows oldRows() {
    if (resumed() instanceof Phase.Following && !presumedEqual()) {
      return OldRows.OWN;
    }
    // A reconciliation keeps the rows that are right, so none of them is disposable.
    return phase.oldRows() == OldRows.DISPOSABLE && copied() ? OldRows.FOLLOWED : phase.oldRows();
  }

  /**
   * Whether the table may hold rows that exist nowhere else. Any table that is being reconciled
   * may, since the reconciliation has yet to show what it holds.
   */
  public boolean mayHoldOwnRows() {
    return reconciling() || oldRows() == OldRows.OWN;
  }

  public boolean rejoining() {
    return rejoining;
  }

  /** Whether a row can differ from the source's only because it was written on the target. */
  public boolean missedNoChange() {
    return rejoining || phase instanceof Phase.Following;
  }

  /** The target's table is empty, or all of its rows are saved already. */
  public void nothingToSave() {
    saveFailure = null;
    if (syncing()) {
      enter(new Phase.Syncing(requireNonNull(phase.since()), OldRows.DISPOSABLE, needsPass()));
    } else if (waiting()) {
      enter(new Phase.Waiting(OldRows.DISPOSABLE));
    }
  }

  /** The table takes no chunk until there is more than this much room for saved rows. */
  public void cannotSave(String why, long room) {
    proof.withdraw();
    saveFailure = new SaveFailure(why, room);
  }

  public boolean awaitsRoom() {
    return saveFailure != null && saveFailure.room() != null;
  }

  /** With more room the table asks for rows again. It stays diverged until a chunk is written. */
  public void noteRoom(long room) {
    if (saveFailure != null && saveFailure.room() != null && room > saveFailure.room()) {
      saveFailure = new SaveFailure(saveFailure.why(), null);
    }
  }

  public void forgetSaveFailure() {
    saveFailure = null;
  }

  /** Returns why rows that must give way cannot be saved, or null if nothing has failed. */
  public @Nullable String saveFailure() {
    return saveFailure == null ? null : saveFailure.why();
  }

  // Where the table stands.

  public Phase phase() {
    return phase;
  }

  public boolean isSetAside() {
    return phase instanceof Phase.SetAside;
  }

  boolean replicated() {
    return !(phase instanceof Phase.Released || phase instanceof Phase.Unwritten);
  }

  boolean waiting() {
    return resumed() instanceof Phase.Waiting;
  }

  private boolean syncing() {
    return resumed() instanceof Phase.Syncing;
  }

  boolean needsPass() {
    return resumed() instanceof Phase.Syncing syncing && syncing.needsPass();
  }

  /** Whether the table has rows for all of its keys, although some of them may be wrong. */
  public boolean copied() {
    return !work.beginsWith(Step.COPY);
  }

  public boolean reconciling() {
    return syncing() && copied();
  }

  /** Whether the table has all of its rows, and none is known or suspected to be wrong. */
  public boolean presumedEqual() {
    return resumed() instanceof Phase.Following && work.isEmpty() && proof.divergence() == null;
  }

  public TableState state() {
    if (saveFailure == null && (phase instanceof Phase.Waiting || phase instanceof Phase.Syncing)) {
      return TableState.COPYING;
    } else if (saveFailure != null || isSetAside() || !presumedEqual()) {
      return TableState.DIVERGED;
    }
    return proof.verified() ? TableState.VERIFIED : TableState.COPIED;
  }

  public void remark(String text) {
    remark = text;
  }

  @Nullable String remark() {
    return remark;
  }

  public Proof proof() {
    return proof;
  }

  public RangeWork work() {
    return work;
  }

  public long copies() {
    return copies;
  }

  public long rowsCopied() {
    return rowsCopied;
  }

  public long repairs() {
    return repairs;
  }
}
