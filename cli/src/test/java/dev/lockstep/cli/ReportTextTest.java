package dev.lockstep.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.admin.state.RowCount;
import dev.lockstep.admin.status.Rescue;
import java.time.Instant;
import org.junit.jupiter.api.Test;

class ReportTextTest {
  @Test
  void anEstimateDoesNotPassForACount() {
    assertThat(ReportText.size(new RowCount(1_234_567, true))).isEqualTo("1,234,567");
    assertThat(ReportText.size(new RowCount(1_234_567, false))).isEqualTo("~1,200,000");
  }

  @Test
  void saysWhetherARescueIsPossible() {
    assertThat(ReportText.rescue(new Rescue(false, Instant.EPOCH)))
        .contains("not possible", "recopy --all");
    assertThat(ReportText.rescue(new Rescue(null, Instant.EPOCH))).contains("unknown");
  }
}
