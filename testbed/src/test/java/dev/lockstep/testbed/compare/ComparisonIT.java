package dev.lockstep.testbed.compare;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.Shared;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ComparisonIT {
  private static final String[] TABLES = {
    "SET time_zone = '+00:00', sql_mode = ''",
    """
    CREATE TABLE `注文` (id INT, f FLOAT, d DOUBLE, v VARCHAR(9), w CHAR(9), e ENUM('', 'a'), j JSON,
      s VARCHAR(9) CHARSET cp932, at TIMESTAMP(6) NULL, z DATE, b BIT(9), g POINT,
      hidden INT INVISIBLE) CHARSET utf8mb4 COLLATE utf8mb4_0900_ai_ci
    """,
    """
    INSERT INTO `注文` SELECT id, 1, 0, 'ab', '', 1, '[1.0]', x'ED40', '2020-01-01', '0000-00-00', 1,
      POINT(1, 2) FROM (SELECT 1 id UNION ALL SELECT 1 UNION ALL SELECT 2) ids
    """,
    "CREATE TABLE parent (id INT PRIMARY KEY) CHARSET latin1",
    """
    CREATE TABLE t (id INT PRIMARY KEY, n INT, CONSTRAINT c CHECK (n > 0),
      CONSTRAINT k FOREIGN KEY (n) REFERENCES parent (id)) CHARSET latin1
    """
  };

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          UPDATE 注文 SET f = 1.0000001 WHERE id = 2      | f='1.0000001192092896'
          UPDATE 注文 SET d = -0e0, f = 2; UPDATE 注文 SET f = 1 | d='-0'
          UPDATE 注文 SET v = 'AB'                        | v='AB'
          UPDATE 注文 SET v = 'ab '                       | v='ab '
          UPDATE 注文 SET v = 'a', w = 'b'                | w='b'
          UPDATE 注文 SET w = NULL                        | w=NULL
          UPDATE 注文 SET e = 0                           | e='0'
          UPDATE 注文 SET j = NULL; UPDATE 注文 SET j = '[1]' | j='[1]'
          UPDATE 注文 SET s = x'FA5C'                     | s=0xfa5c
          UPDATE 注文 SET at = '2020-01-01 0:0:0.000001'  | .000001
          UPDATE 注文 SET z = NULL                        | z=NULL
          UPDATE 注文 SET b = 257                         | b=0x0101
          UPDATE 注文 SET g = ST_SRID(g, 3857)            | g=0x110f
          UPDATE 注文 SET hidden = 1                      | hidden='1'
          DELETE FROM 注文 WHERE id = 1                   | 2 more on the source
          UPDATE 注文 SET id = 2 WHERE id = 1 LIMIT 1     | 1 more on the target
          DROP TABLE t                                    | table t is only on the source
          CREATE TABLE u LIKE parent                      | table u is only on the target
          ALTER TABLE t ALTER n SET DEFAULT 1             | t: column ('n'
          ALTER TABLE t CHARSET ascii                     | t: options
          ALTER TABLE t ADD KEY (n, id)                   | t: index
          ALTER TABLE t DROP FOREIGN KEY k                | t: foreign key
          ALTER TABLE t ALTER CHECK c NOT ENFORCED        | t: check
          CREATE TABLE u LIKE parent; DROP TABLE t; RENAME TABLE u TO t; ALTER TABLE t PARTITION BY HASH (id) | t: partition
          """)
  void namesTheSmallestDifference(String damage, String named) {
    String source = Shared.source().freshDatabase();
    String target = Shared.target().freshDatabase();
    Shared.source().script(source, String.join(";", TABLES));
    Shared.target().script(target, String.join(";", TABLES));
    assertThat(Comparison.of(Shared.source(), source, Shared.target(), target))
        .isEqualTo(new Comparison(3, 3, List.of()));

    Shared.target().script(target, TABLES[0] + ";" + damage);

    assertThat(Comparison.of(Shared.source(), source, Shared.target(), target).differences())
        .anySatisfy(difference -> assertThat(difference).contains(named));
  }
}
