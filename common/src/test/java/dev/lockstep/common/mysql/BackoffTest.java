package dev.lockstep.common.mysql;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class BackoffTest {
  @Test
  void givesUpOnceFailuresOutlastTheLimitAndStartsOverAfterASuccess() throws Exception {
    Backoff backoff = new Backoff(Duration.ofMillis(500));
    int pauses = 0;
    while (backoff.pause()) {
      pauses++;
    }
    // The four shortest pauses that the jitter allows take 750 ms.
    assertThat(pauses).isBetween(1, 4);

    backoff.reset();
    assertThat(backoff.pause()).isTrue();
  }
}
