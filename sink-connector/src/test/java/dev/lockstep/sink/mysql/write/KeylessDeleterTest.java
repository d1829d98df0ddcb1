package dev.lockstep.sink.mysql.write;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class KeylessDeleterTest {
  @Test
  void aScanTakesARowAtEveryPacketSizeThatMySqlAllows() {
    assertThat(KeylessDeleter.rowsPerScan(1024)).isEqualTo(1);
    assertThat(KeylessDeleter.rowsPerScan(1 << 30)).isEqualTo(20_000);
  }
}
