package dev.lockstep.common.state;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.position.GtidSet;
import dev.lockstep.common.position.Position;
import org.junit.jupiter.api.Test;

class StoredSinkTest {
  private static final String PRIMARY = "aaaaaaaa-0000-0000-0000-000000000000";
  private static final String OTHER = "bbbbbbbb-0000-0000-0000-000000000000";

  private static StoredSink reading(String server, String position) {
    return new StoredSink(
        new SinkIdentity("_lockstep", "sink"),
        "topic",
        9,
        server,
        Position.parse(position),
        false,
        false);
  }

  @Test
  void followsTheServerThatItsSourceReads() {
    assertThat(reading(PRIMARY, "binlog.000001:4").follows(PRIMARY, GtidSet.EMPTY)).isTrue();
  }

  @Test
  void followsAPrimaryThroughItsReplica() {
    assertThat(reading(OTHER, PRIMARY + ":1-5").follows(PRIMARY, GtidSet.parse(PRIMARY + ":1-9")))
        .isTrue();
  }

  @Test
  void followsAServerThatWasPromotedWhileTheSinkWasStopped() {
    assertThat(reading(OTHER, OTHER + ":1-5").follows(PRIMARY, GtidSet.parse(OTHER + ":1-9")))
        .isTrue();
  }

  @Test
  void doesNotFollowAnUnrelatedServer() {
    assertThat(reading(OTHER, OTHER + ":1-5").follows(PRIMARY, GtidSet.parse(PRIMARY + ":1-9")))
        .isFalse();
  }
}
