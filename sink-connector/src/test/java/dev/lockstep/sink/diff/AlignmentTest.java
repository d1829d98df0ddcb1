package dev.lockstep.sink.diff;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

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
                new Alignment(table(wanted, ""), List.of("mine"), null).next(table(actual, ""))))
        .isEqualTo(clauses == null ? "" : clauses);
  }

  @Test
  void replacesOnlyThoseOptionsThatTheEarlierTableHad() {
    String key = "KEY `a` (`a`)";
    Alignment alignment =
        new Alignment(
            table(key, "STATS_PERSISTENT=1"),
            List.of(),
            table(key, "ROW_FORMAT=COMPACT COMMENT='old'"));
    assertThat(alignment.next(table(key, "ROW_FORMAT=COMPACT COMMENT='mine'")))
        .containsExactly("ROW_FORMAT=DEFAULT", "STATS_PERSISTENT=1");
  }

  @Test
  void otherCascadesDoNotLeaveTheRowsAsTheyAre() {
    String key = "CONSTRAINT `%s` FOREIGN KEY (`a`) REFERENCES `p` (`id`) %s";
    Alignment alignment = new Alignment(table(key.formatted("new", ""), ""), List.of(), null);
    assertThat(alignment.suffices(table(key.formatted("old", ""), ""), true)).isTrue();
    assertThat(alignment.suffices(table(key.formatted("new", "ON DELETE CASCADE"), ""), true))
        .isFalse();
    assertThat(alignment.suffices(table(key.formatted("new", "ON DELETE CASCADE"), ""), false))
        .isTrue();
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
