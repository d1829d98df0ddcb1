package dev.lockstep.common.table;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class NamedTablesTest {
  @Test
  void listsTheTablesThatPatternsSpellOut() {
    List<String> include =
        List.of(
            "shop\\.a",
            "shop.b",
            "^shop\\.c\\$1$",
            "shop\\.(d|e\\.f|gone)",
            "crm\\..*",
            "shop2\\.x");
    TableFilter filter = new TableFilter(List.of(), include, List.of(".*gone"));

    assertThat(NamedTables.in("shop", filter))
        .extracting(TableId::name)
        .containsExactly("a", "b", "c$1", "d", "e.f");
    assertThat(NamedTables.in("hr", filter)).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "shop\\..*",
        "shop\\.a.b",
        "shop\\.ab?",
        ".*\\.a",
        "shop\\.a\\d",
        "(?i)shop\\.a",
        "shop\\.[ab]",
        "crm\\.a|shop\\..+",
        "shop\\.(a|.)",
        "shop\\.(a|b)+"
      })
  void aPatternThatCouldMatchMoreProvesNothing(String pattern) {
    assertThat(NamedTables.in("shop", new TableFilter(List.of(), List.of(pattern), List.of())))
        .isNull();
  }
}
