package dev.lockstep.source.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.stream.Link;
import dev.lockstep.common.stream.Request;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

class SinkLinksTest {
  private Instant now = Instant.parse("2030-01-01T00:00:00Z");
  private final SinkLinks links =
      new SinkLinks(
          Tables.known(
              Tables.table("parent"), Tables.table("child", "parent"), Tables.table("quiet")),
          () -> now);

  @Test
  void restsForCommitsOnlyAfterATableThatChangesReach() {
    report("far", new Link(40, 500));
    report("nearer", new Link(10, 100));

    links.changed(Tables.id("parent"));

    assertThat(List.of(restAfter("parent"), restAfter("child"))).containsOnly(1000L);
    assertThat(restAfter("quiet")).isEqualTo(80);
    now = now.plusSeconds(2);
    assertThat(restAfter("parent")).isEqualTo(80);
  }

  @Test
  void forgetsASinkThatIsNearAgainOrSilent() {
    report("moved", new Link(80, 900));
    report("deleted", new Link(40, 500));

    report("moved", Link.NEAR);
    assertThat(restAfter("quiet")).isEqualTo(80);

    now = now.plusSeconds(601);
    assertThat(restAfter("quiet")).isZero();
  }

  @Test
  void noLinkKeepsAPassFromEnding() {
    report("far", new Link(3_600_000, 3_600_000));

    assertThat(restAfter("quiet")).isEqualTo(10_000);
  }

  private void report(String sink, Link link) {
    links.note(new Request(sink, 0, false, List.of()).with(link));
  }

  private long restAfter(String table) {
    return links.restMillisAfter(Tables.id(table));
  }
}
