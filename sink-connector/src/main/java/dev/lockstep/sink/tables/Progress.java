package dev.lockstep.sink.tables;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonValue;
import dev.lockstep.common.state.SinkIdentity;
import dev.lockstep.common.stream.Request;
import dev.lockstep.common.table.Buckets;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.value.Row;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * How much of one table is copied and how much is verified. Both are prefixes of the key space. Any
 * chunk that extends a prefix without a gap advances it, whichever sink requested the chunk.
 */
public final class Progress {
  /** While this many mismatched ranges wait for their rows, a reconciliation goes no further. */
  private static final int MAX_RECONCILING = 2048;

  /** As {@code table_status} shows it. */
  public enum State {
    COPYING,
    COPIED,
    VERIFIED,
    DIVERGED
  }

  /** A range that the table needs from the source. */
  public record NeededRange(Request.Kind kind, KeyRange keys, @Nullable Buckets buckets) {
    public NeededRange(Request.Kind kind, KeyRange keys) {
      this(kind, keys, null);
    }
  }

  /** What a copy finds in the table. The names are part of the format. */
  enum OldRows {
    /** There are none, or none that anyone needs, so the copy overwrites them. */
    DISPOSABLE,
    /** They came from the stream, as far as is known. The copy saves those that differ. */
    FOLLOWED,
    /** Some may exist nowhere else. The copy saves those that differ. */
    OWN,
    /** The stored state, of format 2 or earlier, does not say. They count as {@link #OWN}. */
    UNRECORDED
  }

  /** How often the copy was restarted. The CLI watches it to see that a request to copy was met. */
  private long copies;

  private boolean copied;
  private @Nullable Row copiedTo;
  private long rowsCopied;

  /** A pass has been clean from the first key up to {@code passTo}. */
  private boolean passOpen;

  private @Nullable Row passTo;
  private long rowsVerified;
  private boolean verified;
  private boolean passSkipped;
  private long lastVerified;
  private MismatchedRanges mismatchedRanges = new MismatchedRanges(List.of());

  /** Why the table is known to differ, where no checksum has said so. */
  private @Nullable String divergenceReason;

  /** Why the table cannot be replicated for now. */
  private @Nullable String setAside;

  private @Nullable Reconciliation reconciliation;

  /** It counts only while the table is being copied or reconciled. */
  private OldRows oldRows = OldRows.OWN;

  /** Why rows that must give way could not be saved. */
  private @Nullable String saveFailure;

  /**
   * The room that there was at that failure; null once it is worth another try. It is not stored,
   * so each attempt tries once more.
   */
  private @Nullable Long tooLittleRoom;

  private @Nullable Relapses relapses;
  private @Nullable String remark;
  private long mismatches;
  private long repairs;

  /** Rises when a change to the table invalidates the digests that are still being computed. */
  private long generation;

  /**
   * The JSON in {@code table_detail}. Its components' names are part of the format.
   *
   * @param uncompared true if a copy finds {@link OldRows#OWN} rows
   * @param oldRows what else a copy finds; null once the table is copied and reconciled
   */
  record Stored(
      long copies,
      boolean copied,
      @Nullable Row copiedTo,
      long rowsCopied,
      boolean passOpen,
      @Nullable Row passTo,
      long rowsVerified,
      boolean verified,
      boolean passSkipped,
      long lastVerified,
      @JsonProperty("suspects") List<MismatchedRange> mismatchedRanges,
      @JsonProperty("flaw") @Nullable String divergenceReason,
      @Nullable String remark,
      long mismatches,
      long repairs,
      long generation,
      @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable String setAside,
      @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Reconciliation reconciliation,
      @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Relapses relapses,
      @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Boolean uncompared,
      @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable OldRows oldRows,
      @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable String saveFailure) {}

  public Progress() {}

