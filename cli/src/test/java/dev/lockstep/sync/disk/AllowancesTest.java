package dev.lockstep.sync.disk;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(30)
class AllowancesTest {
  private final Allowances allowances = new Allowances();

  @Test
  void nothingIsWrittenBeforeTheFirstGrant() throws Exception {
    assertThat(allowances.take("shop", 1, Duration.ZERO)).isFalse();
  }

  @Test
  void aGrantRunsOutForEachTopicByItself() throws Exception {
    allowances.grant(topic -> 100);

    assertThat(allowances.take("shop", 500, Duration.ZERO)).isTrue();
    assertThat(allowances.take("shop", 1, Duration.ZERO)).isFalse();
    assertThat(allowances.take("reverse", 1, Duration.ZERO)).isTrue();
    allowances.awaitRunningOut(Duration.ofHours(1));
  }

  @Test
  void eachNewReaderIsGivenOneRecordToShowWhereItStands() throws Exception {
    for (int start = 0; start < 2; start++) {
      allowances.readerStarted();
      allowances.grant(topic -> 0);

      assertThat(allowances.take("shop", 1, Duration.ZERO)).isTrue();
      assertThat(allowances.take("shop", 1, Duration.ZERO)).isFalse();
    }
  }

  @Test
  void aHoldLastsOverRetriesAndEndsWithAGrant() throws Exception {
    allowances.take("shop", 1, Duration.ZERO);
    Allowances.Hold first = allowances.longestHold().orElseThrow();
    allowances.take("shop", 1, Duration.ofMillis(5));
    assertThat(allowances.longestHold().orElseThrow().since()).isEqualTo(first.since());

    FutureTask<Boolean> writer =
        new FutureTask<>(() -> allowances.take("shop", 1, Duration.ofHours(1)));
    new Thread(writer).start();
    allowances.grant(topic -> 100);

    assertThat(writer.get()).isTrue();
    assertThat(allowances.longestHold()).isEmpty();
  }
}
