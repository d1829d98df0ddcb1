package dev.lockstep.admin.follow;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.admin.Failure;
import dev.lockstep.common.state.SinkIdentity;
import dev.lockstep.common.state.StoredSink;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class OtherSinksTest {
  @Test
  void refusesEachOtherSinkThatFollowsTheOldSideOrCouldBeginTo() {
    OtherSinks others =
        new OtherSinks(
            List.of(
                stored("moved", false),
                stored("writing", false),
                stored("released", true),
                stored("unrelated", false)),
            sink -> !sink.identity().connector().equals("unrelated"),
            Stream.of("moved", "writing", "released", "stateless")
                .map(OtherSinksTest::identity)
                .toList());

    assertThat(others.check(List.of(identity("moved")), "new:3306").problems())
        .map(Failure::getMessage)
        .satisfiesExactly(
            first -> assertThat(first).contains("lockstep release --sink 'writing'"),
            second -> assertThat(second).contains("Sink 'stateless'", "delete its connector"));
  }

  private static StoredSink stored(String name, boolean released) {
    return new StoredSink(identity(name), "t", 0, "", null, false, released);
  }

  private static SinkIdentity identity(String name) {
    return new SinkIdentity("_lockstep", name);
  }
}