  @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
  Progress(Stored stored) {
    copies = stored.copies();
    copied = stored.copied();
    copiedTo = stored.copiedTo();
    rowsCopied = stored.rowsCopied();
    passOpen = stored.passOpen();
    passTo = stored.passTo();
    rowsVerified = stored.rowsVerified();
    verified = stored.verified();
    passSkipped = stored.passSkipped();
    lastVerified = stored.lastVerified();
    mismatchedRanges = new MismatchedRanges(stored.mismatchedRanges());
    divergenceReason = stored.divergenceReason();
    remark = stored.remark();
    mismatches = stored.mismatches();
    repairs = stored.repairs();
    generation = stored.generation();
    setAside = stored.setAside();
    reconciliation = stored.reconciliation();
    relapses = stored.relapses();
    oldRows =
        stored.uncompared() != null
            ? OldRows.OWN
            : Objects.requireNonNullElse(stored.oldRows(), unrecorded());
    saveFailure = stored.saveFailure();
  }

  /** Only a table's first copy is sure to have begun on an empty table. */
  private OldRows unrecorded() {
    return (!copied && copies <= 1) ? OldRows.DISPOSABLE : OldRows.UNRECORDED;
  }

  @JsonValue
  Stored stored() {
    return new Stored(
        copies,
        copied,
        copiedTo,
        rowsCopied,
        passOpen,
        passTo,
        rowsVerified,
        verified,
        passSkipped,
        lastVerified,
        mismatchedRanges.all(),
        divergenceReason,
        remark,
        mismatches,
        repairs,
        generation,
        setAside,
        reconciliation,
        relapses,
        (!copied && oldRows == OldRows.OWN) ? true : null,
        ((!copied || reconciling()) && cameFromTheStream()) ? oldRows : null,
        saveFailure);
  }

  public State state() {
    if (setAside != null || saveFailure != null) {
      return State.DIVERGED;
    } else if (!copied || reconciling()) {
      return State.COPYING;
    } else if (divergenceReason != null || !mismatchedRanges.isEmpty()) {
      return State.DIVERGED;
    }
    return verified ? State.VERIFIED : State.COPIED;
  }

  public @Nullable String reason() {
    if (setAside != null) {
      return SinkIdentity.SET_ASIDE + setAside;
    } else if (saveFailure != null) {
      return saveFailure;
    } else if (reconciling()) {
      return otherWriter() == null ? remark : otherWriter();
    } else if (divergenceReason != null) {
      return divergenceReason;
    } else if (mismatchedRanges.anyFailed()) {
      return "A range differs again after its repair. Either something else writes to the table, or"
          + " the target computes one of its generated columns otherwise than the source"
          + " did. Remove the cause, then restart the task.";
    } else if (!mismatchedRanges.isEmpty()) {
      return mismatchedRanges.all().size()
          + " key range(s) differ from the source."
          + (otherWriter() == null ? "" : " " + otherWriter());
    }
    return remark != null ? remark : otherWriter();
  }

  /** A warning, if the table differs pass after pass. */
  public @Nullable String otherWriter() {
    return relapses == null ? null : relapses.warning();
  }

  /** Has all of the table replaced. The rows that differ from the source's are saved first. */
  public void copyAgain(String why) {
    copyAgain(why, CopyCause.UNKNOWN);
  }

  /** Has all of the table replaced. */
  public void copyAgain(String why, CopyCause cause) {
    oldRows =
        switch (cause) {
          case UNKNOWN -> OldRows.OWN;
          case MISSED_CHANGE ->
              !cameFromTheStream() ? OldRows.OWN : copied ? OldRows.FOLLOWED : oldRows;
          case SOURCE_DDL -> mayHoldOwnRows() ? OldRows.OWN : OldRows.DISPOSABLE;
          case CONSENT -> OldRows.DISPOSABLE;
        };
    if (oldRows == OldRows.DISPOSABLE) {
      forgetSaveFailure();
    }
    invalidateProof();
    copies++;
    reconciliation = null;
    copied = false;
    copiedTo = null;
    rowsCopied = 0;
    mismatchedRanges.clear();
    divergenceReason = null;
    remark = why;
  }

  /**
   * The target's table has no rows, as when the sink has just created it, or all of them are saved
   * already. The copy that it awaits has nothing to save.
   */
  public void nothingToSave() {
    oldRows = OldRows.DISPOSABLE;
    forgetSaveFailure();
  }

  /**
   * Whether the table may hold rows that exist nowhere else. It is false for one that has simply
   * followed the stream.
   */
  public boolean mayHoldOwnRows() {
    return copied ? !whole() : oldRows == OldRows.OWN || oldRows == OldRows.UNRECORDED;
  }

