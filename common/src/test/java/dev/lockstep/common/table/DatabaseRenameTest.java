package dev.lockstep.common.table;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import org.apache.kafka.common.config.ConfigException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DatabaseRenameTest {
  @Test
  void renamesListedDatabasesOnce() {
    DatabaseRename rename = DatabaseRename.parse(List.of(" a : b ", "b:c", " "));

    assertThat(rename.apply(new TableId("a", "a"))).isEqualTo(new TableId("b", "a"));
    assertThat(rename.apply("b")).isEqualTo("c");
    assertThat(rename.apply("A")).isEqualTo("A");
  }

  @ParameterizedTest
  @ValueSource(strings = {"shop.orders:ren.sales", "shop.*:copy", "*:copy", "`shop`:copy", "a:'b'"})
  void reportsAnEntryThatWouldNotDoWhatItSeemsTo(String entry) {
    assertThat(DatabaseRename.mistakes(List.of("a:b.c", entry, " "))).hasSize(1);
  }

  @Test
  void aDatabaseWithADotIsRenamedWithOrWithoutBackticks() {
    List<String> quoted = List.of("`shop.eu`:`copy.eu`");

    assertThat(DatabaseRename.mistakes(quoted)).isEmpty();
    assertThat(DatabaseRename.parse(quoted).apply("shop.eu")).isEqualTo("copy.eu");
    assertThat(DatabaseRename.parse(List.of("shop.eu:copy.eu")))
        .isEqualTo(DatabaseRename.parse(quoted));
  }

  @ParameterizedTest
  @ValueSource(strings = {"a", "a:", ":b", "a:b:c", "a:x,b:x", "a:x,a:y"})
  void refusesMalformedAndAmbiguousEntries(String typed) {
    assertThatThrownBy(() -> DatabaseRename.parse(List.of(typed.split(",", -1))))
        .isInstanceOf(ConfigException.class);
  }
}
