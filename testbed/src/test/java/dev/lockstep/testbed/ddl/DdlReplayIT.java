package dev.lockstep.testbed.ddl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.common.Refusal;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.server.MySqlServer;
import java.nio.charset.Charset;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class DdlReplayIT {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "ddl-charset-conversion",
        "ddl-columns",
        "ddl-create-like-select",
        "ddl-indexes-keys",
        "ddl-partitions",
        "ddl-rename-swap",
        "ddl-truncate-recreate",
        "fk-checks-off",
        "key-generated-invisible",
        "name-awkward"
      })
  void endsWithTheDefinitionsOfACase(String name) throws Exception {
    ReplayPair pair = new ReplayPair();
    try (var script = DdlReplayIT.class.getResourceAsStream("/cases/" + name + ".sql")) {
      pair.replay(pair.log(script.readAllBytes()));
    }
    pair.assertEqual(name, false);
  }

  @Test
  void followsColumnsIndexesAndOptions() throws Exception {
    new ReplayPair()
        .follow(
            """
            create table t (id int primary key, a int, b int, c varchar(10), `tablespace` int, algorithm int)
            INSERT INTO t VALUES (1, 11, 12, 'één', 1, 1), (2, 21, NULL, 'two', 2, 2)
            ALTER TABLE t ADD COLUMN lead_in INT NOT NULL DEFAULT 7 FIRST, ALGORITHM = INSTANT
            ALTER TABLE DB . t RENAME COLUMN a TO b, RENAME COLUMN b TO a, LOCK NONE, ALGORITHM INPLACE
            ALTER TABLE t CHANGE algorithm instant BIGINT, MODIFY tablespace BIGINT AFTER id, ALGORITHM=COPY
            ALTER TABLE t ADD (x INT AS (DB.t.id * 2) STORED, y TEXT), ALTER lead_in SET DEFAULT 0
            ALTER TABLE t ADD CONSTRAINT positive CHECK (`DB`.`t`.`id` --/**/ 1 > 0), ADD j JSON DEFAULT ('[1.5]')
            ALTER TABLE t ALTER CHECK positive NOT ENFORCED, ALTER b SET INVISIBLE, DROP lead_in
            CREATE UNIQUE INDEX by_c USING BTREE ON t (c(3) DESC) ALGORITHM=INPLACE LOCK=NONE
            CREATE FULLTEXT INDEX words ON DB.t (y)
            ALTER TABLE t RENAME INDEX by_c TO c, ADD KEY ((id + 1)) INVISIBLE
            DROP INDEX words ON t
            ALTER TABLE t DROP PRIMARY KEY, ADD PRIMARY KEY (tablespace), COMMENT 'why? {fn x}; \\'', ROW_FORMAT=COMPACT
            ALTER TABLE t ORDER BY DB.t.id DESC, tablespace DESC
            /* c */ /*!40000 ALTER TABLE t DISABLE KEYS */
            ALTER TABLE t /*!50100 ADD seen INT DEFAULT 1 */ /*!99999 , ADD unseen INT */ # done
            ALTER TABLE t FORCE, ENGINE InnoDB
            CREATE TABLE twin (LIKE t)
            CREATE TABLE IF NOT EXISTS twin (unused INT)
            CREATE TABLE hollow (PRIMARY KEY (id)) AS SELECT id, c FROM t WHERE FALSE
            CREATE DATABASE DB_b COLLATE utf8mb4_unicode_ci; ALTER TABLE twin ADD n INT, RENAME TO DB_b.moved
            ALTER TABLE DB_b.moved RENAME AS back
            RENAME TABLE t TO parked, back TO t, parked TO back
            TRUNCATE back
            DROP TABLE t, hollow
            """);
  }

  @Test
  void followsPartitionsAndLeavesTablespacesBehind() throws Exception {
    new ReplayPair()
        .follow(
            """
            CREATE TABLE t (id INT PRIMARY KEY, v CHAR(3)) PARTITION BY RANGE (id) (PARTITION p0 VALUES LESS THAN (10), PARTITION tablespace VALUES LESS THAN (20), PARTITION p2 VALUES LESS THAN (30))
            CREATE TABLE s (id INT PRIMARY KEY, v CHAR(3))
            INSERT INTO t VALUES (1, 'a'), (11, 'b'), (21, 'c')
            INSERT INTO s VALUES (22, 's')
            ALTER TABLE t EXCHANGE PARTITION p2 WITH TABLE s WITHOUT VALIDATION
            ALTER TABLE t ADD PARTITION (PARTITION rest VALUES LESS THAN MAXVALUE TABLESPACE innodb_file_per_table)
            ALTER TABLE t REORGANIZE PARTITION p0, tablespace INTO (PARTITION a VALUES LESS THAN (5), PARTITION b VALUES LESS THAN (20))
            ALTER TABLE t OPTIMIZE PARTITION a, b; ALTER TABLE t TRUNCATE PARTITION a
            ALTER TABLE t DROP PARTITION b
            ALTER TABLE t PARTITION BY KEY ALGORITHM = 1 (id) PARTITIONS 4
            ALTER TABLE t COALESCE PARTITION 2
            ALTER TABLE t REMOVE PARTITIONING
            CREATE TABLESPACE DB_space; CREATE TABLE placed (id INT) TABLESPACE DB_space, COMMENT 'x'
            ALTER TABLE s TABLESPACE = DB_space
            ALTER TABLE t ADD n INT, TABLESPACE DB_space, ADD m INT
            """);
  }

  @Test
  void followsForeignKeysToRenamedAndMissingParents() throws Exception {
    new ReplayPair()
        .follow(
            """
            SET foreign_key_checks = 0; CREATE TABLE team (id INT PRIMARY KEY, boss INT, FOREIGN KEY (boss) REFERENCES player (id))
            CREATE TABLE player (id INT PRIMARY KEY, team INT, FOREIGN KEY (team) REFERENCES DB.team (id) ON DELETE CASCADE)
            INSERT INTO player VALUES (90, 99)
            SET foreign_key_checks = 0; ALTER TABLE player ADD FOREIGN KEY (id) REFERENCES team (id)
            CREATE DATABASE DB_b COLLATE utf8mb4_unicode_ci; CREATE TABLE DB_b.team (id INT PRIMARY KEY)
            CREATE TABLE DB_b.fan (a INT, b INT, FOREIGN KEY (a) REFERENCES team (id), FOREIGN KEY (b) REFERENCES DB.team (id))
            ALTER TABLE player DROP FOREIGN KEY player_ibfk_1
            SET foreign_key_checks = 0; TRUNCATE TABLE player
            """);
  }

  @Test
  void fillsInValuesUnderTheSessionsSettings() throws Exception {
    new ReplayPair()
        .follow(
            """
            CREATE TABLE t (id INT PRIMARY KEY, s VARCHAR(9), n INT, ts TIMESTAMP NULL, d DATETIME)
            INSERT INTO t VALUES (1, 'truncated', NULL, '2020-07-01 00:00:00', '2020-01-01 00:00:00')
            SET sql_mode = '', time_zone = '+01:00'; ALTER TABLE t MODIFY s VARCHAR(2), MODIFY n INT NOT NULL, ADD z DATE NOT NULL
            SET sql_mode = 'ANSI', time_zone = '+01:00'; ALTER TABLE "t" ADD "a""b" REAL, ADD p CHAR(9) AS (s || 'x')
            SET sql_mode = 'NO_BACKSLASH_ESCAPES'; ALTER TABLE t ADD w CHAR(4) DEFAULT 'a\\', ADD x CHAR(4) DEFAULT "\\n"
            SET sql_mode = 'TIME_TRUNCATE_FRACTIONAL'; ALTER TABLE t ADD f TIME(1) DEFAULT '00:00:00.19'
            SET sql_mode = '', time_zone = '+05:45'; ALTER TABLE t MODIFY ts DATETIME, MODIFY d TIMESTAMP NULL
            SET sql_mode = '', time_zone = '-03:00'; ALTER TABLE t ADD l TIMESTAMP NULL DEFAULT '2001-02-03 04:05:06'
            SET sql_mode = ''; ALTER TABLE t ADD made DATETIME(6) DEFAULT NOW(6), ADD m TIMESTAMP(6) DEFAULT NOW(6)
            SET sql_mode = '', timestamp = 1700000000.000007; ALTER TABLE t ADD old DATETIME(6) DEFAULT NOW(6)
            SET sql_mode = '', lc_time_names = 'de_DE', time_zone = '+01:00'; ALTER TABLE t ADD mo CHAR(20) DEFAULT (MONTHNAME('2020-03-01'))
            SET sql_mode = '', explicit_defaults_for_timestamp = 0; CREATE TABLE u (a TIMESTAMP, b TIMESTAMP)
            SET default_collation_for_utf8mb4 = utf8mb4_general_ci; CREATE TABLE g (a TEXT CHARSET utf8mb4) CHARSET utf8mb4
            SET sql_generate_invisible_primary_key = 1; CREATE TABLE keyed (v CHAR(1))
            ALTER TABLE keyed ALTER COLUMN my_row_id SET VISIBLE
            """);
  }

  @Test
  void convertsCharsetsByteForByte() throws Exception {
    new ReplayPair()
        .follow(
            """
            CREATE TABLE t (id INT PRIMARY KEY, s VARCHAR(20), x TEXT, m VARCHAR(20)) CHARSET latin1
            INSERT INTO t VALUES (1, 0xE9E880, 0xFC81, 0xC3A9)
            ALTER TABLE t MODIFY m VARBINARY(20)
            ALTER TABLE t MODIFY m VARCHAR(20) CHARSET utf8mb4
            ALTER TABLE t CONVERT TO CHARACTER SET DEFAULT
            ALTER TABLE t CONVERT TO CHARSET DEFAULT COLLATE utf8mb4_bin
            ALTER TABLE t DEFAULT CHARSET cp1251, ADD cyr VARCHAR(5) DEFAULT 'да'
            SET NAMES latin1; ALTER TABLE t ADD seen VARCHAR(5) CHARSET utf8mb4 DEFAULT 'é'
            SET collation_connection = latin2_bin; ALTER TABLE t ADD via VARBINARY(5) DEFAULT 'ő'
            SET NAMES latin1; CREATE TABLE `é` (PRIMARY KEY (id)) SELECT id, seen, cyr FROM t WHERE FALSE
            SET sql_mode = 'NO_BACKSLASH_ESCAPES'; CREATE TABLE b (e CHAR(2) DEFAULT 'a\\') SELECT id FROM t WHERE FALSE
            CREATE TABLE `x``y; -- /z` (`$id` INT PRIMARY KEY, `:p` INT, `{fn}` INT, `why?` INT)
            CREATE TABLE 注文 (番号 INT PRIMARY KEY, größe INT)
            ALTER TABLE 注文 RENAME COLUMN größe TO размер, RENAME TO `Mixed-Case`
            CREATE TABLE DB.select (9x INT PRIMARY KEY)
            CREATE TABLE 7up LIKE DB.select
            """);
  }

  /** Each word ends in a byte that is a backslash or a backtick in ASCII, where there is one. */
  @ParameterizedTest
  @CsvSource({
    "sjis, Shift_JIS, 表, チ",
    "gbk, GBK, 乗, 乣",
    "big5, Big5, 功, 亡",
    "latin1, windows-1252, €, é"
  })
  void readsTheClientsCharset(String charset, String java, String backslash, String backtick)
      throws Exception {
    ReplayPair pair = new ReplayPair(Shared.target(), "_копия_한");
    String script =
        """
        /*!\\C %1$s */;
        CREATE TABLE `%3$s` (`%2$s` CHAR(2) DEFAULT '%2$s' COMMENT '%3$s');
        ALTER TABLE `%3$s` ADD b VARBINARY(4) DEFAULT '%2$s', RENAME TO `%2$s`;
        """
            .formatted(charset, backslash, backtick);
    var last = pair.replay(pair.log(script.getBytes(Charset.forName(java))));
    assertThat(last.renames().get(0).to().name()).isEqualTo(backslash);
    pair.assertEqual(charset, true);
  }

  @Test
  void keepsRawBytesInLiterals() throws Exception {
    ReplayPair pair = new ReplayPair();
    pair.follow("CREATE TABLE t (id INT)\nINSERT INTO t VALUES (1)");
    String alter = "ALTER TABLE t ADD b VARBINARY(9) DEFAULT _binary'\377\376\\0\200\\''";
    pair.replay(pair.log(alter.getBytes(ISO_8859_1)));
    pair.assertEqual(alter, true);
  }

  @Test
  void neverTakesAKeyThatTheTargetWouldGenerateOrDemand() throws Exception {
    try (MySqlServer target = MySqlServer.start("--sql-generate-invisible-primary-key=ON")) {
      ReplayPair pair = new ReplayPair(target, "_copy");
      pair.follow("CREATE TABLE keyed (id INT KEY)");
      var keyless = pair.log("CREATE TABLE keyless (id INT NOT NULL UNIQUE KEY)");
      assertThatThrownBy(() -> pair.replay(keyless))
          .isInstanceOf(Refusal.class)
          .hasMessageContaining("SET PERSIST sql_generate_invisible_primary_key = OFF;");

      target.execute(
          "SET GLOBAL sql_generate_invisible_primary_key = OFF, GLOBAL sql_require_primary_key ="
              + " ON");
      assertThatThrownBy(() -> pair.replay(keyless))
          .isInstanceOf(Refusal.class)
          .hasMessageContaining("SET PERSIST sql_require_primary_key = OFF;");
      assertThat(target.column("SHOW TABLES FROM " + pair.copy)).containsExactly("keyed");

      target.execute(
          "SET GLOBAL sql_generate_invisible_primary_key = ON",
          "GRANT SESSION_VARIABLES_ADMIN ON *.* TO " + pair.database);
      pair.replay(keyless);
      pair.assertEqual("with the grant", true);

      target.execute(
          "SET GLOBAL sql_require_primary_key = OFF",
          "REVOKE SESSION_VARIABLES_ADMIN ON *.* FROM " + pair.database);
      pair.follow("CREATE TABLE twin LIKE keyless");
      var dropKey = pair.log("ALTER TABLE keyed DROP PRIMARY KEY");
      assertThatThrownBy(() -> pair.replay(dropKey))
          .isInstanceOf(Refusal.class)
          .hasMessageContaining("SET PERSIST sql_generate_invisible_primary_key = OFF;");
    }
  }
}
