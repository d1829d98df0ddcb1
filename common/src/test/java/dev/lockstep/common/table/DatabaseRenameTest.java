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
  @ValueSource(strings = {"a", "a:", ":b", "a:b:c", "a:x,b:x", "a:x,a:y"})
  void refusesMalformedAndAmbiguousEntries(String typed) {
    assertThatThrownBy(() -> DatabaseRename.parse(List.of(typed.split(",", -1))))
        .isInstanceOf(ConfigException.class);
  }
}
