package dev.lockstep.source.emit;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class BurstDetectorTest {
  private static final long SECOND = TimeUnit.SECONDS.toNanos(1);
  private final BurstDetector burst = new BurstDetector();
  private long now = -5 * SECOND;
  private boolean backlog;

  @Test
  void aSteadyFlowBelowTheRateIsNotABurst() {
    assertThat(countInBurst(10_000, 1_900)).isZero();
  }

  @Test
  void aBurstBeginsAboveTheRateAndEndsAfterAPause() {
    assertThat(countInBurst(50_000, 10_000)).isEqualTo(50_000 - BurstDetector.CHANGES_PER_SECOND);
    now += 2 * SECOND;
    assertThat(countInBurst(100, 10_000)).isZero();
  }

  @Test
  void aBacklogIsABurstAlmostFromItsStart() {
    backlog = true;
    assertThat(countInBurst(1_000, 10_000))
        .isEqualTo(1_000 - BurstDetector.BACKLOG_CHANGES_PER_SECOND);
    backlog = false;
    assertThat(countInBurst(100, 10_000)).isZero();
  }

  private int countInBurst(int changes, int perSecond) {
    int count = 0;
    for (int i = 0; i < changes; i++) {
      now += SECOND / perSecond;
      count += burst.includes(now, backlog) ? 1 : 0;
    }
    return count;
  }
}
