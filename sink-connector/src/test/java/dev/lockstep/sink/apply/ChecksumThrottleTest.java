package dev.lockstep.sink.apply;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.stream.Request;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import dev.lockstep.sink.memory.Scenario;
import dev.lockstep.sink.tables.KeyOrder;
import dev.lockstep.sink.tables.NeededRange;
import dev.lockstep.sink.tables.Progress;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ChecksumThrottleTest {
  private static final TableId TABLE = new TableId("shop", "orders");
  private static final KeyRange FIRST = new KeyRange(null, new Row(1L));
  private static final KeyRange LAST = new KeyRange(new Row(1L), null);
  private static final KeyOrder ORDER = (a, b) -> 0;
  private static final long BEHIND = 60_000;

  private final ChecksumThrottle throttle = new ChecksumThrottle();
  private final Progress progress = Scenario.following().stored("a").progress();
  private long now = 1_000_000;

  @BeforeEach
  void verify() {
    progress.createdInStream();
    progress.matched(KeyRange.ALL, null, 0, now, ORDER);
  }

  @Test
  void aSinkThatKeepsUpChecksEveryPass() {
    assertThat(passes(8, 0)).isEqualTo("xxxxxxxx");
  }

  @Test
  void aSinkThatStaysBehindChecksForAThirdOfTheTime() {
    assertThat(passes(9, BEHIND)).isEqualTo("xxx--x--x");
  }

  @Test
  void aTableThatIsNotVerifiedGetsNoRest() {
    assertThat(passes(4, BEHIND)).endsWith("-");
    progress.redefined(false);

    assertThat(passes(1, BEHIND)).isEqualTo("x");
  }

  @Test
  void aPassThatWasSkippedIsAskedForUntilOneIsClean() {
    progress.proof().owePass();
    assertThat(progress.neededRanges(false, false))
        .containsExactly(new NeededRange(Request.Kind.CHECKSUM, KeyRange.ALL, null));

    passes(1, 0);
    assertThat(progress.neededRanges(false, false)).isEmpty();
  }

  /** Passes of ten seconds each: {@code x} for one that is checked. */
  private String passes(int count, long lag) {
    StringBuilder checked = new StringBuilder();
    for (int i = 0; i < count; i++) {
      boolean skipped = throttle.skips(TABLE, progress, FIRST, lag, now);
      now += 10_000;
      assertThat(throttle.skips(TABLE, progress, LAST, lag, now)).isEqualTo(skipped);
      if (!skipped) {
        progress.matched(KeyRange.ALL, null, 0, now, ORDER);
      }
      checked.append(skipped ? '-' : 'x');
    }
    return checked.toString();
  }
}
