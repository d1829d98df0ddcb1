package dev.lockstep.sink.tables;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.stream.Request;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.value.Row;
import dev.lockstep.common.wire.Json;
import dev.lockstep.sink.tables.Progress.NeededRange;
import dev.lockstep.sink.tables.Progress.State;
import java.util.List;
import org.junit.jupiter.api.Test;

class ProgressTest {
  private static final KeyOrder ORDER = (a, b) -> Long.compare((Long) a.get(0), (Long) b.get(0));

  private final Progress progress = new Progress();

  @Test
  void countsOnlyWhatBeginsTheCopyAgain() {
    Progress table = new Progress();
    table.redefined(false);
    table.markDiverged("a dead letter");
    assertThat(table.copies()).isZero();

    table.copyAgain("an operator");
    assertThat(table.copies()).isEqualTo(1);
  }

  @Test
  void aCopyTakesOnlyRangesThatGoFurtherAndLeaveNoKeysOut() {
    assertThat(progress.wants(keys(10, 20), null, false, ORDER)).isFalse();
    progress.replaced(keys(null, 10), null, 10, ORDER);

    assertThat(progress.wants(keys(11, null), null, false, ORDER)).isFalse();
    assertThat(progress.wants(keys(null, 10), null, false, ORDER)).isFalse();
    assertThat(progress.wants(keys(5, 20), null, false, ORDER)).isTrue();
    assertThat(neededRanges()).containsExactly(new NeededRange(Request.Kind.COPY, keys(10, null)));

    progress.replaced(keys(10, null), null, 0, ORDER);
    assertThat(progress.state()).isEqualTo(State.COPIED);
  }

  @Test
  void aPassThatLeavesKeysOutVerifiesNothing() {
    progress.createdInStream();
    match(keys(10, null), keys(null, 10), keys(11, null));

    assertThat(progress.state()).isEqualTo(State.COPIED);
    assertThat(neededRanges())
        .containsExactly(new NeededRange(Request.Kind.CHECKSUM, keys(10, null)));
  }

  @Test
  void anotherSinksRecheckDoesNotSetAPassBack() {
    progress.createdInStream();
    match(keys(null, 10), keys(10, 20), keys(null, 10), keys(20, null));

    assertThat(progress.state()).isEqualTo(State.VERIFIED);
    assertThat(progress.rowsVerified()).isEqualTo(3);
  }

  @Test
  void ddlEndsAPassThatIsUnderWay() {
    progress.createdInStream();
    match(keys(null, 10));
    progress.redefined(false);
    match(keys(10, null));

    assertThat(progress.state()).isEqualTo(State.COPIED);
  }

  @Test
  void aRepairInPiecesIsCheckedAgainAndThenNeedsAWholePass() {
    progress.createdInStream();
    match(keys(null, 10));
    progress.mismatched(keys(10, 20), null, null, ORDER);
    assertThat(progress.wants(keys(10, 15), null, false, ORDER)).isFalse();

    assertThat(progress.replaced(keys(10, 15), null, 1, ORDER)).isFalse();
    assertThat(neededRanges()).containsExactly(new NeededRange(Request.Kind.REPAIR, keys(15, 20)));
    assertThat(progress.replaced(keys(15, 20), null, 1, ORDER)).isTrue();
    assertThat(progress.state()).isEqualTo(State.DIVERGED);
    assertThat(neededRanges())
        .containsExactly(new NeededRange(Request.Kind.CHECKSUM, keys(10, 20)));

    match(keys(10, 20), keys(20, null));
    assertThat(progress.state()).isEqualTo(State.COPIED);
    assertThat(neededRanges())
        .containsExactly(new NeededRange(Request.Kind.CHECKSUM, KeyRange.ALL));
  }

  @Test
  void aRangeThatDiffersAfterItsRepairIsNotAskedForUntilARestart() {
    repair(keys(10, 20));
    progress.mismatched(keys(10, 20), null, null, ORDER);
    progress.mismatched(keys(5, 15), null, null, ORDER);

    assertThat(progress.state()).isEqualTo(State.DIVERGED);
    assertThat(neededRanges()).isEmpty();
    progress.retryFailedRepairs();
    assertThat(neededRanges()).containsExactly(new NeededRange(Request.Kind.REPAIR, keys(10, 20)));
  }

  @Test
  void aMismatchThatReachesPastARepairedRangeDoesNotCountAgainstTheRepair() {
    repair(keys(10, 20));
    progress.mismatched(keys(10, 30), null, null, ORDER);

    assertThat(neededRanges())
        .containsExactly(new NeededRange(Request.Kind.CHECKSUM, keys(10, 20)));
  }

