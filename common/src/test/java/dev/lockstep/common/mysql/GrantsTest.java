package dev.lockstep.common.mysql;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.table.NameCase;
import dev.lockstep.common.table.TableId;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GrantsTest {
  private static Grants granted(boolean roles, NameCase names, String... grants) {
    List<String> lines = Stream.of(grants).map(each -> "GRANT " + each + " TO `u`@`%`").toList();
    return new Grants("`u`@`%`", lines, true, roles, names);
  }

  @Test
  void aGrantOnATableCountsForThatTableAndOneOnColumnsForNothing() {
    Grants grants =
        granted(
            false,
            NameCase.KEPT,
            "REPLICATION SLAVE, CREATE VIEW ON *.*",
            "ALL PRIVILEGES ON `shop\\_%`.*",
            "SELECT, INSERT ON `a``b_`.`t`",
            "SELECT (`x ON *.* TO y`, `a, SELECT, b`), INSERT ON `crm`.`t`",
            "`role`@`%`");

    assertThat(grants.has("REPLICATION SLAVE", null)).isTrue();
    assertThat(grants.has("CREATE", "crm")).isFalse();
    assertThat(grants.has("DROP", "shop_eu")).isTrue();
    assertThat(grants.has("DROP", "shopping")).isFalse();
    assertThat(grants.has("INSERT", "a`b_")).isFalse();
    assertThat(grants.hasOnTable("INSERT", new TableId("a`b_", "t"))).isTrue();
    assertThat(grants.hasOnTable("INSERT", new TableId("a`b_", "T"))).isFalse();
    assertThat(grants.hasOnTable("INSERT", new TableId("a`bc", "t"))).isFalse();
    assertThat(grants.hasOnTable("SELECT", new TableId("crm", "t"))).isFalse();
    assertThat(grants.hasOnTable("INSERT", new TableId("crm", "t"))).isTrue();
    assertThat(grants.has("SELECT", null)).isFalse();
  }

  @ParameterizedTest
  @CsvSource({
    "*, *, true",
    "`%`, *, true",
    "`tenant\\_%`, tenant_*, true",
    "`t%`, tenant_*_eu, true",
    "`tenant_%`, tenant*, false",
    "`tenant\\__`, tenant_*, false",
    "`tenant\\_%`, *, false",
    "`tenant_*`, tenant_*, false"
  })
  void aWildcardNeedsAGrantThatCoversAllItCanMatch(String on, String wildcard, boolean covered) {
    Grants grants = granted(false, NameCase.KEPT, "SELECT ON " + on + ".*");

    assertThat(grants.hasOnAll("SELECT", wildcard)).isEqualTo(covered);
  }

  @Test
  void underPartialRevokesAWildcardNeedsAGlobalGrantAndTheRevokesAreKnown() {
    List<String> lines =
        List.of("GRANT SELECT ON *.* TO `u`@`%`", "REVOKE SELECT ON `tenant_1`.* FROM `u`@`%`");
    Grants grants = new Grants("`u`@`%`", lines, false, false, NameCase.KEPT);

    assertThat(grants.databases()).containsExactly("tenant_1");
    assertThat(grants.statementForAll(List.of("SELECT"), "tenant_*")).contains("ON *.*");
  }

  @Test
  void onlyTheMostSpecificDatabaseGrantCounts() {
    String[] lines = {"SELECT ON `s%`.*", "EXECUTE ON `shop\\_%`.*", "EXECUTE ON `sales`.*"};
    Grants own = granted(false, NameCase.KEPT, lines);
    Grants withRoles = granted(true, NameCase.KEPT, lines);

    assertThat(Stream.of("stock", "shop_eu", "sales").filter(name -> own.has("SELECT", name)))
        .containsExactly("stock");
    assertThat(withRoles.has("SELECT", "sales")).isFalse();
    assertThat(own.statement(List.of("SELECT"), "shop_eu")).contains("`shop\\_eu`.*");
    assertThat(own.statement(List.of("SELECT"), "my_db")).contains("`my_db`.*");
  }

  @Test
  void ignoresLetterCaseWhereTheServerDoes() {
    Grants grants = granted(false, NameCase.IGNORED, "SELECT ON `shop`.`t`", "DROP ON `Shop`.*");

    assertThat(grants.hasOnTable("SELECT", new TableId("SHOP", "T"))).isTrue();
    assertThat(grants.has("DROP", "shop")).isTrue();
  }

  @Test
  void honoursPartialRevokes() {
    List<String> lines =
        List.of(
            "GRANT SELECT ON *.* TO `u`@`%`",
            "REVOKE SELECT ON `h_r`.* FROM `u`@`%`", "GRANT SELECT ON `h_r`.`t` TO `u`@`%`");
    Grants grants = new Grants("`u`@`%`", lines, false, false, NameCase.KEPT);

    assertThat(grants.has("SELECT", "h_r")).isFalse();
    assertThat(grants.hasOnTable("SELECT", new TableId("h_r", "t"))).isTrue();
    assertThat(grants.has("SELECT", "her")).isTrue();
  }
}
