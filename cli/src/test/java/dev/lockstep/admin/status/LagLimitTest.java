package dev.lockstep.admin.status;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.admin.state.LagReference;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class LagLimitTest {
  private final LagLimit limit = new LagLimit(Duration.ofSeconds(30));

  @Test
  void isBrokenByALargerOrUnknownLag() {
    assertThat(limit.breach(Duration.ofSeconds(30), null)).isEmpty();
    assertThat(limit.breach(Duration.ofSeconds(31), null).orElseThrow()).contains("31s");
    assertThat(limit.breach(null, null).orElseThrow()).contains("unknown");
  }

  @Test
  void addsTheLagOfAReplicasSlowestChannel() {
    LagReference replica =
        new LagReference(
            "replica:3306",
            List.of(
                new LagReference.Channel("a:3306", true, 25_000L),
                new LagReference.Channel("b:3306", true, 0L)),
            null);
    assertThat(limit.breach(Duration.ofSeconds(5), replica)).isEmpty();
    assertThat(limit.breach(Duration.ofSeconds(6), replica).orElseThrow())
        .contains("31s, with the replica's own");
  }
}
