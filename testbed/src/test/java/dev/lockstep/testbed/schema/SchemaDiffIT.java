package dev.lockstep.testbed.schema;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.sink.diff.SchemaDiff;
import dev.lockstep.testbed.Shared;
import java.sql.SQLException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SchemaDiffIT {
  @AutoClose private final Sessions sessions = new Sessions();

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          (a INT, b INT, c INT)               | (b INT)                             | `a` is missing
          (a INT)                             | (a INT, x INT, KEY ((x + 1)))       | `x` is not on
          (a INT)                             | (x INT PRIMARY KEY)                 | `x` is not on
          (a INT, b INT, n INT, c INT, d INT) | (d INT, b INT, a BIGINT, c INT)     | out of order
          (a INT)                             | (A INT)                             | spelled
          (a INT UNSIGNED)                    | (a INT)                             | type int,
          (a ENUM('a','B'))                   | (a ENUM('a','b'))                   | type enum
          (a ENUM('😀'))                      | (a ENUM('😁'))                      | type enum
          (a INT NOT NULL)                    | (a INT)                             | lacks NOT NULL
          (a CHAR(1) DEFAULT 'a')             | (a CHAR(1) DEFAULT 'A')             | DEFAULT 'A'
          (a FLOAT DEFAULT 1.2345678)         | (a FLOAT DEFAULT 1.23457)           | DEFAULT
          (a TIMESTAMP DEFAULT '2020-01-01')  | (a TIMESTAMP)                       | lacks DEFAULT
          (a DATETIME)                        | (a DATETIME ON UPDATE NOW())        | ON UPDATE
          (a INT AUTO_INCREMENT KEY)          | (a INT KEY)                         | AUTO_INCREMENT
          (a INT, b INT INVISIBLE)            | (a INT, b INT)                      | INVISIBLE
          (a POINT SRID 4326)                 | (a POINT)                           | SRID
          (a INT, g INT AS (a + 1))           | (a INT, g INT AS (a + 2))           | GENERATED
          (a INT, g INT AS (a) STORED)        | (a INT, g INT)                      | GENERATED
          (a INT, g INT)                      | (a INT, g INT AS (a), KEY (g))      | GENERATED
          (g INT AS (a) UNIQUE CHECK (g > 0), a INT) | (g INT AS (a) STORED UNIQUE CHECK (g > 0), a INT) | STORED
          (a CHAR(1))                         | (a CHAR(1) CHARSET latin1)          | collation latin1
          (a CHAR(1) CHARSET ascii) CHARSET latin1 | (a CHAR(1) CHARSET ascii)      | default collation
          (a INT PRIMARY KEY)                 | (a INT NOT NULL)                    | is missing
          (a INT)                             | (a INT PRIMARY KEY)                 | is not on
          (a INT, b INT, PRIMARY KEY (a, b))  | (a INT, b INT, PRIMARY KEY (b, a))  | key `PRIMARY`
          (a INT)                             | (a INT UNIQUE)                      | is not on
          (a INT UNIQUE)                      | (a INT, KEY (a))                    | key `a`
          (a TEXT, KEY (a(5)))                | (a TEXT, KEY (a(4)))                | key `a`
          (a INT, KEY (a DESC))               | (a INT, KEY (a))                    | key `a`
          (a INT, KEY (a))                    | (a INT, KEY (a) INVISIBLE)          | key `a`
          (a TEXT, FULLTEXT (a) WITH PARSER ngram) | (a TEXT, FULLTEXT (a))         | key `a`
          (a INT NOT NULL, b INT NOT NULL, UNIQUE (a), UNIQUE (b)) | (a INT NOT NULL, b INT NOT NULL, UNIQUE (b), UNIQUE (a)) | comes first
          (a INT CHECK (a > 0))               | (a INT CHECK (a > 1))               | CHECK
          (a INT CHECK (a > 0) NOT ENFORCED)  | (a INT CHECK (a > 0))               | NOT ENFORCED
          (a INT)                             | (a INT, b INT, CHECK (a > b))       | CHECK
          (a INT KEY, p INT, FOREIGN KEY (p) REFERENCES t (a)) | (a INT KEY, p INT) | FOREIGN KEY
          (a INT KEY, p INT) | (a INT KEY, p INT, FOREIGN KEY (p) REFERENCES t (a)) | FOREIGN KEY
          (a INT KEY, p INT, FOREIGN KEY (p) REFERENCES t (a) ON DELETE CASCADE) | (a INT KEY, p INT, FOREIGN KEY (p) REFERENCES t (a)) | CASCADE
          (a INT) PARTITION BY HASH (a) PARTITIONS 2 | (a BIGINT)                   | not partitioned
          (a INT)                             | (a BIGINT) PARTITION BY KEY (a)     | is partitioned
          (a INT) PARTITION BY LIST (a) (PARTITION p VALUES IN (1)) | (a INT) PARTITION BY LIST (a) (PARTITION p VALUES IN (2)) | partitioning
          (a INT)                             | (a INT) ENGINE=MyISAM               | engine is MyISAM
          """)
  void theAlterRemovesTheDifference(String source, String target, String difference)
      throws SQLException {
    create(source, target);

    SchemaDiff diff = sessions.diff("t").orElseThrow();
    assertThat(diff.message().replace(diff.alter(), "")).contains(difference);
    Shared.target().execute(diff.alter());

    assertThat(sessions.diff("t")).as(diff.alter()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          (a INT AUTO_INCREMENT KEY) AUTO_INCREMENT 9 | (a INT AUTO_INCREMENT KEY)
          (a INT COMMENT 'x', KEY (a) COMMENT 'y') COMMENT 'z' | (a INT, KEY (a) USING BTREE)
          (a INT COLUMN_FORMAT FIXED) ROW_FORMAT COMPACT | (a INT) STATS_PERSISTENT 0
          (a INT, b TEXT)                     | (a INT, b TEXT, KEY (a), FULLTEXT (b))
          (a INT, b INT, KEY (a), KEY (b))    | (a INT, b INT, KEY (b), KEY (a))
          (a CHAR(1) CHARSET latin1) CHARSET latin1 | (a CHAR(1)) CHARSET latin1
          (a TEXT CHECK (a <> _latin1 0xE9))  | (a TEXT CHECK (a <> 'é'))
          (a INT KEY, p INT, FOREIGN KEY (p) REFERENCES t (a) ON DELETE RESTRICT) | (a INT KEY, p INT, FOREIGN KEY (p) REFERENCES t (a))
          (a INT) PARTITION BY KEY (a) PARTITIONS 2 | (a INT) PARTITION BY KEY (a) (PARTITION p0 COMMENT 'x', PARTITION p1)
          """)
  void findsNoDifferenceInWhatDoesNotCount(String source, String target) throws SQLException {
    create(source, target);

    assertThat(sessions.diff("t")).isEmpty();
  }

  @Test
  void namesAKeyThatIsCaseInsensitiveOnlyOnTheTarget() throws SQLException {
    create("(email VARCHAR(200) COLLATE utf8mb4_bin PRIMARY KEY)", "(email VARCHAR(200) KEY)");

    assertThat(sessions.diff("t").orElseThrow().message())
        .isEqualTo(
            """
            Target table `%1$s`.`t` differs from the source: `email` has collation \
            utf8mb4_0900_ai_ci, not utf8mb4_bin.
            Nothing was written. Run this on the target, then restart the task:
            ALTER TABLE `%1$s`.`t` MODIFY `email` varchar(200) CHARACTER SET utf8mb4 \
            COLLATE utf8mb4_bin NOT NULL;\
            """
                .formatted(sessions.to));
  }

  private void create(String source, String target) {
    sessions.onSource("CREATE TABLE t " + source);
    sessions.onTarget("ALTER DATABASE COLLATE utf8mb4_0900_ai_ci", "CREATE TABLE t " + target);
  }
}
