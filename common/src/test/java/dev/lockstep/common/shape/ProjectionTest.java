package dev.lockstep.common.shape;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.common.TableRefusal;
import dev.lockstep.common.ddl.Logged;
import dev.lockstep.common.ddl.ParsedDdl;
import dev.lockstep.common.schema.ColumnClause;
import dev.lockstep.common.schema.CreateTable;
import dev.lockstep.common.schema.CreateTableParser;
import dev.lockstep.common.table.ColumnFilter;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Collation;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ProjectionTest {
  private static final ColumnFilter SECRETS =
      new ColumnFilter(List.of("shop\\.t\\.secret.*"), List.of());

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          ALTER TABLE t ADD secret INT DEFAULT 7, ADD a INT, DROP secret2            | ALTER TABLE t ADD a INT
          ALTER TABLE t ADD a INT, MODIFY COLUMN `Secret` TEXT, ADD KEY (a)          | ALTER TABLE t ADD a INT , ADD KEY (a)
          ALTER TABLE t ADD UNIQUE u (a, secret), ADD CHECK (secret > 0), DROP b     | ALTER TABLE t DROP b
          ALTER TABLE t DROP INDEX gone, DROP INDEX kept                             | ALTER TABLE t DROP INDEX kept
          ALTER TABLE t RENAME COLUMN secret TO secret2                              |
          ALTER TABLE t ALTER secret SET DEFAULT 'x', ADD (secret2 INT, secret3 INT) |
          CREATE INDEX i ON t (a, secret(4))                                         |
          DROP INDEX gone ON t                                                       |
          CREATE TABLE t (secret INT, id INT, KEY (secret), PRIMARY KEY (id))        | CREATE TABLE t ( id INT , PRIMARY KEY (id))
          ALTER TABLE other DROP secret                                              | ALTER TABLE other DROP secret
          """)
  void takesOutTheClausesOnExcludedColumns(String logged, String left) {
    ProjectedDdl projected = project(logged);

    assertThat(projected.replayable()).isTrue();
    assertThat(
            projected.statement() == null
                ? null
                : new String(projected.statement().text(), UTF_8).replace(" ", ""))
        .isEqualTo(left == null ? null : left.replace(" ", ""));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "ALTER TABLE t ADD a INT AFTER secret",
        "ALTER TABLE t CHANGE a secret INT",
        "ALTER TABLE t ORDER BY a, secret",
        "ALTER TABLE t ADD (a INT, secret INT)",
        "ALTER TABLE t DROP PRIMARY KEY, ADD PRIMARY KEY (secret)",
        "ALTER TABLE t DROP secret PARTITION BY HASH (id)",
        "ALTER TABLE c ADD FOREIGN KEY (a) REFERENCES t (secret) ON DELETE CASCADE"
      })
  void saysWhenTheRestWouldGiveAnotherTable(String logged) {
    assertThat(project(logged).replayable()).isFalse();
  }

  @Test
  void leavesOutWhatNeedsAnExcludedColumnAndKeepsAForeignKeyIndexed() {
    TableDefinition projected =
        Projection.of(
            table(
                "PRIMARY KEY (`id`), UNIQUE KEY `u` (`a`,`secret`), CONSTRAINT `f` FOREIGN KEY"
                    + " (`a`) REFERENCES `p` (`id`), CONSTRAINT `g` FOREIGN KEY (`secret`)"
                    + " REFERENCES `p` (`id`) ON DELETE SET NULL, CONSTRAINT `c` CHECK ((`secret` >"
                    + " 0))"),
            SECRETS,
            null);

    assertThat(projected.create())
        .doesNotContain("secret")
        .contains("KEY `f` (`a`)", "CONSTRAINT `f`");
    assertThat(projected.otherUniqueKeys()).isFalse();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          PRIMARY KEY (`id`,`secret`)                                                   | the table's key
          `g` int GENERATED ALWAYS AS ((`secret` + 1)) STORED                           | is computed from
          CONSTRAINT `f` FOREIGN KEY (`secret`) REFERENCES `p` (`id`) ON DELETE CASCADE | cascades by it
          CONSTRAINT `f` FOREIGN KEY (`a`) REFERENCES `t` (`secret`) ON DELETE SET NULL | cascades by it
          """)
  void refusesAColumnThatIsNeeded(String clause, String reason) {
    assertThatThrownBy(() -> Projection.of(table(clause), SECRETS, null))
        .isInstanceOf(TableRefusal.class)
        .hasMessageContaining(reason);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          CHECK (a + INTERVAL 30 DAY > b)                         | false
          CHECK (a + INTERVAL (1) DAY > EXTRACT(DAY FROM b))      | false
          CHECK (DAY(a) = TIMESTAMPDIFF(DAY, a, DATE '2030-1-1')) | false
          CHECK (CAST(a AS DATE) = CONVERT(IF(a, 1, 2), DATE))    | false
          CHECK (CASE WHEN a THEN CONVERT(a USING latin1) END)    | false
          b DATETIME DEFAULT (NOW(6))                             | false
          CHECK (a + INTERVAL day DAY > b)                        | true
          CHECK (EXTRACT(DAY FROM date))                          | true
          CHECK (TIMESTAMPDIFF(DAY, a, `end`))                    | true
          CHECK (CONVERT(IF(a, 1, latin1), DATE))                 | true
          CHECK (1e1AND t.day)                                    | true
          CHECK (1e1AND day)                                      | true
          CHECK ({d date})                                        | true
          KEY (a, now(6) DESC)                                    | true
          KEY ((DAY(end)))                                        | true
          """)
  void findsAColumnOnlyWhereAnOperandStands(String added, boolean usesOne) {
    ColumnFilter words = new ColumnFilter(List.of(".*\\.(day|date|now|end|latin1)"), List.of());
    ProjectedDdl projected =
        ProjectedDdl.of(Logged.of("ALTER TABLE t ADD " + added), words, words, name -> false);
    assertThat(projected.statement() == null || !projected.replayable()).isEqualTo(usesOne);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ALTER TABLE t ADD CHECK (a > 0)                                | true  | false
          ALTER TABLE t ADD b INT UNIQUE                                 | true  | false
          ALTER TABLE t ADD b DECIMAL(9) REFERENCES p (id)               | true  | false
          ALTER TABLE t ADD CONSTRAINT FOREIGN KEY (a) REFERENCES p (id) | true  | false
          CREATE TABLE t LIKE u                                          | true  | false
          ALTER TABLE t ADD CONSTRAINT f FOREIGN KEY (a) REFERENCES p (id), ADD KEY (a) | false | false
          ALTER TABLE t ADD UNIQUE KEY u (a), DROP INDEX a_index         | false | false
          CREATE UNIQUE INDEX u ON t (a)                                 | false | false
          ALTER TABLE t DROP FOREIGN KEY t_ibfk_1                        | false | false
          ALTER TABLE t ALTER CHECK t_chk_2 NOT ENFORCED                 | false | true
          ALTER TABLE t RENAME INDEX A_2 TO u                            | false | true
          DROP INDEX a ON t                                              | false | true
          """)
  void knowsWhereMySqlMakesUpANameAndWhereOneIsUsed(String sql, boolean makes, boolean uses) {
    ParsedDdl parsed = ParsedDdl.of(Logged.of(sql));
    TableDefinition held = table("UNIQUE KEY `a` (`a`), CONSTRAINT `t_chk_1` CHECK (`a`)");
    assertThat(GeneratedNames.areMadeBy(parsed)).isEqualTo(makes);
    assertThat(GeneratedNames.areUsedBy(parsed, CreateTableParser.parse(held))).isEqualTo(uses);
  }

  private static ProjectedDdl project(String sql) {
    return ProjectedDdl.of(Logged.of(sql), SECRETS, SECRETS, "gone"::equals);
  }

  private static TableDefinition table(String clauses) {
    CreateTable table =
        CreateTableParser.parse(
            new TableId("shop", "t"),
            "CREATE TABLE `t` (`id` int NOT NULL, `a` int, `secret` int NOT NULL, "
                + clauses
                + ") ENGINE=InnoDB",
            Collation::named);
    return table.definitionWith(table.columns().stream().map(ColumnClause::definition).toList());
  }
}
