package dev.lockstep.admin.connect;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HealthTest {
  @ParameterizedTest
  @CsvSource({"RUNNING, false", "UNKNOWN, false", "UNASSIGNED, true", "NONE, true"})
  void aRunningConnectorMayHaveNoRunningTask(String task, boolean taskless) {
    assertThat(new Health("RUNNING", task, null).taskless()).isEqualTo(taskless);
  }
}
