package dev.lockstep.common.mysql;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ServerChecksTest {
  @ParameterizedTest
  @CsvSource({
    "5.7.44,1",
    "8.0.4-rc,1",
    "8.0.18,1",
    "8.0.18-9-log,1",
    "11.4.2-MariaDB,1",
    "8.0.19,0",
    "8.0.100,0",
    "8.4.2,0",
    "9.0.1,0"
  })
  void aTargetMustAcceptARowAlias(String version, int problems) {
    assertThat(ServerChecks.targetVersion(version)).hasSize(problems);
  }
}
