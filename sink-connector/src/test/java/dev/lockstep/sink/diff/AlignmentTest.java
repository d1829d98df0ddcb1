package dev.lockstep.sink.diff;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class AlignmentTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          KEY `a` (`a`)                | KEY `a` (`a`), KEY `mine` (`b`) |
          KEY `mine` (`b`)             | KEY `mine` (`b`)                |
          KEY `a` (`a`)                | KEY `a` (`a`), KEY `old` (`b`)  | DROP KEY `old`
          KEY `new` (`a`)              | KEY `old` (`a`)                 | RENAME INDEX `old` TO `new`
          KEY `a` (`a`) INVISIBLE      | KEY `a` (`a`)                   | ALTER INDEX `a` INVISIBLE
          KEY `a` (`a`,`b`)            | KEY `a` (`a`)                   | ADD KEY `lockstep_index_0` (`a`,`b`), DROP KEY `a`
          KEY `a` (`a`), KEY `b` (`b`) | KEY `b` (`b`), KEY `a` (`a`)    | ADD KEY `lockstep_index_0` (`b`), DROP KEY `b`
          KEY `a` (`a`), KEY `b` (`b`) | KEY `mine` (`b`), KEY `a` (`a`) | ADD KEY `b` (`b`)
          """)
  void altersTheSinksIndexesAndLeavesTheOwners(String wanted, String actual, String clauses) {
    assertThat(
            String.join(
                ", ",
                new SchemaDiff(table(wanted, ""), table(actual, ""), List.of("mine"), null)
                    .nextAlignment()))
        .isEqualTo(clauses == null ? "" : clauses);
  }

  @Test
  void replacesOnlyThoseOptionsThatTheEarlierTableHad() {
    String key = "KEY `a` (`a`)";
    SchemaDiff diff =
        new SchemaDiff(
            table(key, "STATS_PERSISTENT=1"),
            table(key, "ROW_FORMAT=COMPACT COMMENT='mine'"),
            List.of(),
            table(key, "ROW_FORMAT=COMPACT COMMENT='old'"));

    assertThat(diff.nextAlignment()).containsExactly("ROW_FORMAT=DEFAULT", "STATS_PERSISTENT=1");
  }

  @Test
  void otherCascadesDoNotLeaveTheRowsAsTheyAre() {
    String key = "CONSTRAINT `%s` FOREIGN KEY (`a`) REFERENCES `p` (`id`) %s";
    String wanted = key.formatted("new", "");
    SchemaDiff cascading = diff(wanted, key.formatted("new", "ON DELETE CASCADE"));

    assertThat(diff(wanted, key.formatted("old", "")).canAlign(true)).isTrue();
    assertThat(cascading.canAlign(true)).isFalse();
    assertThat(cascading.canAlign(false)).isTrue();
  }

  @Test
  void givesACheckItsNameInPlace() {
    String check = "CONSTRAINT `t_chk_2` CHECK ((`a` > 0))";
    SchemaDiff misnamed = diff(check, check.replace("_2", "_1"));

    assertThat(misnamed.canAlign(true)).isTrue();
    assertThat(misnamed.nextAlignment()).containsExactly("DROP CHECK `t_chk_1`");
    assertThat(diff(check + ", KEY `a` (`a`)", "KEY `a` (`a`)").nextAlignment())
        .containsExactly("ADD " + check);
  }

  @Test
  void asksAnOperatorOnlyForTheDifferencesThatCount() {
    TableDefinition wanted = table("KEY `a` (`a`), KEY `b` (`b`)", "COMMENT='new'");
    TableDefinition actual = table("KEY `b` (`b`), KEY `mine` (`a`)", "");

    assertThat(SchemaDiff.between(wanted, actual).orElseThrow().clauses())
        .isEqualTo("ADD KEY `a` (`a`)");
  }

  @ParameterizedTest
  @ValueSource(strings = {"`c`(5)", "`c` DESC", "((`c` + 1))"})
  void dropsTheOwnersIndexTogetherWithItsColumn(String part) {
    TableDefinition actual = table("`c` text, KEY `mine` (" + part + ")", "");

    assertThat(SchemaDiff.between(table("KEY `a` (`a`)", ""), actual).orElseThrow().clauses())
        .contains("DROP COLUMN `c`", "DROP KEY `mine`");
  }

  private static SchemaDiff diff(String wanted, String actual) {
    return new SchemaDiff(table(wanted, ""), table(actual, ""), List.of(), null);
  }

  private static TableDefinition table(String keys, String options) {
    return new TableDefinition(
        new TableId("d", "t"),
        "CREATE TABLE `t` (`a` int, `b` int, " + keys + ") ENGINE=InnoDB " + options,
        "InnoDB",
        List.of(),
        List.of(),
        false,
        List.of());
  }
}
