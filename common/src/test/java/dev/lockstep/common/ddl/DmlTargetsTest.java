package dev.lockstep.common.ddl;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.table.TableId;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class DmlTargetsTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          INSERT LOW_PRIORITY IGNORE o.a SELECT * FROM t                    | o.a
          REPLACE INTO a (x) VALUES (1)                                     | shop.a
          LOAD DATA INFILE 'into' REPLACE INTO TABLE o.a                    | o.a
          CREATE TABLE IF NOT EXISTS a SELECT * FROM t                      | shop.a
          UPDATE a SET x = (SELECT MAX(x) FROM t)                           | shop.a
          UPDATE a JOIN t ON a.x = t.x SET a.x = 1                          | shop.a
          UPDATE a AS t JOIN t AS a SET a.x = 1                             | shop.t
          UPDATE a, (b JOIN t) SET shop.t.x = 1, b.x = 2                    | shop.t shop.b
          UPDATE a, t SET a.x = @limit, t.x = @where                        | shop.a shop.t
          UPDATE a, t SET x = 1                                             | shop.a shop.t
          UPDATE a, t SET only_a = 1                                        | shop.a
          WITH c AS (SELECT 1) UPDATE t, (SELECT 1) d SET t.x = 1           | shop.t
          DELETE QUICK FROM a WHERE x IN (SELECT x FROM t)                  | shop.a
          DELETE x.*, b FROM t x JOIN b USING (id)                          | shop.t shop.b
          DELETE FROM a USING a JOIN t USING (id)                           | shop.a
          """)
  void findsTheTablesThatAStatementWrites(String sql, String written) {
    assertThat(targets(sql).written().stream().map(TableId::dotted))
        .containsExactly(written.split(" "));
  }

  @ParameterizedTest
  @ValueSource(strings = {"CALL p()", "UPDATE a, b SET c.x = 1", "DELETE c FROM a, b"})
  void givesUpWhereItCannotTell(String sql) {
    assertThat(targets(sql)).isNull();
  }

  @Test
  void listsEveryNameThatCouldBeAStoredFunction() {
    assertThat(targets("SELECT f(1), o.`g` (2)").calls())
        .containsExactlyInAnyOrder(new TableId("shop", "f"), new TableId("o", "g"));
  }

  private static DmlTargets targets(String sql) {
    return DmlTargets.of(
        Logged.of(sql), (table, column) -> !column.equals("only_a") || table.name().equals("a"));
  }
}
