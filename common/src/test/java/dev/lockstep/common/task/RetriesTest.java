package dev.lockstep.common.task;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class RetriesTest {
  @Test
  void givesUpOnceFailuresOutlastTheLimitAndStartsOverAfterASuccess() throws InterruptedException {
    Retries retries =
        new Retries(
            Duration.ofMillis(40), "target", new Waits(new AtomicLong(), InstantSource.system()));
    IOException failure = new IOException("Connection refused");

    // The shortest pause that the jitter allows is 50 ms.
    retries.pauseOrThrow(failure);
    assertThatThrownBy(() -> retries.pauseOrThrow(failure))
        .hasMessageContaining("Gave up on the target");

    retries.succeeded();
    retries.pauseOrThrow(failure);
  }

  @Test
  void commitsThatLeavingMembersRejectAreWaitedOutHoweverManyFailoversThereAre()
      throws InterruptedException {
    AtomicLong retried = new AtomicLong();
    Retries retries =
        new Retries(Retries.WITHOUT_END, "target", new Waits(retried, InstantSource.system()));
    for (int failover = 0; failover < 9; failover++) {
      retries.pauseOrThrow(new SQLException("Error on observer", "HY000", 3100));
      retries.succeeded();
    }
    assertThat(retried).hasValue(9);
  }
}
