package dev.lockstep.source.emit;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class BurstDetectorTest {
  private static final long SECOND = TimeUnit.SECONDS.toNanos(1);
  private final BurstDetector burst = new BurstDetector();
  private long now = -5 * SECOND;

  @Test
  void aSteadyFlowBelowTheRateIsNoRush() {
    assertThat(rushed(10_000, 1_900)).isZero();
  }

  @Test
  void aRushBeginsPastTheFirstSecondsShareAndEndsWithAPause() {
    assertThat(rushed(50_000, 10_000)).isEqualTo(50_000 - BurstDetector.CHANGES_PER_SECOND);
    now += 2 * SECOND;
    assertThat(rushed(100, 10_000)).isZero();
  }

  private int rushed(int changes, int perSecond) {
    int rushed = 0;
    for (int i = 0; i < changes; i++) {
      now += SECOND / perSecond;
      rushed += burst.includes(now) ? 1 : 0;
    }
    return rushed;
  }
}