  /**
   * Whether nothing suggests that a row came from anywhere but the stream. Unlike {@link
   * #mayHoldOwnRows}, it trusts a table that is being reconciled only for a cascade or a new shape.
   */
  public boolean cameFromTheStream() {
    return (copied && !reconciling())
        ? whole()
        : (oldRows == OldRows.DISPOSABLE || oldRows == OldRows.FOLLOWED);
  }

  /** Whether the table waits for an operator, since rows that must give way cannot be saved. */
  public boolean failedToSave() {
    return saveFailure != null;
  }

  /** The table takes no chunk until there is more than this much room for saved rows. */
  public void cannotSave(String why, long room) {
    invalidateProof();
    saveFailure = why;
    tooLittleRoom = room;
  }

  public boolean awaitsRoom() {
    return tooLittleRoom != null;
  }

  /** With more room the table asks for rows again. It stays diverged until a chunk is written. */
  public void noteRoom(long room) {
    if (tooLittleRoom != null && room > tooLittleRoom) {
      tooLittleRoom = null;
    }
  }

  public void forgetSaveFailure() {
    saveFailure = null;
    tooLittleRoom = null;
  }

  /** The table cannot be copied for now. Null once it can, which the next chunk shows too. */
  public void setAside(@Nullable String why) {
    setAside = why;
  }

  public boolean isSetAside() {
    return setAside != null;
  }

  /**
   * The table has rows, any of which may be wrong. Changes are applied to it as to a table that
   * differs.
   */
  public void reconcile(boolean needsPass) {
    copyAgain("", CopyCause.MISSED_CHANGE);
    copied = true;
    reconciliation = new Reconciliation(null, false, needsPass, true);
    remark = "It is being reconciled with the source.";
  }

  /** Any of the rows that it holds so far may have become wrong. */
  public void compareAgain() {
    if (copied) {
      reconcile(true);
    } else {
      copyAgain(
          "A cascade could reach it through a table that is being reconciled.",
          CopyCause.MISSED_CHANGE);
    }
  }

  /**
   * A cascade may have changed its rows unseen. A copy or a reconciliation that is under way goes
   * on, so that frequent cascades cannot keep it from the table's end. The copy is then reconciled,
   * and the reconciliation needs a clean pass.
   */
  public void doubt() {
    if (!copied) {
      reconciliation = copiedTo == null ? null : new Reconciliation(null, false, true, true);
      return;
    } else if (reconciliation == null) {
      reconcile(true);
      return;
    }
    invalidateProof();
    mismatchedRanges.forgetRechecks();
    reconciliation = reconciliation.needingPass();
  }

  /** Only a pass that begins after this verifies the table. */
  public void withdrawProof(String why) {
    if (reconciling()) {
      doubt();
    } else {
      invalidateProof();
    }
    remark = why;
  }

  /** The table is not verified until a pass ends. One that is under way may go on. */
  public void cannotVerify(String why) {
    verified = false;
    remark = why;
  }

  /**
   * Whether each chunk so far of a reconciliation has differed throughout, from the first key on.
   */
  public boolean differsFromTheStart() {
    return reconciliation != null && reconciliation.allDiffered() && !reconciliation.checked();
  }

  /** Takes the keys that a reconciliation has not compared yet to differ too. */
  public void fetchTheRest() {
    mismatchedRanges.addUnchecked(
        new KeyRange(requireNonNull(reconciliation).checkedTo(), null), null);
    reconciliation = reconciliation.upTo(null, true);
  }

  /** Whether a checksum of whole keys can tell it nothing, since it waits for all of them. */
  public boolean fetchesAll() {
    return reconciliation != null
        && reconciliation.checked()
        && reconciliation.allDiffered()
        && mismatchedRanges.replacesToTheEnd();
  }

  /** Whether a chunk is to write only the rows that differ, and save those that it displaces. */
  public boolean keepsRows() {
    return copied || oldRows != OldRows.DISPOSABLE;
  }

  public boolean reconciling() {
    return reconciliation != null;
  }

