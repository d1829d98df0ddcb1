package dev.lockstep.sink.tables;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonInclude.Include;
import com.fasterxml.jackson.annotation.JsonProperty;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.value.Row;
import dev.lockstep.sink.tables.PendingRange.Step;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A table's {@link Progress} in the JSON of {@code table_detail}, whose fields {@code
 * docs/internals/formats.md} describes. Only this record knows how they spell a {@link Phase} and a
 * {@link RangeWork}.
 */
public record StoredProgress(
    long copies,
    boolean copied,
    @Nullable Row copiedTo,
    long rowsCopied,
    boolean passOpen,
    @Nullable Row passTo,
    long rowsVerified,
    boolean verified,
    @JsonProperty("passSkipped") boolean passOwed,
    long lastVerified,
    @JsonProperty("suspects") List<PendingRange> differing,
    @JsonProperty("flaw") @Nullable String divergence,
    @Nullable String remark,
    long mismatches,
    long repairs,
    long generation,
    @JsonInclude(Include.NON_NULL) @Nullable String setAside,
    @JsonInclude(Include.NON_NULL) @Nullable Reconciliation reconciliation,
    @JsonInclude(Include.NON_NULL) @Nullable Relapses relapses,
    @JsonInclude(Include.NON_DEFAULT) boolean uncompared,
    @JsonInclude(Include.NON_NULL) @Nullable OldRows oldRows,
    @JsonInclude(Include.NON_NULL) @Nullable String saveFailure,
    @JsonProperty("x-rejoining") @JsonInclude(Include.NON_DEFAULT) boolean rejoining) {
  /** A reconciliation that is under way, or that is to follow the copy. */
  public record Reconciliation(
      @Nullable Row checkedTo, boolean checked, boolean needsPass, boolean allDiffered) {}

  static StoredProgress of(Progress progress) {
    Proof proof = progress.proof();
    PendingRange unreached = progress.work().unreached();
    Row reached = unreached == null ? null : unreached.done();
    boolean copied = progress.copied();
    boolean own = progress.oldRows() == OldRows.OWN;
    Reconciliation reconciliation =
        progress.reconciling() || progress.needsPass()
            ? new Reconciliation(
                copied ? reached : null,
                unreached == null,
                progress.needsPass(),
                progress.work().allDiffered())
            : null;
    return new StoredProgress(
        progress.copies(),
        copied,
        copied ? null : reached,
        progress.rowsCopied(),
        proof.passTo() != null,
        proof.passTo(),
        proof.rowsVerified(),
        proof.verified(),
        proof.passOwed(),
        proof.lastVerified(),
        progress.work().differing(),
        proof.divergence(),
        progress.remark(),
        proof.mismatches(),
        progress.repairs(),
        proof.generation(),
        progress.phase() instanceof Phase.SetAside aside ? aside.why() : null,
        reconciliation,
        proof.relapses(),
        own && !copied,
        own || (copied && reconciliation == null) ? null : progress.oldRows(),
        progress.saveFailure(),
        progress.rejoining());
  }

  /** Returns the phase of a table that is replicated. */
  Phase phase(@Nullable Position since) {
    Phase phase;
    if (since == null) {
      phase = new Phase.Waiting(rows());
    } else if (copied && reconciliation == null) {
      phase = new Phase.Following(since);
    } else {
      phase = new Phase.Syncing(since, rows(), reconciliation != null && reconciliation.needsPass);
    }
    return setAside == null ? phase : new Phase.SetAside(setAside, phase);
  }

  /** Format 2 and earlier may not say. Only a first copy is sure to have begun on no rows. */
  private OldRows rows() {
    if (oldRows != null) {
      return oldRows;
    }
    return !uncompared && !copied && copies <= 1 ? OldRows.DISPOSABLE : OldRows.OWN;
  }

  RangeWork work() {
    List<PendingRange> ranges = new ArrayList<>(differing);
    if (!copied) {
      ranges.add(0, new PendingRange(KeyRange.ALL, Step.COPY, copiedTo, null));
    } else if (reconciliation != null && !reconciliation.checked) {
      ranges.add(0, new PendingRange(KeyRange.ALL, Step.COMPARE, reconciliation.checkedTo, null));
    }
    return new RangeWork(ranges, reconciliation == null || reconciliation.allDiffered);
  }
}
