package dev.lockstep.sink.tables;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonValue;
import dev.lockstep.common.state.SinkIdentity;
import dev.lockstep.common.stream.Request;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.value.Row;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How much of one table is copied and how much is verified. Both are prefixes of the key space. Any
 * chunk that extends a prefix without a gap advances it, whichever sink requested the chunk.
 */
public final class Progress {
  private static final int MAX_MISMATCHED = 64;

  /** As {@code table_status} shows it. */
  public enum State {
    COPYING,
    COPIED,
    VERIFIED,
    DIVERGED
  }

  /** A range that the table needs from the source. */
  public record NeededRange(Request.Kind kind, KeyRange keys) {}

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
  private List<MismatchedRange> mismatchedRanges = new ArrayList<>();

  /** Why the table is known to differ, where no checksum has said so. */
  private @Nullable String divergenceReason;

  /** Why the table cannot be replicated for now. */
  private @Nullable String setAside;

  private @Nullable String remark;
  private long mismatches;
  private long repairs;

  /** Rises when a change to the table invalidates the digests that are still being computed. */
  private long generation;

  /** The JSON in {@code table_detail}. Its components' names are part of the format. */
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
      @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable String setAside) {}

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
    mismatchedRanges = new ArrayList<>(stored.mismatchedRanges());
    divergenceReason = stored.divergenceReason();
    remark = stored.remark();
    mismatches = stored.mismatches();
    repairs = stored.repairs();
    generation = stored.generation();
    setAside = stored.setAside();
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
        mismatchedRanges,
        divergenceReason,
        remark,
        mismatches,
        repairs,
        generation,
        setAside);
  }

  public State state() {
    if (setAside != null) {
      return State.DIVERGED;
    } else if (!copied) {
      return State.COPYING;
    } else if (divergenceReason != null || !mismatchedRanges.isEmpty()) {
      return State.DIVERGED;
    }
    return verified ? State.VERIFIED : State.COPIED;
  }

  public @Nullable String reason() {
    if (setAside != null) {
      return SinkIdentity.SET_ASIDE + setAside;
    } else if (divergenceReason != null) {
      return divergenceReason;
    } else if (mismatchedRanges.stream()
        .anyMatch(mismatch -> mismatch.phase() == MismatchedRange.Phase.FAILED)) {
      return "A range differs again after its repair. Either something else writes to the table, or"
          + " the target computes one of its generated columns otherwise than the source"
          + " did. Remove the cause, then restart the task.";
    } else if (!mismatchedRanges.isEmpty()) {
      return mismatchedRanges.size() + " key range(s) differ from the source.";
    }
    return remark;
  }

  /** Forgets what the table holds, so that all of it is replaced. */
  public void copyAgain(String why) {
    invalidateProof();
    copies++;
    copied = false;
    copiedTo = null;
    rowsCopied = 0;
    mismatchedRanges = new ArrayList<>();
    divergenceReason = null;
    remark = why;
  }

  /** The table cannot be copied for now. Null once it can, which the next chunk shows too. */
  public void setAside(@Nullable String why) {
    setAside = why;
  }

  public boolean isSetAside() {
    return setAside != null;
  }

  /** The table was made empty at the same point of the stream as on the source. */
  public void createdInStream() {
    copyAgain("");
    copied = true;
    remark = null;
  }

  /** DDL has changed the table; if it changed the key too, no remembered key means anything. */
  public void redefined(boolean keyChanged) {
    invalidateProof();
    if (keyChanged && !copied) {
      copyAgain("Its key changed during the copy.");
    } else if (keyChanged && !mismatchedRanges.isEmpty()) {
      mismatchedRanges =
          new ArrayList<>(List.of(MismatchedRange.of(KeyRange.ALL, MismatchedRange.Phase.REPLACE)));
    }
  }

  /** The table is diverged until a whole pass is clean. */
  public void markDiverged(String why) {
    invalidateProof();
    divergenceReason = why;
  }

  public void remark(String text) {
    remark = text;
  }

  /**
   * Notes a checksum pass that was skipped, so that another is requested: the source may not start
   * one soon, or an operator may be waiting for it.
   */
  public void skipPass() {
    passSkipped = true;
  }

  /** Gives ranges whose repair failed one more try. */
  public void retryFailedRepairs() {
    mismatchedRanges.replaceAll(
        mismatch ->
            mismatch.phase() == MismatchedRange.Phase.FAILED
                ? MismatchedRange.of(mismatch.keys(), MismatchedRange.Phase.REPLACE)
                : mismatch);
  }

  private void invalidateProof() {
    generation++;
    verified = false;
    passOpen = false;
  }

  /** Whether replacing the range would advance the copy or a repair. */
  public boolean wants(KeyRange range, boolean repair, KeyOrder order) {
    if (copied) {
      return repair
          && mismatchedRanges.stream()
              .anyMatch(mismatch -> mismatch.awaits(MismatchedRange.Phase.REPLACE, range));
    }
    return order.startsBy(range.after(), copiedTo)
        && (copiedTo == null || !order.endsBy(range.upTo(), copiedTo));
  }

  /** Notes a range that was {@link #wants wanted}. Returns whether it finished a repair. */
  public boolean replaced(KeyRange range, long rows, KeyOrder order) {
    if (!copied) {
      setAside = null;
      rowsCopied = range.after() == null ? rows : rowsCopied + rows;
      copiedTo = range.upTo();
      copied = copiedTo == null;
      remark = copied ? null : remark;
      return false;
    }
    long before = repairs;
    for (int i = 0; i < mismatchedRanges.size(); i++) {
      MismatchedRange mismatch = mismatchedRanges.get(i);
      if (!mismatch.awaits(MismatchedRange.Phase.REPLACE, range)) {
        continue;
      }
      if (order.endsBy(mismatch.keys().upTo(), range.upTo())) {
        mismatchedRanges.set(i, MismatchedRange.of(mismatch.keys(), MismatchedRange.Phase.RECHECK));
        repairs++;
      } else {
        mismatchedRanges.set(
            i, new MismatchedRange(mismatch.keys(), MismatchedRange.Phase.REPLACE, range.upTo()));
      }
    }
    return repairs > before;
  }

  /** Notes a range that equals the source. Returns whether it finished a clean pass. */
  public boolean matched(KeyRange range, long rows, long now, KeyOrder order) {
    for (int i = mismatchedRanges.size() - 1; i >= 0; i--) {
      MismatchedRange mismatch = mismatchedRanges.get(i);
      if (!mismatch.awaits(MismatchedRange.Phase.RECHECK, range)) {
        continue;
      }
      if (order.endsBy(mismatch.keys().upTo(), range.upTo())) {
        mismatchedRanges.remove(i);
      } else {
        mismatchedRanges.set(
            i, new MismatchedRange(mismatch.keys(), MismatchedRange.Phase.RECHECK, range.upTo()));
      }
    }
    // A chunk at the start of the key space begins a new pass, unless the open pass is already past
    // its end. Such a chunk may only be the recheck of another sink's repair.
    if (range.after() == null && (!passOpen || !order.endsBy(range.upTo(), passTo))) {
      passOpen = true;
      rowsVerified = 0;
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
    mismatchedRanges.clear();
    divergenceReason = null;
    remark = null;
    return true;
  }

  /** Notes a range that differs from the source. */
  public void mismatched(KeyRange range, KeyOrder order) {
    mismatches++;
    verified = false;
    passOpen = false;
    for (int i = 0; i < mismatchedRanges.size(); i++) {
      MismatchedRange mismatch = mismatchedRanges.get(i);
      if (mismatch.awaits(MismatchedRange.Phase.RECHECK, range)
          && order.endsBy(range.upTo(), mismatch.keys().upTo())) {
        mismatchedRanges.set(i, MismatchedRange.of(mismatch.keys(), MismatchedRange.Phase.FAILED));
        return;
      }
    }
    for (MismatchedRange mismatch : mismatchedRanges) {
      // Any difference outside the known mismatched range is found by the pass after its repair.
      if (order.overlap(mismatch.keys(), range)) {
        return;
      }
    }
    if (mismatchedRanges.size() < MAX_MISMATCHED) {
      mismatchedRanges.add(MismatchedRange.of(range, MismatchedRange.Phase.REPLACE));
      return;
    }
    MismatchedRange last = mismatchedRanges.get(MAX_MISMATCHED - 1);
    if (last.phase() == MismatchedRange.Phase.REPLACE
        && order.endsBy(last.keys().upTo(), range.upTo())) {
      KeyRange wider = new KeyRange(last.keys().after(), range.upTo());
      mismatchedRanges.set(
          MAX_MISMATCHED - 1, new MismatchedRange(wider, last.phase(), last.done()));
    }
  }

  public List<NeededRange> neededRanges(boolean repair, boolean checksums) {
    if (!copied) {
      return List.of(new NeededRange(Request.Kind.COPY, new KeyRange(copiedTo, null)));
    } else if ((state() == State.COPIED && checksums)
        || (state() == State.VERIFIED && passSkipped)) {
      return List.of(
          new NeededRange(Request.Kind.CHECKSUM, new KeyRange(passOpen ? passTo : null, null)));
    }
    List<NeededRange> neededRanges = new ArrayList<>();
    for (MismatchedRange mismatch : mismatchedRanges) {
      if (repair && mismatch.phase() != MismatchedRange.Phase.FAILED) {
        boolean replace = mismatch.phase() == MismatchedRange.Phase.REPLACE;
        neededRanges.add(
            new NeededRange(
                replace ? Request.Kind.REPAIR : Request.Kind.CHECKSUM, mismatch.rest()));
      }
    }
    return neededRanges;
  }

  public boolean copied() {
    return copied;
  }

  /** Whether every row is held, and none is known to be wrong. */
  public boolean whole() {
    return copied && divergenceReason == null && mismatchedRanges.isEmpty();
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