  /** The table was made empty at the same point of the stream as on the source. */
  public void createdInStream() {
    copyAgain("");
    copied = true;
    forgetSaveFailure();
    remark = null;
  }

  /** DDL has changed the table; if it changed the key too, no remembered key means anything. */
  public void redefined(boolean keyChanged) {
    invalidateProof();
    if (keyChanged && !copied) {
      copyAgain("Its key changed during the copy.", CopyCause.MISSED_CHANGE);
    } else if (reconciling()) {
      reconcile(true);
    } else if (keyChanged && !mismatchedRanges.isEmpty()) {
      mismatchedRanges = new MismatchedRanges(List.of(MismatchedRange.of(KeyRange.ALL, null)));
    }
  }

  /** The table is diverged until a whole pass is clean. */
  public void markDiverged(String why) {
    invalidateProof();
    divergenceReason = why;
    if (reconciliation != null) {
      reconciliation = reconciliation.needingPass();
    }
  }

  public void remark(String text) {
    remark = text;
  }

  /**
   * Notes a checksum pass that was skipped or is owed, so that another is requested: the source may
   * not start one soon, or an operator may be waiting for it.
   */
  public void skipPass() {
    passSkipped = true;
  }

  /** Gives ranges whose repair failed one more try. */
  public void retryFailedRepairs() {
    mismatchedRanges.retryFailed();
  }

  private void invalidateProof() {
    generation++;
    verified = false;
    passOpen = false;
  }

  /** Whether replacing the range would advance the copy or a repair. */
  public boolean wants(KeyRange range, @Nullable Buckets buckets, boolean repair, KeyOrder order) {
    if (awaitsRoom()) {
      return false;
    } else if (copied) {
      return extendsReconciliation(range, buckets, order)
          || ((repair || reconciling()) && mismatchedRanges.awaitRows(range, buckets));
    }
    return buckets == null
        && order.startsBy(range.after(), copiedTo)
        && (copiedTo == null || !order.endsBy(range.upTo(), copiedTo));
  }

  private boolean extendsReconciliation(KeyRange range, @Nullable Buckets buckets, KeyOrder order) {
    return buckets == null && reconciliation != null && reconciliation.isExtendedBy(range, order);
  }

  /** False where a reconciliation's rows are taken as a copy's are, and left to the next pass. */
  private boolean rechecks() {
    return reconciliation == null || reconciliation.needsPass();
  }

  private void check(KeyRange range, @Nullable Buckets buckets, boolean differed, KeyOrder order) {
    if (extendsReconciliation(range, buckets, order)) {
      reconciliation = requireNonNull(reconciliation).upTo(range.upTo(), differed);
    }
    settle();
  }

  /**
   * Ends a reconciliation that has nothing left to fetch. A range whose repair has failed leaves
   * the table diverged.
   */
  private void settle() {
    if (reconciliation != null
        && reconciliation.checked()
        && mismatchedRanges.allFailed()
        && !(reconciliation.needsPass() && mismatchedRanges.isEmpty())) {
      reconciliation = null;
      remark = null;
    }
  }

  /** Notes a range that was {@link #wants wanted}. Returns whether it finished a repair. */
  public boolean replaced(KeyRange range, @Nullable Buckets buckets, long rows, KeyOrder order) {
    forgetSaveFailure();
    if (!copied) {
      setAside = null;
      rowsCopied = range.after() == null ? rows : rowsCopied + rows;
      copiedTo = range.upTo();
      copied = copiedTo == null;
      remark = copied ? null : remark;
      return false;
    }
    int toRecheck = mismatchedRanges.replaced(range, buckets, rechecks(), order);
    int repaired = reconciling() ? 0 : toRecheck;
    repairs += repaired;
    rowsCopied += reconciling() ? rows : 0;
    check(range, buckets, true, order);
    return repaired > 0;
  }

