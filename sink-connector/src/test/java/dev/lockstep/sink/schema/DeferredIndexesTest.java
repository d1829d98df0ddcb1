package dev.lockstep.sink.schema;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.table.ForeignKey;
import dev.lockstep.common.table.ForeignKey.Action;
import dev.lockstep.sink.memory.Tables;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DeferredIndexesTest {
  private static final String CASCADE = " ON DELETE CASCADE ON UPDATE CASCADE";

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
                | 100000 | KEY a (v)                | true
                | 60000  | KEY a (v)                | false
                | 60000  | KEY a (v), KEY b (v, id) | true
                | 900000 | KEY a (id, v)            | false
                | 900000 | UNIQUE KEY a (v)         | false
          false | 900000 | KEY a (v)                | false
          true  | 0      | KEY a (id, v)            | true
          """)
  void choosesBySizeAndIndexesUnlessOverridden(
      Boolean override, long rows, String indexes, boolean defers) {
    assertThat(DeferredIndexes.chosen(override, Tables.table("t", indexes), rows, List.of()))
        .isEqualTo(defers);
  }

  @ParameterizedTest
  @CsvSource({"id, true", "v, false"})
  void keepsTheIndexThatAForeignKeyNeeds(String column, boolean defers) {
    String own = "KEY a (v), FOREIGN KEY (%s) REFERENCES p (id)".formatted(column) + CASCADE;
    ForeignKey onto =
        new ForeignKey(
            "k", List.of("v"), Tables.id("t"), List.of(column), Action.NONE, Action.NONE);

    assertThat(DeferredIndexes.chosen(true, Tables.table("t", own), 0, List.of()))
        .isEqualTo(defers);
    assertThat(DeferredIndexes.chosen(true, Tables.table("t", "KEY a (v)"), 0, List.of(onto)))
        .isEqualTo(defers);
  }
}
