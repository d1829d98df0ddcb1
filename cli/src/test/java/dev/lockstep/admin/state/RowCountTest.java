package dev.lockstep.admin.state;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class RowCountTest {
  @Test
  void anEstimateDoesNotPassForACount() {
    assertThat(new RowCount(1_234_567, true).text()).isEqualTo("1,234,567");
    assertThat(new RowCount(1_234_567, false).text()).isEqualTo("~1,200,000");
  }
}