  /** Notes a range that equals the source. Returns whether it finished a clean pass. */
  public boolean matched(
      KeyRange range, @Nullable Buckets buckets, long rows, long now, KeyOrder order) {
    mismatchedRanges.matched(range, buckets, order);
    check(range, buckets, false, order);
    if (buckets != null) {
      return false;
    }
    // A chunk at the start of the key space begins a new pass, unless the open pass is already past
    // its end. Such a chunk may only be the recheck of another sink's repair.
    if (range.after() == null && (!passOpen || !order.endsBy(range.upTo(), passTo))) {
      passOpen = true;
      rowsVerified = 0;
      relapses = relapses == null || !mismatchedRanges.isEmpty() ? relapses : relapses.atNewPass();
    } else if (!passOpen
        || !order.startsBy(range.after(), passTo)
        || order.endsBy(range.upTo(), passTo)) {
      return false;
    }
    rowsVerified += rows;
    passTo = range.upTo();
    if (passTo != null) {
      return false;
    }
    passOpen = false;
    verified = true;
    passSkipped = false;
    lastVerified = now;
    forgetSaveFailure();
    mismatchedRanges.clear();
    reconciliation = null;
    relapses = relapses == null ? null : relapses.afterCleanPass();
    divergenceReason = null;
    remark = null;
    return true;
  }

  /**
   * Notes a chunk that differs from the source.
   *
   * @param buckets the chunk's own
   * @param differing those in which it differs; null for all
   */
  public void mismatched(
      KeyRange range, @Nullable Buckets buckets, @Nullable Buckets differing, KeyOrder order) {
    verified = false;
    passOpen = false;
    mismatches += reconciling() ? 0 : 1;
    if (reconciliation == null || reconciliation.checked()) {
      relapses =
          Relapses.afterMismatch(
              relapses != null && range.after() == null && mismatchedRanges.isEmpty()
                  ? relapses.atNewPass()
                  : relapses);
    }
    if (mismatchedRanges.failRecheck(range, buckets, order)) {
      settle();
      return;
    }
    if (reconciliation != null && !reconciliation.checked()) {
      if (extendsReconciliation(range, buckets, order)
          && mismatchedRanges.backlog() < MAX_RECONCILING) {
        mismatchedRanges.addUnchecked(
            new KeyRange(reconciliation.checkedTo(), range.upTo()), differing);
        check(range, null, differing == null, order);
      }
      return;
    }
    mismatchedRanges.add(range, buckets != null ? buckets : differing, order);
  }

  public List<NeededRange> neededRanges(boolean repair, boolean checksums) {
    if (awaitsRoom()) {
      return List.of();
    } else if (!copied) {
      return List.of(new NeededRange(Request.Kind.COPY, new KeyRange(copiedTo, null)));
    } else if ((state() == State.COPIED && checksums)
        || (reconciliation != null && reconciliation.checked() && mismatchedRanges.isEmpty())
        || (passSkipped
            && state() != State.COPIED
            && !reconciling()
            && setAside == null
            && mismatchedRanges.isEmpty())) {
      return List.of(
          new NeededRange(Request.Kind.CHECKSUM, new KeyRange(passOpen ? passTo : null, null)));
    }
    List<NeededRange> neededRanges = new ArrayList<>();
    if (reconciliation != null
        && !reconciliation.checked()
        && mismatchedRanges.backlog() < MAX_RECONCILING / 2) {
      neededRanges.add(
          new NeededRange(Request.Kind.CHECKSUM, new KeyRange(reconciliation.checkedTo(), null)));
    }
    for (MismatchedRange mismatch : mismatchedRanges.all()) {
      if ((repair || reconciling()) && mismatch.phase() != MismatchedRange.Phase.FAILED) {
        boolean replace = mismatch.phase() == MismatchedRange.Phase.REPLACE;
        neededRanges.add(
            new NeededRange(
                !replace
                    ? Request.Kind.CHECKSUM
                    : rechecks() ? Request.Kind.REPAIR : Request.Kind.COPY,
                mismatch.rest(),
                mismatch.buckets()));
      }
    }
    return neededRanges;
  }

  public boolean copied() {
    return copied;
  }

  /** Whether every row is held, and none is known to be wrong. */
  public boolean whole() {
    return copied && !reconciling() && divergenceReason == null && mismatchedRanges.isEmpty();
  }

  public boolean passSkipped() {
    return passSkipped;
  }

  long copies() {
    return copies;
  }

  public long generation() {
    return generation;
  }

  public long rowsCopied() {
    return rowsCopied;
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

  public long repairs() {
    return repairs;
  }
}
