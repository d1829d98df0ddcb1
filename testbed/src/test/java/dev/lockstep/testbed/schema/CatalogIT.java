package dev.lockstep.testbed.schema;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.table.ForeignKey;
import dev.lockstep.common.table.ForeignKey.Action;
import dev.lockstep.common.table.KeyPart;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.ColumnDefinition;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class CatalogIT {
  @AutoClose private final Sessions sessions = new Sessions();

  @Test
  void knowsOnlyBaseTablesUnderTheirExactNames() throws SQLException {
    sessions.onSource(
        "CREATE TABLE b (a INT)", "CREATE TABLE B (a INT)", "CREATE VIEW v AS SELECT 1");
    String database = sessions.from;

    assertThat(sessions.sourceCatalog.tables(List.of(database, database)))
        .containsExactly(new TableId(database, "B"), new TableId(database, "b"));
    assertThat(sessions.sourceCatalog.tables(List.of(database.toUpperCase(Locale.ROOT), "db%")))
        .isEmpty();
    assertThat(sessions.original("v")).isNull();
    assertThat(sessions.original("missing")).isNull();
    assertThat(sessions.sourceCatalog.definition(new TableId("missing", "b"))).isNull();
  }

  @Test
  void readsTablesAheadWithTheirCountersAndThenTakesOneStatementAtATime() throws SQLException {
    sessions.onSource(
        "CREATE TABLE a (id BIGINT UNSIGNED AUTO_INCREMENT KEY) AUTO_INCREMENT ="
            + " 18446744073709551600",
        "CREATE TABLE b (id INT AUTO_INCREMENT KEY, `AUTO_INCREMENT=7` INT) COMMENT"
            + " 'AUTO_INCREMENT=8'",
        "CREATE TABLE `c;` (id INT)",
        "CREATE TABLE d (id INT AUTO_INCREMENT KEY) AUTO_INCREMENT = 5 PARTITION BY HASH (id)"
            + " PARTITIONS 2");
    Catalog catalog = sessions.sourceCatalog;
    List<TableId> tables = catalog.tables(List.of(sessions.from));
    catalog.readAhead(tables);
    String shown = "SHOW SESSION STATUS LIKE 'Com_show_create_table'";
    List<Long> before = Queries.list(sessions.source, shown, row -> row.getLong(2));
    List<String> counters = new ArrayList<>();
    for (TableId table : tables) {
      counters.add(String.valueOf(catalog.describe(table).autoIncrement()));
    }
    assertThat(counters).containsExactly("18446744073709551600", "1", "null", "5");
    assertThat(Queries.list(sessions.source, shown, row -> row.getLong(2))).isEqualTo(before);

    sessions.onSource("DROP TABLE b", "INSERT INTO d VALUES ()");
    catalog.readAhead(tables);
    assertThat(catalog.describe(tables.get(1))).isNull();
    assertThat(catalog.autoIncrement(catalog.definition(tables.get(3)))).isEqualTo(6);
    assertThatThrownBy(() -> Queries.execute(sessions.source, "DO 1; DO 2"))
        .isInstanceOf(SQLException.class);
  }

  @Test
  void describesColumns() throws SQLException {
    sessions.onSource(
        """
        CREATE TABLE t (id INT UNSIGNED AUTO_INCREMENT PRIMARY KEY COMMENT 'ON UPDATE', a TEXT,
          b CHAR(2) COLLATE utf8mb4_bin NOT NULL, c VARBINARY(3), e ENUM('x','y') CHARSET binary,
          g INT AS (b IS NOT NULL), u TIMESTAMP(3) NULL ON UPDATE NOW(3)
        ) CHARSET latin1 AUTO_INCREMENT = 77\
        """);

    assertThat(sessions.original("t").columns())
        .containsExactly(
            new ColumnDefinition("id", "int unsigned", null, false, false, true, false),
            new ColumnDefinition("a", "text", "latin1_swedish_ci", true, false, false, false),
            new ColumnDefinition("b", "char(2)", "utf8mb4_bin", false, false, false, false),
            new ColumnDefinition("c", "varbinary(3)", null, true, false, false, false),
            new ColumnDefinition("e", "enum('x','y')", null, true, false, false, false),
            new ColumnDefinition("g", "int", null, true, true, false, false),
            new ColumnDefinition("u", "timestamp(3)", null, true, false, false, true));
    assertThat(sessions.original("t").create())
        .endsWith(") ENGINE=InnoDB DEFAULT CHARSET=latin1 COLLATE=latin1_swedish_ci");
  }

  @Test
  void choosesThePrimaryKeyElseAUniqueKeyOverWholeRequiredColumns() throws SQLException {
    String unusable =
        """
        n INT UNIQUE, s VARCHAR(9) NOT NULL, i INT NOT NULL, v INT AS (i + 1) NOT NULL,
        UNIQUE (s(3)), UNIQUE ((i + 2)), KEY (i)\
        """;
    sessions.onSource(
        "CREATE TABLE p (a INT, s VARCHAR(9), PRIMARY KEY (s(4), a DESC))",
        "CREATE TABLE u (" + unusable + ", UNIQUE (i, s))",
        "CREATE TABLE n (" + unusable + ")");

    assertThat(sessions.original("p").key())
        .containsExactly(new KeyPart("s", 4, false), new KeyPart("a", 0, true));
    assertThat(sessions.original("p").otherUniqueKeys()).isFalse();
    assertThat(sessions.original("u").key())
        .containsExactly(new KeyPart("i", 0, false), new KeyPart("s", 0, false));
    assertThat(sessions.original("n").key()).isEmpty();
    assertThat(sessions.original("n").otherUniqueKeys()).isTrue();
  }

  @Test
  void readsForeignKeyActionsWithOnlySelect() throws SQLException {
    sessions.onSource(
        "SET foreign_key_checks = 0",
        """
        CREATE TABLE c (a INT, b INT,
          CONSTRAINT f FOREIGN KEY (a) REFERENCES p (id) ON DELETE CASCADE ON UPDATE RESTRICT,
          CONSTRAINT g FOREIGN KEY (a, b) REFERENCES `o.x`.q (x, y) ON UPDATE SET NULL)\
        """);

    TableId near = new TableId(sessions.from, "p");
    TableId far = new TableId("o.x", "q");
    assertThat(sessions.original("c").foreignKeys())
        .containsExactly(
            new ForeignKey("f", List.of("a"), near, List.of("id"), Action.CASCADE, Action.NONE),
            new ForeignKey(
                "g", List.of("a", "b"), far, List.of("x", "y"), Action.NONE, Action.SET_NULL));
  }

  @Test
  void recoversValuesWithoutScanningTheTable() throws SQLException {
    sessions.onSource(
        "CREATE TABLE t (f FLOAT NOT NULL DEFAULT 1.2345678, e ENUM('😀'))",
        "INSERT INTO t VALUES " + "(),".repeat(4999) + "()");

    assertThat(sessions.original("t").create()).contains("'1.2345677614212036'", "0xF09F9880");
    List<Long> scanned =
        Queries.list(
            sessions.source, "SHOW SESSION STATUS LIKE 'Handler_read_rnd_next'", r -> r.getLong(2));
    assertThat(scanned.get(0)).isLessThan(5000);
  }

  @Test
  void reportsRowsTriggersAndTheDatabaseCollation() throws SQLException {
    TableId table = new TableId(sessions.to, "t");
    sessions.onTarget("CREATE TABLE t (a INT) ENGINE=MyISAM");
    assertThat(sessions.targetCatalog.hasRows(table)).isFalse();
    assertThat(sessions.targetCatalog.estimatedRows(List.of(table))).containsEntry(table, 0L);
    assertThat(sessions.targetCatalog.triggers(table)).isEmpty();

    sessions.onTarget(
        "INSERT INTO t VALUES (1), (2)",
        "CREATE TRIGGER bump BEFORE INSERT ON t FOR EACH ROW SET NEW.a = 1");

    assertThat(sessions.targetCatalog.hasRows(table)).isTrue();
    assertThat(sessions.targetCatalog.estimatedRows(List.of(table))).containsEntry(table, 2L);
    assertThat(sessions.targetCatalog.triggers(table)).containsExactly("bump");
    assertThat(sessions.targetCatalog.databaseCollation(sessions.to))
        .isEqualTo("latin1_swedish_ci");
    assertThat(sessions.targetCatalog.databaseCollation("missing")).isNull();
  }
}
