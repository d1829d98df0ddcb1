package dev.lockstep.common.table;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import org.apache.kafka.common.config.ConfigException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RenameRulesTest {
  @Test
  void renamesListedDatabasesOnce() {
    RenameRules rename = RenameRules.parse(List.of(" a : b ", "b:c", " "), List.of());

    assertThat(rename.apply(new TableId("a", "a"))).isEqualTo(new TableId("b", "a"));
    assertThat(rename.apply("b")).isEqualTo("c");
    assertThat(rename.apply("A")).isEqualTo("A");
  }

  @ParameterizedTest
  @ValueSource(strings = {"shop.orders:ren.sales", "shop.*:copy", "*:copy", "`shop`:copy", "a:'b'"})
  void refusesAnEntryThatWouldNotDoWhatItSeemsTo(String entry) {
    assertThatThrownBy(() -> RenameRules.parse(List.of("x:b.c", entry, " "), List.of()))
        .isInstanceOf(ConfigException.class)
        .hasMessageContaining(entry.split(":", -1)[0]);
  }

  @Test
  void aDatabaseWithADotIsRenamedInBackticks() {
    List<String> quoted = List.of("`shop.eu`:`copy.eu`");

    assertThat(RenameRules.parse(quoted, List.of()).apply("shop.eu")).isEqualTo("copy.eu");
  }

  @ParameterizedTest
  @ValueSource(strings = {"a", "a:", ":b", "a:b:c", "a:x,b:x", "a:x,a:y"})
  void refusesMalformedAndAmbiguousEntries(String typed) {
    assertThatThrownBy(() -> RenameRules.parse(List.of(typed.split(",", -1)), List.of()))
        .isInstanceOf(ConfigException.class);
  }
}
