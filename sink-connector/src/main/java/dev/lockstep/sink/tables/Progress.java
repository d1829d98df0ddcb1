package dev.lockstep.sink.tables;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import dev.lockstep.common.stream.Request;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.value.Row;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How much of one table is copied and how much is proven. Both grow from the start of the key
 * space, by any range that leaves no keys out, whoever it was meant for.
 */
public final class Progress {
  private static final int MAX_SUSPECTS = 64;

  /** As {@code table_status} shows it. */
  public enum State {
    COPYING,
    COPIED,
    VERIFIED,
    DIVERGED
  }

  /** A range that the table needs from the source. */
  public record Lack(Request.Kind kind, KeyRange keys) {}

  /** How often the copy was begun again, by which an operator sees that a request was met. */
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
  private List<MismatchedRange> suspects = new ArrayList<>();

  /** Why the table is known to differ, where no checksum has said so. */
  private @Nullable String flaw;

  private @Nullable String remark;
  private long mismatches;
  private long repairs;

  /** Rises whenever a digest that is still being computed stops being worth anything. */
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
      List<MismatchedRange> suspects,
      @Nullable String flaw,
      @Nullable String remark,
      long mismatches,
      long repairs,
      long generation) {}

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
    suspects = new ArrayList<>(stored.suspects());
    flaw = stored.flaw();
    remark = stored.remark();
    mismatches = stored.mismatches();
    repairs = stored.repairs();
    generation = stored.generation();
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
        suspects,
        flaw,
        remark,
        mismatches,
        repairs,
        generation);
  }

  public State state() {
    if (!copied) {
      return State.COPYING;
    } else if (flaw != null || !suspects.isEmpty()) {
      return State.DIVERGED;
    }
    return verified ? State.VERIFIED : State.COPIED;
  }

  public @Nullable String reason() {
    if (flaw != null) {
      return flaw;
    } else if (suspects.stream()
        .anyMatch(suspect -> suspect.stage() == MismatchedRange.Stage.FAILED)) {
      return "A range differs again after its repair: something else may be writing to the table."
          + " Stop that, then restart the task.";
    } else if (!suspects.isEmpty()) {
      return suspects.size() + " key range(s) differ from the source.";
    }
    return remark;
  }

  /** Forgets what the table holds, so that all of it is replaced. */
  public void copyAgain(String why) {
    doubt();
    copies++;
    copied = false;
    copiedTo = null;
    rowsCopied = 0;
    suspects = new ArrayList<>();
    flaw = null;
    remark = why;
  }

  /** The table was made empty at the same point of the stream as on the source. */
  public void createdInStream() {
    copyAgain("");
    copied = true;
    remark = null;
  }

  /** DDL has changed the table; if it changed the key too, no remembered key means anything. */
  public void redefined(boolean keyChanged) {
    doubt();
    if (keyChanged && !copied) {
      copyAgain("Its key changed during the copy.");
    } else if (keyChanged && !suspects.isEmpty()) {
      suspects =
          new ArrayList<>(List.of(MismatchedRange.of(KeyRange.ALL, MismatchedRange.Stage.REPLACE)));
    }
  }

  /** The table is diverged until a whole pass is clean. */
  public void flawed(String why) {
    doubt();
    flaw = why;
  }

  public void remark(String text) {
    remark = text;
  }

  /** The pass may have been the last for a while, or an operator's, so another is asked for. */
  public void skipPass() {
    passSkipped = true;
  }

  /** Gives ranges whose repair failed one more try. */
  public void retryFailedRepairs() {
    suspects.replaceAll(
        s ->
            s.stage() == MismatchedRange.Stage.FAILED
                ? MismatchedRange.of(s.keys(), MismatchedRange.Stage.REPLACE)
                : s);
  }

  private void doubt() {
    generation++;
    verified = false;
    passOpen = false;
  }

  /** Whether replacing the range would bring the copy or a repair further. */
  public boolean wants(KeyRange range, boolean repair, KeyOrder order) throws SQLException {
    if (copied) {
      return repair
          && suspects.stream().anyMatch(s -> s.awaits(MismatchedRange.Stage.REPLACE, range));
    }
    return order.startsBy(range.after(), copiedTo)
        && (copiedTo == null || !order.endsBy(range.upTo(), copiedTo));
  }

  /** Notes a range that was {@link #wants wanted}. Returns whether it finished a repair. */
  public boolean replaced(KeyRange range, long rows, KeyOrder order) throws SQLException {
    if (!copied) {
      rowsCopied = range.after() == null ? rows : rowsCopied + rows;
      copiedTo = range.upTo();
      copied = copiedTo == null;
      remark = copied ? null : remark;
      return false;
    }
    long before = repairs;
    for (int i = 0; i < suspects.size(); i++) {
      MismatchedRange suspect = suspects.get(i);
      if (!suspect.awaits(MismatchedRange.Stage.REPLACE, range)) {
        continue;
      }
      if (order.endsBy(suspect.keys().upTo(), range.upTo())) {
        suspects.set(i, MismatchedRange.of(suspect.keys(), MismatchedRange.Stage.RECHECK));
        repairs++;
      } else {
        suspects.set(
            i, new MismatchedRange(suspect.keys(), MismatchedRange.Stage.REPLACE, range.upTo()));
      }
    }
    return repairs > before;
  }

  /** Notes a range that equals the source. Returns whether it finished a clean pass. */
  public boolean matched(KeyRange range, long rows, long now, KeyOrder order) throws SQLException {
    for (int i = suspects.size() - 1; i >= 0; i--) {
      MismatchedRange suspect = suspects.get(i);
      if (!suspect.awaits(MismatchedRange.Stage.RECHECK, range)) {
        continue;
      }
      if (order.endsBy(suspect.keys().upTo(), range.upTo())) {
        suspects.remove(i);
      } else {
        suspects.set(
            i, new MismatchedRange(suspect.keys(), MismatchedRange.Stage.RECHECK, range.upTo()));
      }
    }
    // A pass that is under way is not set back by one range at the start, as of another's repair.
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
    suspects.clear();
    flaw = null;
    remark = null;
    return true;
  }

  /** Notes a range that differs from the source. */
  public void mismatched(KeyRange range, KeyOrder order) throws SQLException {
    mismatches++;
    verified = false;
    passOpen = false;
    for (int i = 0; i < suspects.size(); i++) {
      MismatchedRange suspect = suspects.get(i);
      if (suspect.awaits(MismatchedRange.Stage.RECHECK, range)
          && order.endsBy(range.upTo(), suspect.keys().upTo())) {
        suspects.set(i, MismatchedRange.of(suspect.keys(), MismatchedRange.Stage.FAILED));
        return;
      }
    }
    for (MismatchedRange suspect : suspects) {
      // What lies outside the known range is found by the pass that follows its repair.
      if (order.overlap(suspect.keys(), range)) {
        return;
      }
    }
    if (suspects.size() < MAX_SUSPECTS) {
      suspects.add(MismatchedRange.of(range, MismatchedRange.Stage.REPLACE));
      return;
    }
    MismatchedRange last = suspects.get(MAX_SUSPECTS - 1);
    if (last.stage() == MismatchedRange.Stage.REPLACE
        && order.endsBy(last.keys().upTo(), range.upTo())) {
      KeyRange wider = new KeyRange(last.keys().after(), range.upTo());
      suspects.set(MAX_SUSPECTS - 1, new MismatchedRange(wider, last.stage(), last.done()));
    }
  }

  public List<Lack> lacks(boolean repair, boolean checksums) {
    if (!copied) {
      return List.of(new Lack(Request.Kind.COPY, new KeyRange(copiedTo, null)));
    } else if ((state() == State.COPIED && checksums)
        || (state() == State.VERIFIED && passSkipped)) {
      return List.of(new Lack(Request.Kind.CHECKSUM, new KeyRange(passOpen ? passTo : null, null)));
    }
    List<Lack> lacks = new ArrayList<>();
    for (MismatchedRange suspect : suspects) {
      if (repair && suspect.stage() != MismatchedRange.Stage.FAILED) {
        boolean replace = suspect.stage() == MismatchedRange.Stage.REPLACE;
        lacks.add(new Lack(replace ? Request.Kind.REPAIR : Request.Kind.CHECKSUM, suspect.rest()));
      }
    }
    return lacks;
  }

  public boolean copied() {
    return copied;
  }

  /** Whether every row is held, and none is known to be wrong. */
  public boolean whole() {
    return copied && flaw == null && suspects.isEmpty();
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
