package dev.lockstep.sink.diff;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Spellings of early 8.0 releases, for which the tests have no server. */
class SchemaDiffTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          int(10) unsigned           | int unsigned                  | true
          year(4)                    | year                          | true
          tinyint(4)                 | tinyint                       | true
          tinyint(1)                 | tinyint                       | false
          int(5) unsigned zerofill   | int(6) unsigned zerofill      | false
          text COLLATE utf8_bin      | text COLLATE utf8mb3_bin      | true
          text DEFAULT (_utf8'é')    | text DEFAULT (_utf8mb4'é')    | true
          text DEFAULT (_binary'a')  | text DEFAULT (_utf8mb4'a')    | false
          enum(0xFF41)               | enum(x'ff41')                 | true
          """)
  void tellsSpellingFromMeaning(String one, String other, boolean agree) {
    assertThat(SchemaDiff.between(table(one), table(other)).isEmpty()).isEqualTo(agree);
  }

  private static TableDefinition table(String column) {
    String create = "CREATE TABLE `t` (`c` " + column + ") ENGINE=InnoDB";
    return new TableDefinition(
        new TableId("d", "t"), create, "InnoDB", List.of(), List.of(), false, List.of());
  }
}
