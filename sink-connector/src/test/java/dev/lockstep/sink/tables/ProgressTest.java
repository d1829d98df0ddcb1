package dev.lockstep.sink.tables;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.position.Position;
import dev.lockstep.common.state.TableState;
import dev.lockstep.common.stream.Request;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.value.Row;
import dev.lockstep.common.wire.Json;
import java.util.List;
import org.junit.jupiter.api.Test;

class ProgressTest {
  private static final KeyOrder ORDER = (a, b) -> Long.compare((Long) a.get(0), (Long) b.get(0));

  private static final Position HERE = Position.parse("binlog.000001:4");

  private final Progress progress = syncing();

  @Test
  void countsOnlyWhatBeginsTheCopyAgain() {
    Progress table = syncing();
    table.redefined(false);
    table.markDiverged("a dead letter");
    assertThat(table.copies()).isZero();

    table.copyAgain("an operator", CopyCause.UNKNOWN);
    assertThat(table.copies()).isEqualTo(1);
  }

  @Test
  void aRejoiningTableOutlastsReplayedDdlButNoMissedChange() {
    progress.reconcile(false);
    progress.rejoin();
    progress.redefined(false);
    assertThat(progress.missedNoChange()).isTrue();

    progress.copyAgain("a cascade", CopyCause.MISSED_CHANGE);
    assertThat(progress.missedNoChange()).isFalse();
  }

  @Test
  void aCopyTakesOnlyRangesThatGoFurtherAndLeaveNoKeysOut() {
    assertThat(progress.wants(keys(10, 20), null, false, ORDER)).isFalse();
    progress.replaced(keys(null, 10), null, 10, ORDER);

    assertThat(progress.wants(keys(11, null), null, false, ORDER)).isFalse();
    assertThat(progress.wants(keys(null, 10), null, false, ORDER)).isFalse();
    assertThat(progress.wants(keys(5, 20), null, false, ORDER)).isTrue();
    assertThat(neededRanges()).containsExactly(needed(Request.Kind.COPY, keys(10, null)));

    progress.replaced(keys(10, null), null, 0, ORDER);
    assertThat(progress.state()).isEqualTo(TableState.COPIED);
  }

  @Test
  void aPassThatLeavesKeysOutVerifiesNothing() {
    progress.createdInStream();
    match(keys(10, null), keys(null, 10), keys(11, null));

    assertThat(progress.state()).isEqualTo(TableState.COPIED);
    assertThat(neededRanges()).containsExactly(needed(Request.Kind.CHECKSUM, keys(10, null)));
  }

  @Test
  void anotherSinksRecheckDoesNotSetAPassBack() {
    progress.createdInStream();
    match(keys(null, 10), keys(10, 20), keys(null, 10), keys(20, null));

    assertThat(progress.state()).isEqualTo(TableState.VERIFIED);
    assertThat(progress.proof().rowsVerified()).isEqualTo(3);
  }

  @Test
  void ddlEndsAPassThatIsUnderWay() {
    progress.createdInStream();
    match(keys(null, 10));
    progress.redefined(false);
    match(keys(10, null));

    assertThat(progress.state()).isEqualTo(TableState.COPIED);
  }

  @Test
  void aRepairInPiecesIsCheckedAgainAndThenNeedsAWholePass() {
    progress.createdInStream();
    match(keys(null, 10));
    progress.mismatched(keys(10, 20), null, null, ORDER);
    assertThat(progress.wants(keys(10, 15), null, false, ORDER)).isFalse();

    assertThat(progress.replaced(keys(10, 15), null, 1, ORDER)).isFalse();
    assertThat(neededRanges()).containsExactly(needed(Request.Kind.REPAIR, keys(15, 20)));
    assertThat(progress.replaced(keys(15, 20), null, 1, ORDER)).isTrue();
    assertThat(progress.state()).isEqualTo(TableState.DIVERGED);
    assertThat(neededRanges()).containsExactly(needed(Request.Kind.CHECKSUM, keys(10, 20)));

    match(keys(10, 20), keys(20, null));
    assertThat(progress.state()).isEqualTo(TableState.COPIED);
    assertThat(neededRanges()).containsExactly(needed(Request.Kind.CHECKSUM, KeyRange.ALL));
  }

