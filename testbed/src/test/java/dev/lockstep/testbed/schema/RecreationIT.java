package dev.lockstep.testbed.schema;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.table.NameCase;
import dev.lockstep.common.table.RenameRules;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.diff.Definitions;
import dev.lockstep.sink.mysql.ddl.TableDdlStatements;
import dev.lockstep.testbed.Shared;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RecreationIT {
  @AutoClose private final Sessions sessions = new Sessions();

  @ParameterizedTest
  @ValueSource(
      strings = {
        "VARCHAR(9) NOT NULL DEFAULT 'x😀'",
        "VARCHAR(9) DEFAULT 'a\\0\\\\''\\n?{d}'",
        "VARCHAR(9) CHARSET utf16 DEFAULT '😀'",
        "CHAR(9) CHARSET utf16 DEFAULT 'a?'",
        "VARCHAR(9) CHARSET cp932 NOT NULL DEFAULT 0xED40",
        "VARCHAR(9) CHARSET sjis DEFAULT 0x815F5C",
        "VARCHAR(9) CHARSET latin1 DEFAULT 0x81E9",
        "VARCHAR(9) CHARSET cp1250 DEFAULT 0x81",
        "BINARY(4) DEFAULT 0xFF00",
        "VARBINARY(4) DEFAULT 0xC3A93F",
        "ENUM('😀','?','😁') COLLATE utf8mb4_bin NOT NULL DEFAULT '😁'",
        "ENUM('😀','why?') NOT NULL DEFAULT 'why?' INVISIBLE",
        "ENUM('a','😀','é') CHARSET utf16 DEFAULT '😀'",
        "ENUM(0xED40,0xFA5D,0x955C) CHARSET cp932 DEFAULT 0xED40",
        "ENUM(0xFF41,0xC3A9,'?') CHARSET binary DEFAULT 0xFF41",
        "SET('😀','x','😁') DEFAULT '😁,x'",
        "SET('😀','x') CHARSET utf32 DEFAULT 'x,😀'",
        "VARCHAR(30) DEFAULT (CONCAT('é😀', 'a''b\\\\c\\n\\%'))",
        "VARBINARY(9) DEFAULT (CONCAT(_latin1 0xE9, _binary 0xFF))",
        "VARCHAR(9) DEFAULT (_latin1 0xC3A9)",
        "VARCHAR(9) DEFAULT (_sjis 0x955C)",
        "VARCHAR(9) AS (CONCAT(`é'\\`, _utf16 0x0061, N'é')) STORED",
        "TIMESTAMP(3) DEFAULT '2020-01-01 00:00:00.5'",
        "DATE DEFAULT '0000-00-00'",
        "BIT(9) DEFAULT 257",
      })
  void keepsTheBytesOfLabelsDefaultsAndLiterals(String column) throws SQLException {
    assertSameDefault(column, "HEX(c)");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "FLOAT NOT NULL DEFAULT 1.2345678",
        "FLOAT DEFAULT 3.4028234e38",
        "FLOAT DEFAULT 1e-44",
        "FLOAT ZEROFILL DEFAULT 16777215",
        "FLOAT(20,10) DEFAULT 1234.5678",
        "DOUBLE DEFAULT 0.1234567890123456789"
      })
  void keepsEveryBitOfAFloatingDefault(String column) throws SQLException {
    assertSameDefault(column, "CAST(c AS DOUBLE)");
  }

  private void assertSameDefault(String column, String reading) throws SQLException {
    sessions.onSource("CREATE TABLE t (`é'\\` CHAR(1) DEFAULT 'z', c " + column + ")");
    sessions.recreateAll();
    sessions.onSource("INSERT INTO t () VALUES ()");
    sessions.onTarget("INSERT INTO t () VALUES ()");

    String query = "SELECT " + reading + " FROM %s.t";
    assertThat(Queries.string(sessions.target, query.formatted(sessions.to)))
        .isNotNull()
        .isEqualTo(Queries.string(sessions.source, query.formatted(sessions.from)));
    assertThat(sessions.diff("t")).isEmpty();
  }

  @Test
  void recoversTheLastLabelOfWideEnumsAndSets() throws SQLException {
    sessions.onSource(
        "CREATE TABLE t (e ENUM(%s,'😀'), s SET(%s,'😁'))".formatted(labels(1200), labels(63)));
    sessions.recreateAll();
    sessions.onTarget("INSERT INTO t VALUES (1201, 1 << 63)");

    assertThat(Shared.target().value("SELECT CONCAT(e, s) FROM " + sessions.to + ".t"))
        .isEqualTo("😀😁");
  }

  private static String labels(int count) {
    return IntStream.range(0, count).mapToObj(i -> "'l" + i + "'").collect(Collectors.joining(","));
  }

  @Test
  void agreesWithItsSourceBeforeAndAfterTheSameAlter() throws SQLException {
    sessions.onSource(
        "CREATE TABLE p (id INT PRIMARY KEY)",
        "SET NAMES latin1",
        """
        CREATE TABLE t (id INT PRIMARY KEY, v VARCHAR(9), w CHAR(3) CHARSET utf8mb3, j JSON, p INT,
          n INT DEFAULT 1, d DATE DEFAULT (CURRENT_DATE), b BINARY(16) DEFAULT (UUID_TO_BIN(UUID())),
          g POINT SRID 4326 NOT NULL, x TEXT, l VARCHAR(20) AS (CONCAT(v, 'e', _latin1 0xE9)),
          m VARCHAR(9) AS (j->>'$.a'), o INT AS (CASE WHEN n IS TRUE THEN -1 ELSE n DIV 2 END),
          q CHAR(7) AS (DATE_FORMAT(d + INTERVAL 1 DAY, '%Y-%m')), r INT AS (JSON_VALUE(j, '$.r' RETURNING SIGNED)),
          FOREIGN KEY (p) REFERENCES p (id) ON DELETE NO ACTION, SPATIAL (g), FULLTEXT (x) WITH PARSER ngram,
          KEY (v(3) DESC, n) USING BTREE COMMENT 'c' INVISIBLE, KEY ((CONCAT(v, 'x'))),
          KEY ((CAST(j->'$.b' AS CHAR(5) ARRAY))), CHECK (v <> _latin1 0xE9 AND v NOT IN ('a', 'b')),
          CHECK (v REGEXP '^\\\\w' OR NOT (v LIKE 'a|%' ESCAPE '|')), CHECK (CAST(n AS CHAR) <> TRIM(v)),
          CHECK (n NOT BETWEEN 5 AND 1e3 XOR !n) NOT ENFORCED
        ) COLLATE utf8mb4_bin COMMENT 'why' STATS_PERSISTENT = 1\
        """);
    sessions.recreateAll();

    for (String alter :
        List.of(
            "ALTER TABLE t ADD z VARCHAR(3) AFTER id, ALGORITHM = COPY",
            "ALTER TABLE t ADD KEY (p, n)",
            "ALTER TABLE t DEFAULT CHARSET latin1",
            "ALTER TABLE t CONVERT TO CHARACTER SET utf8mb4")) {
      sessions.onSource(alter);
      sessions.onTarget(alter);
      assertThat(sessions.diff("t")).as(alter).isEmpty();
    }
  }

  @Test
  void leavesStorageBehindAndKeepsPartitions() throws SQLException {
    sessions.onSource(
        "CREATE TABLESPACE " + sessions.from,
        "CREATE TABLE s (a INT, e ENUM('a')) CHARSET binary TABLESPACE " + sessions.from,
        "ALTER TABLE s ALTER a DROP DEFAULT",
        "CREATE TABLE k (a INT PRIMARY KEY) PARTITION BY KEY ALGORITHM = 1 (a) PARTITIONS 2",
        """
        CREATE TABLE l (v VARCHAR(9)) PARTITION BY LIST COLUMNS (v)
          (PARTITION `select` VALUES IN ('é', '😀', 'a''b\\\\'), PARTITION b VALUES IN (NULL))\
        """,
        """
        CREATE TABLE r (d DATE) PARTITION BY RANGE (YEAR(d)) SUBPARTITION BY HASH (TO_DAYS(d))
          SUBPARTITIONS 2 (PARTITION a VALUES LESS THAN (2000) TABLESPACE innodb_file_per_table,
          PARTITION b VALUES LESS THAN MAXVALUE)\
        """);

    sessions.recreateAll();

    assertThat(sessions.original("s").create()).doesNotContain("TABLESPACE");
    assertThat(sessions.original("r").create()).doesNotContain("TABLESPACE").contains("MAXVALUE");
  }

  @Test
  void createsTheDatabaseAndAChildOfANonUniqueKeyInEitherOrder() throws SQLException {
    sessions.onSource(
        "SET foreign_key_checks = 0 /*!80400 , restrict_fk_on_non_standard_key = OFF */",
        "CREATE TABLE p (a INT, KEY (a))",
        "CREATE TABLE early (a INT, FOREIGN KEY (a) REFERENCES p (a))",
        "CREATE TABLE late (a INT, FOREIGN KEY (a) REFERENCES p (a))");
    String database = sessions.to + " `new`";

    for (String table : List.of("early", "p", "late")) {
      RenameRules rename =
          new RenameRules(Map.of(sessions.from, database), Map.of(), NameCase.KEPT);
      TableDefinition wanted = Definitions.renamed(sessions.original(table), rename);
      TableDdlStatements.create(sessions.target, wanted, null);
      assertThat(sessions.targetCatalog.definition(wanted.id())).isEqualTo(wanted);
    }
    assertThat(Queries.string(sessions.target, "SELECT @@foreign_key_checks")).isEqualTo("1");
  }

  @Test
  void keepsAGeneratedPrimaryKeyAndNeverGainsOne() throws SQLException {
    sessions.onSource(
        "CREATE TABLE keyless (a INT)",
        "SET sql_generate_invisible_primary_key = ON",
        "CREATE TABLE keyed (a INT)");

    try (Connection root = Shared.target().connect()) {
      Queries.execute(root, "SET sql_generate_invisible_primary_key = ON");
      TableDdlStatements.create(root, sessions.wanted("keyless"), null);
      TableDdlStatements.create(root, sessions.wanted("keyed"), null);
    }

    assertThat(sessions.wanted("keyed").key().get(0).column()).isEqualTo("my_row_id");
    assertThat(sessions.diff("keyed")).isEmpty();
    assertThat(sessions.diff("keyless")).isEmpty();
  }

  @Test
  void namesTheSettingThatTheSinksUserMayNotOverride() throws SQLException {
    sessions.onSource("CREATE TABLE t (a INT)");
    Shared.target().execute("SET GLOBAL sql_generate_invisible_primary_key = ON");
    try (Sessions strict = new Sessions()) {
      assertThatThrownBy(() -> TableDdlStatements.create(strict.target, sessions.wanted("t"), null))
          .isInstanceOf(Refusal.class)
          .hasMessageContaining("SET PERSIST sql_generate_invisible_primary_key = 0");
    } finally {
      Shared.target().execute("SET GLOBAL sql_generate_invisible_primary_key = OFF");
    }
    assertThat(sessions.targetCatalog.tables(List.of(sessions.to))).isEmpty();
  }

  @Test
  void neverSubstitutesTheEngine() throws SQLException {
    TableDefinition table = forged("CREATE TABLE t (a int) ENGINE=RocksDB");
    Queries.execute(sessions.target, "SET sql_mode = ''");

    assertThatThrownBy(() -> TableDdlStatements.create(sessions.target, table, null))
        .hasMessageContaining("RocksDB");
  }

  @Test
  void ignoresTheNameInTheStatement() throws SQLException {
    TableDdlStatements.create(
        sessions.target, forged("CREATE TABLE `elsewhere`.`other` (a int)"), null);

    assertThat(sessions.targetCatalog.tables(List.of(sessions.to, "elsewhere")))
        .containsExactly(new TableId(sessions.to, "t"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "DROP TABLE t",
        "CREATE TABLE t LIKE u",
        "CREATE TABLE t (LIKE u)",
        "CREATE TABLE t (a int); DROP TABLE u",
        "CREATE TABLE t (a int) /*!50100 select 1 a */",
        "CREATE TABLE t (a int) PARTITION BY HASH (a) (SELECT 1 a)",
        "CREATE TABLE t (a int) PARTITION BY HASH (a) TABLE u",
        "CREATE TABLE t (a int) PARTITION BY HASH (a) VALUES ROW(1)",
        "CREATE TABLE t (a int) ENGINE='InnoDB SELECT 1'",
        "CREATE TABLE t (a int",
      })
  void runsNothingButOnePlainCreateTable(String statement) throws SQLException {
    assertThatThrownBy(() -> TableDdlStatements.create(sessions.target, forged(statement), null))
        .isInstanceOf(Refusal.class)
        .hasMessageContaining("not one plain CREATE TABLE");
    assertThat(sessions.targetCatalog.tables(List.of(sessions.to))).isEmpty();
  }

  private TableDefinition forged(String create) {
    return new TableDefinition(
        new TableId(sessions.to, "t"), create, "InnoDB", List.of(), List.of(), false, List.of());
  }
}
