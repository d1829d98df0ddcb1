package dev.lockstep.source.plan;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.InstantSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ChunkSizerTest {
  private final ChunkSizer sizer =
      new ChunkSizer(
          ScanSpec.whole(Tables.id("orders"), TableScan.Kind.CHECKSUM, TableScan.Purpose.FULL_PASS),
          InstantSource.system());

  @Test
  void aDistantServerDoesNotShrinkChunksToNothing() {
    readChunks(Duration.ofMillis(80), Duration.ofNanos(2000));

    assertThat(rowLimit()).isGreaterThan(900);
  }

  @Test
  void aDistantSinkGetsFewAndLargeChunks() {
    int chunks = 0;
    for (int read = 0; read < 300_000; chunks++) {
      int rows = rowLimit();
      long began = System.currentTimeMillis();
      sizer.resize(rows, 56L * rows, 4_000L * rows, true, 1_000);
      assertThat(sizer.pausedUntil()).isGreaterThanOrEqualTo(began + 1_000);
      read += rows;
    }

    assertThat(chunks).isLessThan(20);
  }

  @Test
  void rowsThatAreSlowToHashShrinkChunks() {
    readChunks(Duration.ZERO, Duration.ofMillis(50));

    assertThat(rowLimit()).isBetween(1, 10);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 49, 50, 500, 15_000})
  void aThrottledScanEndsAsSoonAsIfTheTableDidNotGrow(int insertsPerPause) {
    long rows = 5_000;
    long read = 0;
    int pauses = 0;
    for (boolean ended = false; !ended && pauses < 1000; ) {
      ChunkSizer.Step step = sizer.next(50, rows - 5_000);
      int found = (int) Math.min(step.rows(), rows - read);
      ended = found < step.rows();
      read += found;
      sizer.resize(found, 56L * found, 1_000_000, false, 0);
      sizer.stepEnded(step, found, false);
      pauses += step.paced() ? 1 : 0;
      rows += step.paced() ? insertsPerPause : 0;
    }

    assertThat(pauses).isBetween(100, 102);
  }

  @Test
  void detectsATableThatGrowsFasterThanItIsRead() {
    for (int slice = 0; slice <= 12; slice++) {
      assertThat(sizer.growth().outrun()).isFalse();
      ChunkSizer.Step step = sizer.next(50, slice * 1_000_000L);
      sizer.stepEnded(step, step.rows(), false);
      sizer.growth().sliceEnded();
    }

    assertThat(sizer.growth().outrun()).isTrue();
  }

  private int rowLimit() {
    return sizer.next(Integer.MAX_VALUE, 0).rows();
  }

  private void readChunks(Duration roundTrip, Duration perRow) {
    for (int i = 0; i < 30; i++) {
      int rows = rowLimit();
      sizer.resize(rows, 56L * rows, roundTrip.plus(perRow.multipliedBy(rows)).toNanos(), false, 0);
    }
  }

  @Test
  void aFixedCostPerReadMakesChunksLarge() {
    readChunks(Duration.ofMillis(600), Duration.ofNanos(2000));
    assertThat(rowLimit()).isGreaterThan(10_000);

    readChunks(Duration.ZERO, Duration.ofMillis(50));
    assertThat(rowLimit()).isBetween(1, 30);
  }
}
