package dev.lockstep.testbed.values;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.rows.HashSql;
import dev.lockstep.common.rows.Sql;
import dev.lockstep.common.rows.TableSql;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.value.Collation;
import dev.lockstep.common.value.Row;
import dev.lockstep.sink.mysql.write.DeleteSql;
import dev.lockstep.sink.mysql.write.InsertMode;
import dev.lockstep.sink.mysql.write.InsertSql;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.server.MySqlServer;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;

/** Counts the rows that the server visits, which shows both a table scan and a sort. */
class KeyRangeIT {
  private static final int ROWS = 3000;

  private final MySqlServer server = Shared.source();

  @TestFactory
  Stream<DynamicTest> rangesAndKeyListsVisitOnlyTheirOwnRows() {
    return Stream.of(
            "INT | i % 3",
            "BIGINT UNSIGNED | 18446744073709551615 - i % 3",
            "VARCHAR(9) COLLATE utf8mb4_0900_ai_ci | i % 3",
            "CHAR(9) COLLATE utf8mb3_bin | i % 3",
            "VARCHAR(9) COLLATE latin1_german2_ci | i % 3",
            "VARCHAR(9) COLLATE cp1250_bin | i % 3",
            "VARCHAR(9) COLLATE utf16_unicode_ci | i % 3",
            "BINARY(4) | i % 3",
            "ENUM('c','b','a') | 1 + i % 3",
            "SET('b','a') | 1 + i % 3",
            "BIT(64) | 18446744073709551615 - i % 3",
            "YEAR | i % 3",
            "TIME(2) | i % 3 - 1",
            "DECIMAL(30,2) | i % 3",
            "FLOAT | i % 3 / 10",
            "DATE | ELT(1 + i % 3, '0000-00-00', '2020-00-00', '2021-02-31')",
            "TIMESTAMP | ELT(1 + i % 3, '0000-00-00', '2020-01-01', '2021-01-01')")
        .map(
            line ->
                DynamicTest.dynamicTest(
                    line, () -> check(line.split(" \\| ")[0], line.split(" \\| ")[1])));
  }

  private void check(String type, String value) throws SQLException {
    try (Connection session = Sessions.open(server)) {
      TableSql table =
          Sessions.create(server, session, "a " + type + ", b INT, v INT, PRIMARY KEY (a, b DESC)");
      Sessions.run(session, "SET cte_max_recursion_depth = " + ROWS);
      Sessions.run(
          session,
          "INSERT INTO "
              + table.layout().table()
              + " WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < "
              + ROWS
              + ") SELECT "
              + value
              + ", i, i FROM n");
      server.execute("ANALYZE TABLE " + table.layout().table());
      List<Row> keys =
          Sessions.rows(session, table, KeyRange.ALL, 0).stream()
              .map(table.layout()::keyOf)
              .toList();
      for (int at : List.of(100, 995, 1500, 2500)) {
        long before = visited(session);
        assertThat(Sessions.rows(session, table, new KeyRange(keys.get(at), null), 10)).hasSize(10);
        KeyRange range = new KeyRange(keys.get(at), keys.get(at + 10));
        assertThat(new HashSql(table).digest(session, range, List.of(keys.get(at + 1))).count())
            .isEqualTo(9);
        Sql sql = new Sql();
        new DeleteSql(table).range(sql, range, List.of());
        assertThat(sql.update(session)).isEqualTo(10);
        assertThat(visited(session) - before).as("%s from row %d", type, at).isLessThan(60);
      }
      long before = visited(session);
      Sql sql = new Sql();
      new DeleteSql(table)
          .keys(sql, IntStream.range(0, 30).mapToObj(i -> keys.get(100 * i + 50)).toList());
      assertThat(sql.update(session)).isEqualTo(30);
      assertThat(visited(session) - before).as("%s by keys", type).isLessThan(100);
    }
  }

  @Test
  void thousandsOfCompositeKeysStillUseTheIndex() throws SQLException {
    try (Connection session = Sessions.open(server)) {
      TableSql table =
          Sessions.create(server, session, "a INT, b VARCHAR(200), c INT, PRIMARY KEY (a, b, c)");
      List<Row> rows =
          LongStream.range(0, 50_000).mapToObj(i -> new Row(i / 7, "k" + i, i)).toList();
      Sql sql = new Sql();
      new InsertSql(table).write(sql, InsertMode.INSERT, rows);
      sql.update(session);
      server.execute("ANALYZE TABLE " + table.layout().table());
      long before = visited(session);
      sql = new Sql();
      new DeleteSql(table).keys(sql, rows.subList(0, 5000));
      assertThat(sql.update(session)).isEqualTo(5000);
      assertThat(sql.warnings()).isZero();
      assertThat(visited(session) - before).isLessThan(11_000);
    }
  }

  @Test
  void everyCollationThatIsTrustedToSortGivesTheOrderOfItsComparisons() throws SQLException {
    try (Connection session = Sessions.open(server)) {
      TableSql table = Sessions.create(server, session, "v VARCHAR(9)");
      List<Row> rows = new ArrayList<>();
      for (String first : RandomValues.PIECES) {
        rows.add(new Row(first));
        RandomValues.PIECES.forEach(second -> rows.add(new Row(first + second)));
      }
      Sql sql = new Sql();
      new InsertSql(table).write(sql, InsertMode.INSERT, rows);
      sql.update(session);
      List<String> inconsistent = new ArrayList<>();
      for (String name :
          server.column("SELECT COLLATION_NAME FROM information_schema.COLLATIONS")) {
        Collation collation = Collation.named(name);
        if (collation.sortsAsItCompares()) {
          String text = "CONVERT(v USING %s) COLLATE `%s`".formatted(collation.charset(), name);
          new Sql()
              .append(
                  "SELECT 1 FROM (SELECT %1$s AS s, LAG(%1$s) OVER (ORDER BY %1$s) AS p FROM %2$s) x WHERE p > s LIMIT 1"
                      .formatted(text, table.layout().table()))
              .query(session, row -> inconsistent.add(name));
        }
      }
      assertThat(inconsistent).isEmpty();
    }
  }

  private static long visited(Connection session) throws SQLException {
    long[] sum = {0};
    new Sql()
        .append(
            "SHOW SESSION STATUS WHERE Variable_name IN ('Handler_read_key', 'Handler_read_next',"
                + " 'Handler_read_prev', 'Handler_read_rnd_next', 'Sort_rows')")
        .query(session, row -> sum[0] += row.getLong(2));
    return sum[0];
  }
}
