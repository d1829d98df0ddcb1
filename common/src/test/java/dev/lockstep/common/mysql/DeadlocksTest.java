package dev.lockstep.common.mysql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.sql.SQLException;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class DeadlocksTest {
  private final AtomicInteger tries = new AtomicInteger();

  @Test
  void repeatsAVictimUntilItSucceeds() throws SQLException {
    assertThat(Deadlocks.retryQuery(() -> failing(3, 1213))).isEqualTo(4);
  }

  @Test
  void givesUpOnADeadlockThatNeverEnds() {
    assertThatThrownBy(() -> Deadlocks.retry(() -> failing(1000, 1213))).hasMessage("error 1213");
    assertThat(tries).hasValue(20);
  }

  @Test
  void doesNotRepeatALockWaitThatTimedOut() {
    assertThatThrownBy(() -> Deadlocks.retry(() -> failing(1, 1205))).hasMessage("error 1205");
  }

  private int failing(int times, int code) throws SQLException {
    if (tries.incrementAndGet() <= times) {
      throw new SQLException("error " + code, "40001", code);
    }
    return tries.get();
  }
}
