package dev.lockstep.common.task;

import static org.assertj.core.api.Assertions.assertThat;

import java.sql.SQLException;
import java.time.InstantSource;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class RetriesTest {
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
