package dev.lockstep.common.sequence;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.stream.Request;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

class RequestPacerTest {
  private Instant now = Instant.parse("2030-01-31T09:30:00Z");
  private final RequestPacer pacer = new RequestPacer(() -> now);

  @Test
  void repeatsAnUnmetNeedWithGrowingPauses() {
    assertThat(pacer.asks(true, List.of())).isTrue();
    now = now.plusMillis(500);
    assertThat(pacer.asks(true, List.of())).isTrue();
    now = now.plusMillis(500);
    assertThat(pacer.asks(true, List.of())).isFalse();
    now = now.plusMillis(250);
    assertThat(pacer.asks(true, List.of())).isTrue();
  }

  @Test
  void asksAtOnceForANewNeedButNotForTheRestOfACopyThatMovesOn() {
    assertThat(pacer.asks(false, List.of(copy("a", 1)))).isTrue();
    assertThat(pacer.asks(false, List.of(copy("a", 2)))).isFalse();
    assertThat(pacer.asks(false, List.of(copy("a", 2), copy("b", 1)))).isTrue();
  }

  @Test
  void asksAtOnceForANeedThatComesBack() {
    assertThat(pacer.asks(true, List.of())).isTrue();
    assertThat(pacer.asks(false, List.of())).isFalse();
    assertThat(pacer.asks(true, List.of())).isTrue();
  }

  private static Request.Need copy(String table, long after) {
    KeyRange rest = new KeyRange(new Row(after), null);
    return new Request.Need(Request.Kind.COPY, new TableId("shop", table), rest, "");
  }
}
