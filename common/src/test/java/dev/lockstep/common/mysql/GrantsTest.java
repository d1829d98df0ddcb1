package dev.lockstep.common.mysql;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class GrantsTest {
  @Test
  void countsWildcardAndTableGrantsButNotColumnGrants() {
    Grants grants =
        new Grants(
            "`u`@`%`",
            List.of(
                "GRANT REPLICATION SLAVE, CREATE VIEW ON *.* TO `u`@`%`",
                "GRANT ALL PRIVILEGES ON `shop\\_%`.* TO `u`@`%`",
                "GRANT SELECT, INSERT ON `a``b_`.`t` TO `u`@`%`",
                "GRANT SELECT (`x ON *.* TO y`) ON `crm`.`t` TO `u`@`%`",
                "GRANT `role`@`%` TO `u`@`%`"),
            true,
            false);

    assertThat(grants.has("REPLICATION SLAVE", null)).isTrue();
    assertThat(grants.has("CREATE", "crm")).isFalse();
    assertThat(grants.has("DROP", "shop_eu")).isTrue();
    assertThat(grants.has("DROP", "shopping")).isFalse();
    assertThat(grants.has("INSERT", "a`b_")).isTrue();
    assertThat(grants.has("INSERT", "a`bc")).isFalse();
    assertThat(grants.has("SELECT", "crm")).isFalse();
    assertThat(grants.has("SELECT", null)).isFalse();
  }

  @Test
  void honoursPartialRevokes() {
    Grants grants =
        new Grants(
            "`u`@`%`",
            List.of("GRANT SELECT ON *.* TO `u`@`%`", "REVOKE SELECT ON `h_r`.* FROM `u`@`%`"),
            false,
            false);

    assertThat(grants.has("SELECT", "h_r")).isFalse();
    assertThat(grants.has("SELECT", "her")).isTrue();
  }
}
