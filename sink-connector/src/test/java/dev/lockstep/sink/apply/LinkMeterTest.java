package dev.lockstep.sink.apply;

import static dev.lockstep.sink.memory.Scenario.row;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.stream.Link;
import dev.lockstep.common.stream.Request;
import dev.lockstep.sink.memory.Scenario;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.junit.jupiter.api.Test;

class LinkMeterTest {
  private static final Link FAR = new Link(40, 320);

  private final Scenario sink = Scenario.following();

  @Test
  void aSinkNamesItsLinkOnlyWhileItsTargetIsDistant() {
    assertThat(reportsAt(1)).isEmpty();
    assertThat(reportsAt(40)).containsExactly(FAR);
    assertThat(reportsAt(40)).isEmpty();
    sink.after(Duration.ofSeconds(20));
    assertThat(reportsAt(40)).containsExactly(FAR);
    assertThat(reportsAt(1)).containsExactly(Link.NEAR);
    sink.after(Duration.ofSeconds(20));
    assertThat(reportsAt(1)).isEmpty();
  }

  @Test
  void aChecksumRemindsASourceThatMayHaveRestarted() {
    reportsAt(40);

    sink.insert("a", row(1)).checksum("a", row(1));

    assertThat(reportsAt(40)).containsExactly(FAR);
  }

  private List<Link> reportsAt(long roundTripMillis) {
    sink.server.roundTrip = Duration.ofMillis(roundTripMillis);
    sink.topic.requests.clear();
    return sink.settle().topic.requests.stream()
        .map(Request::link)
        .filter(Objects::nonNull)
        .toList();
  }
}
