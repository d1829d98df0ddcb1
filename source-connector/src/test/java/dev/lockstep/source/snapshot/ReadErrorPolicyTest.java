package dev.lockstep.source.snapshot;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.common.value.Row;
import dev.lockstep.source.plan.TableScan;
import dev.lockstep.source.plan.Tables;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class ReadErrorPolicyTest implements ReadErrorPolicy.Attempt {
  private final SQLException lockWait = new SQLException("timeout", "HY000", 1205);
  private final SQLException badValue = new SQLException("too large", "22003", 1690);
  private final SQLException unknownColumn = new SQLException("unknown", "42S22", 1054);

  private final TableScan scan = Tables.copy("orders", null);
  private final ReadErrorPolicy policy = new ReadErrorPolicy(scan, this);
  private final List<Stall> stalls = new ArrayList<>();
  private boolean reachedTable = true;
  private boolean redefined;
  private boolean boundsDiscarded;

  @Test
  void aLockedTableStallsAtTheFourthFailureInARow() throws Exception {
    for (int i = 0; i < 3; i++) {
      policy.failed(lockWait);
    }
    assertThat(stalls).isEmpty();
    policy.failed(lockWait);
    assertThat(stalls).containsExactly(Stall.LOCKED);
  }

  @Test
  void whatNoRetryCuresStallsAtOnce() throws Exception {
    policy.failed(new SQLException("discarded", "HY000", 1814));
    policy.aborted(new ReadAborted(Stall.heldTooLong(false)));
    policy.aborted(new ReadAborted(Stall.LOCKED));
    assertThat(stalls).containsExactly(Stall.NO_TABLESPACE, Stall.heldTooLong(false));
  }

  @Test
  void aLostConnectionCountsAgainstTheScanAndIsThrownOn() {
    SQLException lost = new SQLException("link failure", "08S01", 0);
    assertThatThrownBy(() -> policy.failed(lost)).isSameAs(lost);
    assertThat(scan.retries().failedLast()).isTrue();
  }

  @Test
  void aBadValueIsTriedWithoutVirtualColumnsBeforeTheTableIsSetAside() throws Exception {
    policy.failed(badValue);
    assertThat(scan.retries().skipsVirtualColumns()).isTrue();
    assertThat(stalls).isEmpty();
    policy.failed(badValue);
    assertThat(stalls).singleElement().matches(Stall::setsAside);
  }

  @Test
  void ddlDuringTheReadExplainsAnyError() throws Exception {
    redefined = true;
    policy.failed(unknownColumn);
    policy.failed(new IllegalStateException());
    assertThat(stalls).isEmpty();
    assertThat(scan.retries().failedLast()).isFalse();
  }

  @Test
  void aGivenBoundIsBlamedBeforeTheTable() throws Exception {
    new ReadErrorPolicy(Tables.copy("orders", new Row(7L)), this).failed(unknownColumn);
    assertThat(boundsDiscarded).isTrue();
    assertThat(stalls).isEmpty();
  }

  @Test
  void anErrorThatIsNotTheTablesEndsTheRun() {
    RuntimeException bug = new IllegalStateException();
    assertThatThrownBy(() -> policy.failed(bug)).isSameAs(bug);
    reachedTable = false;
    assertThatThrownBy(() -> policy.failed(unknownColumn)).isSameAs(unknownColumn);
    assertThat(stalls).isEmpty();
  }

  @Override
  public boolean reachedTable() {
    return reachedTable;
  }

  @Override
  public boolean redefinedMeanwhile() {
    return redefined;
  }

  @Override
  public void stall(Stall stall) {
    stalls.add(stall);
  }

  @Override
  public void discardBounds(String why) {
    boundsDiscarded = true;
  }
}
