package dev.lockstep.common.shape;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.common.TableRefusal;
import dev.lockstep.common.ddl.Logged;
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
