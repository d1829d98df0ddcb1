package dev.lockstep.common.state;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class SessionWaitsTest {
  @Test
  void takesATableFromAStatementButNeverFromAValue() {
    assertThat(SessionWaits.firstTable("INSERT INTO `it's`.`a``b` (`v`) VALUES ('`x`.`y`')"))
        .isEqualTo("`it's`.`a``b`");
    assertThat(SessionWaits.firstTable("SELECT `v` FROM `shop`.`t`")).isEqualTo("`shop`.`t`");
    assertThat(SessionWaits.firstTable("SELECT '`secret`.`value`' FROM `shop`.`t`")).isNull();
    assertThat(SessionWaits.firstTable("COMMIT")).isNull();
  }
}
