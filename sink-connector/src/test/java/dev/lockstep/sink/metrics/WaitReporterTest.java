package dev.lockstep.sink.metrics;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.state.Wait;
import java.time.Instant;
import org.junit.jupiter.api.Test;

class WaitReporterTest {
  private Instant now = Instant.parse("2030-01-31T09:30:00Z");
  private final WaitReporter reporter = new WaitReporter(() -> now);

  @Test
  void countsOnAcrossALockTimeoutUntilTheCheckpointMoves() {
    reporter.observe(new Wait("a row lock", now.minusSeconds(50)), 7);
    now = now.plusSeconds(2);
    reporter.observe(null, 7);
    assertThat(reporter.seconds()).isEqualTo(52);
    now = now.plusSeconds(2);
    reporter.observe(new Wait("a row lock", now.minusSeconds(2)), 7);
    assertThat(reporter.seconds()).isEqualTo(54);
    reporter.observe(null, 8);
    assertThat(reporter.seconds()).isZero();
  }

  @Test
  void endsAWaitThatDoesNotComeBackOnASilentTopic() {
    reporter.observe(new Wait("a row lock", now), 7);
    now = now.plusSeconds(30);
    reporter.observe(null, 7);
    assertThat(reporter.seconds()).isZero();
  }
}
