package dev.lockstep.common.task;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;

class BackoffTest {
  private Instant now = Instant.parse("2030-01-31T09:30:00Z");
  private final Backoff backoff =
      new Backoff(Duration.ofSeconds(1), Duration.ofSeconds(5), 2, () -> now);

  @Test
  void pausesGrowUpToTheLongest() {
    for (int seconds : new int[] {1, 2, 4, 5, 5}) {
      assertThat(backoff.isDue()).isTrue();
      backoff.attempted();
      now = now.plusSeconds(seconds).minusMillis(1);
      assertThat(backoff.isDue()).isFalse();
      now = now.plusMillis(1);
    }
  }

  @Test
  void aResetEndsThePauseAndShortensTheNext() {
    backoff.attempted();
    backoff.attempted();
    backoff.reset();
    assertThat(backoff.isDue()).isTrue();
    backoff.attempted();
    assertThat(backoff.dueAt()).isEqualTo(now.plusSeconds(1));
  }
}
