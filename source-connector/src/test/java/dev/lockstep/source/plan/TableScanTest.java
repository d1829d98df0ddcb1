package dev.lockstep.source.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.table.KeyRange;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TableScanTest {
  private final TableScan scan =
      new TableScan(
          Tables.id("orders"),
          TableScan.Kind.CHECKSUM,
          TableScan.Purpose.FULL_PASS,
          KeyRange.ALL,
          "");

  @Test
  void aDistantServerDoesNotShrinkChunksToNothing() {
    readChunks(Duration.ofMillis(80), Duration.ofNanos(2000));

    assertThat(scan.rowLimit()).isGreaterThan(900);
  }

  @Test
  void rowsThatAreSlowToHashShrinkChunks() {
    readChunks(Duration.ZERO, Duration.ofMillis(50));

    assertThat(scan.rowLimit()).isBetween(1, 10);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 49, 50, 500, 15_000})
  void aThrottledScanEndsAsSoonAsIfTheTableDidNotGrow(int insertsPerPause) {
    long rows = 5_000;
    long read = 0;
    int pauses = 0;
    for (boolean ended = false; !ended && pauses < 1000; ) {
      TableScan.Step step = scan.next(50, rows - 5_000);
      int found = (int) Math.min(step.rows(), rows - read);
      ended = found < step.rows();
      read += found;
      scan.resize(found, 56L * found, 1_000_000, false, 0);
      scan.read(step, found);
      pauses += step.paced() ? 1 : 0;
      rows += step.paced() ? insertsPerPause : 0;
    }

    assertThat(pauses).isBetween(100, 102);
  }

  @Test
  void detectsATableThatGrowsFasterThanItIsRead() {
    for (int slice = 0; slice <= 12; slice++) {
      assertThat(scan.outrun()).isFalse();
      TableScan.Step step = scan.next(50, slice * 1_000_000L);
      scan.read(step, step.rows());
      scan.growth.sliceEnded();
    }

    assertThat(scan.outrun()).isTrue();
  }

  private void readChunks(Duration roundTrip, Duration perRow) {
    for (int i = 0; i < 30; i++) {
      int rows = scan.rowLimit();
      scan.resize(rows, 56L * rows, roundTrip.plus(perRow.multipliedBy(rows)).toNanos(), false, 0);
    }
  }

  @Test
  void aFixedCostPerReadMakesChunksLarge() {
    readChunks(Duration.ofMillis(600), Duration.ofNanos(2000));
    assertThat(scan.rowLimit()).isGreaterThan(10_000);

    readChunks(Duration.ZERO, Duration.ofMillis(50));
    assertThat(scan.rowLimit()).isBetween(1, 30);
  }
}