  @Test
  void aTableThatDiffersThroughoutIsCoveredByFewRanges() {
    progress.createdInStream();
    for (int key = 0; key < 1000; key++) {
      progress.mismatched(keys(key, key + 1), null, null, ORDER);
    }

    assertThat(neededRanges())
        .hasSize(64)
        .last()
        .isEqualTo(new NeededRange(Request.Kind.REPAIR, keys(63, 1000)));
  }

  @Test
  void aRepairUnderWaySurvivesBeingStored() {
    repair(keys(10, 20));

    Progress loaded = Json.read(Json.write(progress), Progress.class);
    loaded.matched(keys(10, 20), null, 1, 1, ORDER);

    assertThat(loaded.state()).isEqualTo(State.COPIED);
    assertThat(loaded.repairs()).isOne();
  }

  private void repair(KeyRange range) {
    progress.createdInStream();
    progress.mismatched(range, null, null, ORDER);
    progress.replaced(range, null, 1, ORDER);
  }

  private void match(KeyRange... ranges) {
    for (KeyRange range : ranges) {
      progress.matched(range, null, 1, 1, ORDER);
    }
  }

  private List<NeededRange> neededRanges() {
    return progress.neededRanges(true, true);
  }

  private static KeyRange keys(Integer after, Integer upTo) {
    return new KeyRange(
        after == null ? null : new Row(after.longValue()),
        upTo == null ? null : new Row(upTo.longValue()));
  }

  @Test
  void aCopyThatTakesThePlaceOfAReconciliationStillSavesWhatItDisplaces() {
    Progress adopted = new Progress();
    adopted.reconcile(false);
    adopted.copyAgain("DDL");
    adopted = Json.read(Json.write(adopted), Progress.class);
    assertThat(adopted.keepsRows()).isTrue();
    adopted.replaced(KeyRange.ALL, null, 1, ORDER);
    adopted.copyAgain("An operator", CopyCause.CONSENT);
    assertThat(adopted.keepsRows()).isFalse();
  }

  @Test
  void ddlExcusesSavingOnlyWhereTheTableHasSimplyFollowedTheStream() {
    progress.createdInStream();
    progress.copyAgain("DDL", CopyCause.SOURCE_DDL);
    progress.copyAgain("A cascade", CopyCause.MISSED_CHANGE);
    assertThat(Json.read(Json.write(progress), Progress.class).keepsRows()).isFalse();

    progress.copyAgain("A reset");
    progress.copyAgain("DDL", CopyCause.SOURCE_DDL);
    assertThat(progress.keepsRows()).isTrue();
    assertThat(progress.mayHoldOwnRows()).isTrue();
  }

  @Test
  void aCascadeDoesNotSetAReconciliationBack() {
    progress.reconcile(false);
    match(keys(null, 10));

    progress.doubt();

    assertThat(neededRanges())
        .containsExactly(new NeededRange(Request.Kind.CHECKSUM, keys(10, null)));
    match(keys(10, null));
    assertThat(progress.state()).isEqualTo(State.COPYING);
    match(KeyRange.ALL);
    assertThat(progress.state()).isEqualTo(State.VERIFIED);
  }

  @Test
  void aCopyThatACascadeHasPutInDoubtEndsAndIsThenReconciled() {
    progress.nothingToSave();
    progress.replaced(keys(null, 10), null, 10, ORDER);

    progress.doubt();

    assertThat(neededRanges()).containsExactly(new NeededRange(Request.Kind.COPY, keys(10, null)));
    progress.replaced(keys(10, null), null, 10, ORDER);
    assertThat(neededRanges())
        .containsExactly(new NeededRange(Request.Kind.CHECKSUM, KeyRange.ALL));
    assertThat(Json.read(Json.write(progress), Progress.class).cameFromTheStream()).isTrue();
  }

  @Test
  void onlyAFirstCopyOfAnEarlierReleaseGoesOnWithoutSaving() {
    progress.copyAgain("It is being copied.");
    assertThat(withoutTheNewFields().keepsRows()).isFalse();
    progress.copyAgain("The source began a new stream.");
    assertThat(withoutTheNewFields().mayHoldOwnRows()).isTrue();
  }

  private Progress withoutTheNewFields() {
    return Json.read(Json.write(progress).replace(",\"uncompared\":true", ""), Progress.class);
  }
}
