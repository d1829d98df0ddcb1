package dev.lockstep.sink;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.stream.Wait;
import dev.lockstep.common.task.Waits;
import java.time.Instant;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class TargetWatchTest {
  private Instant now = Instant.parse("2030-01-31T09:30:00Z");
  private final Waits waits = new Waits(new AtomicLong(), () -> now);
  private final TargetWatch watch = new TargetWatch(waits, () -> now);

  @Test
  void countsOnAcrossALockTimeoutUntilTheCheckpointMoves() {
    watch.observe(new Wait("a row lock", now.minusSeconds(50)), 7);
    now = now.plusSeconds(2);
    watch.observe(null, 7);
    assertThat(waits.seconds()).isEqualTo(52);
    now = now.plusSeconds(2);
    watch.observe(new Wait("a row lock", now.minusSeconds(2)), 7);
    assertThat(waits.seconds()).isEqualTo(54);
    watch.observe(null, 8);
    assertThat(waits.seconds()).isZero();
  }

  @Test
  void endsAWaitThatDoesNotComeBackOnASilentTopic() {
    watch.observe(new Wait("a row lock", now), 7);
    now = now.plusSeconds(30);
    watch.observe(null, 7);
    assertThat(waits.seconds()).isZero();
  }
}
