package dev.lockstep.source.walk;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.rows.KeyRange;
import dev.lockstep.source.view.Tables;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class WalkTest {
  private final Walk walk =
      new Walk(Tables.id("orders"), Walk.Kind.CHECKSUM, Walk.Purpose.SWEEP, KeyRange.ALL, "");

  @Test
  void aDistantServerDoesNotShrinkRangesToNothing() {
    readRanges(Duration.ofMillis(80), Duration.ofNanos(2000));

    assertThat(walk.rowLimit()).isGreaterThan(900);
  }

  @Test
  void rowsThatAreSlowToHashShrinkRanges() {
    readRanges(Duration.ZERO, Duration.ofMillis(50));

    assertThat(walk.rowLimit()).isBetween(1, 10);
  }

  private void readRanges(Duration roundTrip, Duration perRow) {
    for (int i = 0; i < 30; i++) {
      int rows = walk.rowLimit();
      walk.resize(rows, 56L * rows, roundTrip.plus(perRow.multipliedBy(rows)).toNanos(), false);
    }
  }

  @Test
  void aCostThatNoSmallerRangeAvoidsMakesRangesLarge() {
    readRanges(Duration.ofMillis(600), Duration.ofNanos(2000));
    assertThat(walk.rowLimit()).isGreaterThan(10_000);

    readRanges(Duration.ZERO, Duration.ofMillis(50));
    assertThat(walk.rowLimit()).isBetween(1, 30);
  }
}