  @Test
  void aRangeThatDiffersAfterItsRepairIsNotAskedForUntilARestart() {
    repair(keys(10, 20));
    progress.mismatched(keys(10, 20), null, null, ORDER);
    progress.mismatched(keys(5, 15), null, null, ORDER);

    assertThat(progress.state()).isEqualTo(TableState.DIVERGED);
    assertThat(neededRanges()).isEmpty();
    progress.work().retryRepairs();
    assertThat(neededRanges()).containsExactly(needed(Request.Kind.REPAIR, keys(10, 20)));
  }

  @Test
  void aRestartRepeatsARepairThatStillAwaitsItsRecheck() {
    repair(keys(10, 20));
    progress.work().retryRepairs();
    assertThat(neededRanges()).containsExactly(needed(Request.Kind.REPAIR, keys(10, 20)));
  }

  @Test
  void aMismatchThatReachesPastARepairedRangeDoesNotCountAgainstTheRepair() {
    repair(keys(10, 20));
    progress.mismatched(keys(10, 30), null, null, ORDER);

    assertThat(neededRanges()).containsExactly(needed(Request.Kind.CHECKSUM, keys(10, 20)));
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
        .isEqualTo(needed(Request.Kind.REPAIR, keys(63, 1000)));
  }

  @Test
  void aRepairUnderWaySurvivesBeingStored() {
    repair(keys(10, 20));

    Progress loaded = stored(progress);
    loaded.matched(keys(10, 20), null, 1, 1, ORDER);

    assertThat(loaded.state()).isEqualTo(TableState.COPIED);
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
    Progress adopted = syncing();
    adopted.reconcile(false);
    adopted.copyAgain("DDL", CopyCause.UNKNOWN);
    adopted = stored(adopted);
    assertThat(adopted.oldRows()).isEqualTo(OldRows.OWN);
    adopted.replaced(KeyRange.ALL, null, 1, ORDER);
    adopted.copyAgain("An operator", CopyCause.CONSENT);
    assertThat(adopted.oldRows()).isEqualTo(OldRows.DISPOSABLE);
  }

  @Test
  void ddlExcusesSavingOnlyWhereTheTableHasSimplyFollowedTheStream() {
    progress.createdInStream();
    progress.copyAgain("DDL", CopyCause.EXPLAINED);
    progress.copyAgain("A cascade", CopyCause.MISSED_CHANGE);
    assertThat(stored(progress).oldRows()).isEqualTo(OldRows.DISPOSABLE);

    progress.copyAgain("A reset", CopyCause.UNKNOWN);
    progress.copyAgain("DDL", CopyCause.EXPLAINED);
    assertThat(progress.oldRows()).isEqualTo(OldRows.OWN);
    assertThat(progress.mayHoldOwnRows()).isTrue();
  }

  @Test
  void aCascadeDoesNotSetAReconciliationBack() {
    progress.reconcile(false);
    match(keys(null, 10));

    progress.doubt();

    assertThat(neededRanges()).containsExactly(needed(Request.Kind.CHECKSUM, keys(10, null)));
    match(keys(10, null));
    assertThat(progress.state()).isEqualTo(TableState.COPYING);
    match(KeyRange.ALL);
    assertThat(progress.state()).isEqualTo(TableState.VERIFIED);
  }

  @Test
  void aCopyThatACascadeHasPutInDoubtEndsAndIsThenReconciled() {
    progress.nothingToSave();
    progress.replaced(keys(null, 10), null, 10, ORDER);

    progress.doubt();

    assertThat(neededRanges()).containsExactly(needed(Request.Kind.COPY, keys(10, null)));
    progress.replaced(keys(10, null), null, 10, ORDER);
    assertThat(neededRanges()).containsExactly(needed(Request.Kind.CHECKSUM, KeyRange.ALL));
    assertThat(stored(progress).oldRows()).isEqualTo(OldRows.FOLLOWED);
  }

