package dev.lockstep.admin.state;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;

class EtaEstimatorTest {
  private static final Instant START = Instant.EPOCH;
  private final EtaEstimator eta = new EtaEstimator();

  @Test
  void estimatesFromTheRecentRateOnly() {
    assertThat(eta.left(START, 0, 9_000)).isEmpty();
    assertThat(eta.left(START.plusSeconds(20), 6_000, 3_000)).contains(Duration.ofSeconds(10));
    assertThat(eta.left(START.plusSeconds(40), 7_000, 2_000)).contains(Duration.ofSeconds(40));
  }

  @Test
  void forgetsTheRateWhenACopyStartsOver() {
    eta.left(START, 5_000, 1_000);
    assertThat(eta.left(START.plusSeconds(1), 100, 5_900)).isEmpty();
  }

  @Test
  void showsNoFullBarWhileTheCopyOutrunsItsEstimate() {
    assertThat(EtaEstimator.bar(500, 0, null)).isEqualTo("[###################.] 99%");
  }
}
