package dev.lockstep.source.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.source.plan.ChangeWindow.Conflict;
import dev.lockstep.source.plan.RetryState.Mode;
import java.time.Instant;
import org.junit.jupiter.api.Test;

class RetryStateTest {
  private long now = 1_000_000;
  private final RetryState retries = new RetryState(() -> Instant.ofEpochMilli(now));

  @Test
  void thePauseDoublesWithEachFailureUntilAChunkSucceeds() {
    for (long pause : new long[] {1_000, 2_000, 4_000, 8_000, 8_000}) {
      retries.failed();
      assertThat(retries.takeDueAt()).isEqualTo(now + pause);
    }
    retries.succeeded();
    assertThat(retries.failed()).isFalse();
    assertThat(retries.takeDueAt()).isEqualTo(now + 1_000);
  }

  @Test
  void theStreamIsHeldAfterThreeChunksWithTooManyChangedKeys() {
    retries.discarded(Conflict.TOO_MANY_KEYS);
    retries.discarded(Conflict.TOO_MANY_KEYS);
    assertThat(retries.mode()).isEqualTo(Mode.FLOWING);
    retries.discarded(Conflict.TOO_MANY_KEYS);
    assertThat(retries.mode()).isEqualTo(Mode.HELD);
  }

  @Test
  void theStreamStaysHeldOnlyWhileCascadesKeepComing() {
    assertThat(retries.reachedAgain(5)).isFalse();
    retries.discarded(Conflict.CASCADE);
    assertThat(retries.reachedAgain(6)).isTrue();
    retries.succeeded();
    retries.reachedAgain(7);
    assertThat(retries.mode()).isEqualTo(Mode.HELD);
    retries.succeeded();
    retries.reachedAgain(7);
    assertThat(retries.mode()).isEqualTo(Mode.FLOWING);
  }

  @Test
  void onlyAStallEndsTheReadingOfAWholeTable() {
    retries.fallBackTo(Mode.WHOLE_TABLE);
    retries.discarded(Conflict.CASCADE);
    assertThat(retries.mode()).isEqualTo(Mode.WHOLE_TABLE);
    retries.stalled();
    assertThat(retries.mode()).isEqualTo(Mode.FLOWING);
  }

  @Test
  void aMinuteOfDiscardedChunksStallsTheScan() {
    for (int i = 0; i < 7; i++) {
      assertThat(retries.discarded(Conflict.REDEFINED)).isFalse();
      now += 10_000;
    }
    assertThat(retries.discarded(Conflict.REDEFINED)).isTrue();
  }
}
