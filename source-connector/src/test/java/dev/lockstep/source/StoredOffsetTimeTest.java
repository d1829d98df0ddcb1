package dev.lockstep.source;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.position.Position;
import org.junit.jupiter.api.Test;

class StoredOffsetTimeTest {
  @Test
  void advancesOnlyAsFarAsTheWorkerHasStoredOffsets() {
    StoredOffsetTime time = new StoredOffsetTime();

    assertThat(time.update(at(100), at(200), 2)).as("not known").isZero();
    assertThat(time.update(at(200), at(300), 3)).isEqualTo(2);
    assertThat(time.update(at(200), at(400), 4)).as("nothing was stored").isEqualTo(2);
    assertThat(time.update(at(350), at(500), 5)).isEqualTo(3);
    assertThat(time.update(at(500), at(500), 6)).as("an idle source").isEqualTo(6);
  }

  private static Position at(int offset) {
    return Position.parse("binlog.000001:" + offset);
  }
}
