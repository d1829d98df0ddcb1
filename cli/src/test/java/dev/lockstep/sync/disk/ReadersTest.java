package dev.lockstep.sync.disk;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.admin.connect.Health;
import dev.lockstep.admin.connect.Role;
import dev.lockstep.sync.disk.Reader.Condition;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ReadersTest {
  @ParameterizedTest
  @CsvSource({
    "RUNNING, ,     apply.delay.ms,     0,    RUNNING",
    "RUNNING, ,     apply.delay.ms,     1000, DELAYED",
    "RUNNING, ,     stop.before.offset, -1,   RUNNING",
    "RUNNING, ,     stop.before.offset, 7,    HAS_STOP_POINT",
    "RUNNING, boom, stop.before.offset, 7,    FAILED",
    "PAUSED,  ,     apply.delay.ms,     1000, PAUSED",
    "STOPPED, boom, apply.delay.ms,     1000, STOPPED"
  })
  void tellsWhatKeepsAReaderBehind(
      String state, String failure, String key, String value, Condition expected) {
    assertThat(Readers.condition(Map.of(key, value), new Health(state, state, failure)))
        .isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource({
    "SINK,      0,       29, false",
    "SINK,      0,       30, true",
    "SINK,      5000,    0,  false",
    "SINK,      3600000, 0,  true",
    "PUBLISHER, 0,       99, false"
  })
  void onlyASinkThatStandsStillOrHasALongDelayIsStalled(
      Role role, String delay, int idle, boolean stalled) {
    assertThat(Readers.isStalled(role, Map.of("apply.delay.ms", delay), Duration.ofSeconds(idle)))
        .isEqualTo(stalled);
  }
}
