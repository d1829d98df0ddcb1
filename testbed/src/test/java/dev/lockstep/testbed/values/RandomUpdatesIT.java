package dev.lockstep.testbed.values;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.position.Position;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.destination.RowChange;
import dev.lockstep.sink.mysql.write.ChangeWriter;
import dev.lockstep.sink.mysql.write.TableStatements;
import dev.lockstep.sink.tables.CopyCause;
import dev.lockstep.sink.tables.TargetTable;
import dev.lockstep.sink.tables.TargetTables;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.compare.Comparison;
import dev.lockstep.testbed.server.MySqlServer;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * One batch of random changes to keys and unique values. {@code tag} names a row for life, and the
 * owner's column on the target holds it too.
 */
class RandomUpdatesIT {
  private final MySqlServer server = Shared.source();
  private final Random random = new Random(Long.getLong("seed", 1));

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          INT                      | PRIMARY KEY (a)                                     | true
          INT                      | PRIMARY KEY (a), UNIQUE (b), UNIQUE ((c + 1))       | true
          VARCHAR(2)               | PRIMARY KEY (a, b), UNIQUE (c)                      | true
          CHAR(2) CHARSET latin1   | UNIQUE (a), UNIQUE (b, c)                           | true
          DECIMAL(4, 1)            | PRIMARY KEY (a), g INT AS (b DIV 2), UNIQUE (g)     | true
          INT                      | PRIMARY KEY (a), UNIQUE (b), CHECK (a <> c)         | false
          INT                      | g INT AS (a + 1) STORED, PRIMARY KEY (g), UNIQUE (b) | false
          """)
  void updatesRowsInPlaceOrKeepsTheOwnersValues(String type, String keys, boolean inPlace)
      throws Exception {
    String original = server.freshDatabase();
    TableId copy = new TableId(server.freshDatabase(), "t");
    String create =
        "CREATE TABLE t (a %1$s NOT NULL, b %1$s NOT NULL, c %1$s, tag INT, doc JSON, %2$s)"
            .formatted(type, keys);
    boolean text = type.contains("CHAR");
    try (Connection source = Sessions.open(server);
        Connection target = Sessions.open(server)) {
      source.setCatalog(original);
      target.setCatalog(copy.database());
      for (int tag = 0; tag <= 12; tag++) {
        String statement = tag == 0 ? create : insert(tag, text);
        Sessions.run(source, statement);
        Sessions.run(target, statement);
      }
      TargetTables tables = followWithOwnColumn(original, copy, target, "tag");
      LoggedChanges log = new LoggedChanges(server);
      source.setAutoCommit(false);
      for (int i = 0; i < 400; i++) {
        Sessions.run(source, change(100 + i, text));
      }
      source.commit();
      write(log, original, tables, target);

      List<String> updated = server.column("SELECT tag FROM " + original + ".t WHERE tag < 100");
      List<String> deleted =
          log.read(copy.database()).stream()
              .filter(change -> change.after() == null)
              .map(change -> String.valueOf(change.before().get(3)))
              .toList();
      assertThat(updated).isNotEmpty();
      assertThat(deleted.stream().noneMatch(updated::contains)).isEqualTo(inPlace);
    }
    assertThat(
            server.column(
                "SELECT tag FROM " + copy + " WHERE NOT own <=> IF(tag < 100, tag, NULL)"))
        .isEmpty();
    server.execute("ALTER TABLE " + copy + " DROP own");
    Comparison.of(server, original, server, copy.database(), name -> true).requireEqual();
  }

  @Test
  void overwritesAStrayRowInABatchThatMovesAnotherKey() throws Exception {
    assertThat(
            targetAfter(
                "b INT, UNIQUE (b)",
                "INSERT INTO t (a, b) VALUES (9, 99)",
                "UPDATE t SET a = 2",
                "INSERT INTO t VALUES (9, 9)"))
        .containsExactly("2 1 7", "9 9");
  }

  @Test
  void keepsTheOwnersValueWhereAGeneratedColumnGivesNull() throws Exception {
    assertThat(
            targetAfter(
                "b INT, g INT AS (NULLIF(b, 5)) STORED NOT NULL",
                "DO 0",
                "UPDATE IGNORE t SET b = 5"))
        .containsExactly("1 5 7");
  }

  /** Both sides begin with the row (1, 1), to which the owner has added the value 7. */
  private List<String> targetAfter(String columns, String onTarget, String... onSource)
      throws Exception {
    String original = server.freshDatabase();
    TableId copy = new TableId(server.freshDatabase(), "t");
    try (Connection source = Sessions.open(server);
        Connection target = Sessions.open(server)) {
      source.setCatalog(original);
      target.setCatalog(copy.database());
      for (Connection side : List.of(source, target)) {
        Sessions.run(side, "CREATE TABLE t (a INT PRIMARY KEY, " + columns + ")");
        Sessions.run(side, "INSERT INTO t (a, b) VALUES (1, 1)");
      }
      TargetTables tables = followWithOwnColumn(original, copy, target, "7");
      Sessions.run(target, onTarget);
      LoggedChanges log = new LoggedChanges(server);
      for (String statement : onSource) {
        Sessions.run(source, statement);
      }
      write(log, original, tables, target);
    }
    return server.column("SELECT CONCAT_WS(' ', a, b, own) FROM " + copy + " ORDER BY a");
  }

  private static TargetTables followWithOwnColumn(
      String original, TableId copy, Connection target, String value) throws SQLException {
    TargetTables tables = new TargetTables();
    TargetTable table = tables.claimNew(new TableId(original, "t"), copy, "", CopyCause.UNKNOWN);
    tables.followNew(table, Sessions.definition(target, copy), Position.parse("binlog.000001:4"));
    table.depart(table.departures().withOwnColumns(List.of("own")));
    Sessions.run(target, "ALTER TABLE t ADD own INT");
    Sessions.run(target, "UPDATE t SET own = " + value);
    return tables;
  }

  private static void write(
      LoggedChanges log, String original, TargetTables tables, Connection target) throws Exception {
    TargetTable table = tables.of(new TableId(original, "t"));
    target.setAutoCommit(false);
    Sessions.run(target, "SET foreign_key_checks = 0");
    new ChangeWriter(target, new TableStatements())
        .write(
            log.read(original).stream()
                .map(c -> new RowChange(table, c.before(), c.after(), false, null))
                .toList(),
            tables);
    target.commit();
  }

  private String insert(int tag, boolean text) {
    return "INSERT IGNORE INTO t (a, b, c, tag, doc) VALUES (%s, %s, %s, %d, '0')"
        .formatted(value(text), value(text), value(text), tag);
  }

  private String change(int tag, boolean text) {
    String where = " WHERE a = " + value(text);
    return switch (random.nextInt(40)) {
      case 0 -> "DELETE FROM t" + where;
      case 1 -> insert(tag, text);
      case 2, 3, 4, 5 -> "UPDATE t SET doc = JSON_ARRAY(" + tag + ", 1.50)" + where;
      case 6, 7, 8, 9 -> "UPDATE IGNORE t SET c = a, a = " + value(text) + where;
      default ->
          "UPDATE IGNORE t SET %s = %s%s"
              .formatted("abc".charAt(random.nextInt(3)), value(text), where);
    };
  }

  /** Text differs in letter case too, which its collation ignores. */
  private String value(boolean text) {
    int n = random.nextInt(20);
    return text
        ? "'" + (char) ((random.nextBoolean() ? 'a' : 'A') + n) + "é'"
        : Integer.toString(n);
  }
}
