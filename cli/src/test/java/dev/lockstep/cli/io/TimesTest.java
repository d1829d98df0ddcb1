package dev.lockstep.cli.io;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TimesTest {
  @ParameterizedTest
  @CsvSource({"90,PT90S", "500ms,PT0.5S", "5M,PT5M", "1h 30m,PT1H30M", "2d,PT48H"})
  void readsDurationsAsTyped(String typed, Duration meant) {
    assertThat(Times.duration(typed)).isEqualTo(meant);
  }

  @ParameterizedTest
  @ValueSource(strings = {"2030-01-31T09:30:00Z", "2030-01-31 10:30 +01:00", "30m"})
  void readsTimesAndAges(String typed) {
    assertThat(Times.instant(typed, Instant.parse("2030-01-31T10:00:00Z")))
        .isEqualTo("2030-01-31T09:30:00Z");
  }
}