  @Test
  void onlyAFirstCopyOfAnEarlierVersionGoesOnWithoutSaving() {
    progress.copyAgain("It is being copied.", CopyCause.UNKNOWN);
    assertThat(withoutTheNewFields().oldRows()).isEqualTo(OldRows.DISPOSABLE);
    progress.copyAgain("The source began a new stream.", CopyCause.UNKNOWN);
    assertThat(withoutTheNewFields().mayHoldOwnRows()).isTrue();
  }

  @Test
  void aCopyAndAReconciliationTakeTheSameRowsAndEndAlike() {
    Progress adopted = syncing();
    adopted.reconcile(false);
    for (Progress table : List.of(progress, adopted)) {
      table.replaced(keys(null, 10), null, 10, ORDER);
      assertThat(table.phase()).isInstanceOf(Phase.Syncing.class);
      table.replaced(keys(10, null), null, 5, ORDER);
      assertThat(table.phase()).isEqualTo(new Phase.Following(HERE));
      assertThat(table.rowsCopied()).isEqualTo(15);
    }
  }

  @Test
  void theEndOfAChunkDoesNotCountForACopyThatHasBegunAgainMeanwhile() {
    progress.replaced(keys(null, 10), null, 10, ORDER);
    progress.copyAgain("A cascade", CopyCause.MISSED_CHANGE);
    progress.replaced(keys(10, null), null, 10, ORDER);
    assertThat(neededRanges()).containsExactly(needed(Request.Kind.COPY, KeyRange.ALL));
  }

  @Test
  void aTableThatIsSetAsideForItsValuesTakesChangesAndResumesWithTheNextChunk() {
    progress.setAside("A value cannot be read.");
    progress.copyAgain("A cascade", CopyCause.MISSED_CHANGE);
    Progress loaded = stored(progress);
    assertThat(loaded.state()).isEqualTo(TableState.DIVERGED);
    assertThat(loaded.phase().since()).isEqualTo(HERE);
    loaded.replaced(keys(null, 10), null, 10, ORDER);
    assertThat(loaded.phase()).isEqualTo(new Phase.Syncing(HERE, OldRows.OWN, false));
  }

  @Test
  void aTableThatIsSetAsideForItsDefinitionResumesWithASchemaRecord() {
    progress.awaitSchema("DDL", CopyCause.UNKNOWN);
    progress.setAside("It is no InnoDB table.");
    assertThat(stored(progress).phase())
        .isEqualTo(new Phase.SetAside("It is no InnoDB table.", new Phase.Waiting(OldRows.OWN)));
    progress.takeChangesFrom(HERE);
    assertThat(progress.state()).isEqualTo(TableState.COPYING);
  }

  @Test
  void aTableThatTakesNoChangesStaysInItsPhaseWhateverIsFoundOutAboutItsRows() {
    progress.awaitSchema("DDL", CopyCause.UNKNOWN);
    progress.reconcile(true);
    assertThat(progress.phase()).isEqualTo(new Phase.Waiting(OldRows.OWN));

    progress.release();
    progress.redefined(true);
    progress.reconcile(true);
    assertThat(progress.phase()).isEqualTo(new Phase.Released());
  }

  @Test
  void aReleasedTableThatReturnsSavesWhatItsCopyDisplaces() {
    progress.createdInStream();
    progress.release();
    assertThat(progress.state()).isEqualTo(TableState.DIVERGED);
    progress.awaitSchema("It is back in the lists.", CopyCause.EXPLAINED);
    assertThat(progress.phase()).isEqualTo(new Phase.Waiting(OldRows.OWN));
  }

  private Progress withoutTheNewFields() {
    return read(Json.write(StoredProgress.of(progress)).replace(",\"uncompared\":true", ""), HERE);
  }

  private static Progress syncing() {
    return new Progress(new Phase.Syncing(HERE, OldRows.OWN, false));
  }

  private static Progress stored(Progress table) {
    return read(Json.write(StoredProgress.of(table)), table.phase().since());
  }

  private static Progress read(String json, Position since) {
    StoredProgress stored = Json.read(json, StoredProgress.class);
    return new Progress(stored.phase(since), stored);
  }

  private static NeededRange needed(Request.Kind kind, KeyRange keys) {
    return new NeededRange(kind, keys, null);
  }
}
