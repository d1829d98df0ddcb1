package dev.lockstep.testbed.apply;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.Copies;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.compare.Comparison;
import dev.lockstep.testbed.server.MySqlServer;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** A second pipeline reads the binlog of the first one's target, as any consumer would. */
class ChainIT {
  private static final List<String> UPDATED = List.of("users", "docs", "pairs", "words");

  private static Pipeline first;
  private static Pipeline second;
  private static String third;

  @BeforeAll
  static void startChain() {
    first =
        Pipeline.create()
            .sql(
                "CREATE TABLE users (id INT AUTO_INCREMENT PRIMARY KEY, email VARCHAR(9) UNIQUE,"
                    + " n INT, doc JSON, UNIQUE KEY ((n * 2)))",
                "INSERT INTO users VALUES (1, 'a', 1, '1'), (2, 'b', 2, '2'), (3, 'c', 3, '3')",
                "CREATE TABLE docs (id INT PRIMARY KEY, doc JSON)",
                "CREATE TABLE notes (id INT PRIMARY KEY, FOREIGN KEY (id) REFERENCES docs (id))",
                "INSERT INTO docs VALUES (1, '{\"n\": 1}'), (2, '2')",
                "CREATE TABLE pairs (a INT, b ENUM('x', 'y'), n INT, PRIMARY KEY (a, b))",
                "INSERT INTO pairs VALUES (1, 'x', 1), (2, 'x', 2), (3, 'y', 3)",
                "CREATE TABLE words (id CHAR(1) COLLATE utf8mb4_0900_ai_ci PRIMARY KEY, n INT)",
                "INSERT INTO words VALUES ('a', 1), ('b', 2)",
                "CREATE TABLE ones (id INT PRIMARY KEY, code INT UNIQUE, doc JSON)",
                "INSERT INTO ones VALUES (1, 1, '[1]'), (2, 2, '[2]')",
                "CREATE TABLE blue (id INT PRIMARY KEY)",
                "CREATE TABLE green (id INT PRIMARY KEY)",
                "INSERT INTO blue VALUES (1)");
    first.start().awaitVerified();
    third = first.database() + "_third";
    second =
        Pipeline.on(/* source= */ Shared.target(), /* target= */ Shared.source())
            .sourceConfig("database.include.list", first.sink().database())
            .sinkConfig("database.rename", first.sink().database() + ":" + third)
            .sinkConfig("state.database", third + "_state")
            .start();
    awaitBoth();
  }

  @AfterAll
  static void close() {
    second.close();
    first.close();
  }

  @Test
  void anUpdateIsLoggedAsAnUpdate() {
    MySqlServer last = second.sink().target();
    for (String table : UPDATED) {
      last.execute(
          "ALTER TABLE %s.%s ADD own INT".formatted(third, table),
          "UPDATE %s.%s SET own = 7".formatted(third, table));
    }
    int insertsAndDeletes = second.records("c", "d").size();
    first.sql("UPDATE users SET doc = JSON_ARRAY(NOW(), 1.50) WHERE id = 3").awaitCaughtUp();
    first.sql(
        "BEGIN",
        "UPDATE users SET email = 'temp' WHERE id = 1",
        "UPDATE users SET email = 'A' WHERE id = 2",
        "UPDATE users SET email = 'B' WHERE id = 1",
        "UPDATE users SET n = n + 1 ORDER BY n DESC",
        "UPDATE users SET doc = '[]' WHERE id = 1",
        "UPDATE users SET id = 40, email = 'd' WHERE id = 3",
        "UPDATE docs SET doc = '{\"n\": 2}' WHERE id = 1",
        "UPDATE pairs SET a = 0 WHERE n = 1",
        "UPDATE pairs SET a = 1 WHERE n = 2",
        "UPDATE pairs SET a = 2 WHERE n = 1",
        "UPDATE pairs SET a = a + 1, b = 'y' ORDER BY a DESC",
        "UPDATE words SET id = UPPER(id)",
        "UPDATE words SET id = 'a', n = 5 WHERE n = 1",
        "COMMIT");
    awaitBoth();

    assertThat(second.records("c", "d")).hasSize(insertsAndDeletes);
    for (String table : UPDATED) {
      assertThat(last.column("SELECT DISTINCT own FROM " + third + "." + table))
          .as(table)
          .containsExactly("7");
      last.execute("ALTER TABLE %s.%s DROP own".formatted(third, table));
    }
    assertAllEqual();
  }

  /** MySQL would skip these updates, and an upsert could take a stray row for a missing one. */
  @Test
  void whatCannotBeUpdatedInPlaceStillArrivesExactly() {
    first.sql(
        "BEGIN",
        "UPDATE ones SET doc = '5' WHERE id = 1",
        "UPDATE ones SET doc = '[1.0]' WHERE id = 1",
        "COMMIT");
    first.awaitCaughtUp().targetSql("DELETE FROM ones WHERE id = 2");
    first.sql("UPDATE ones SET id = 3, code = 3 WHERE id = 2");
    awaitBoth();
    assertAllEqual();
  }

  @Test
  void aRenameIsReplayedWithoutACopy() {
    Copies copies = Copies.fromNowOn(second);
    first.sql(
        "RENAME TABLE blue TO temp, green TO blue, temp TO green",
        "RENAME TABLE blue TO red",
        "INSERT INTO red VALUES (2)");
    awaitBoth();
    assertThat(copies.tables()).isEmpty();
    assertAllEqual();
  }

  private static void awaitBoth() {
    first.awaitCaughtUp();
    second.awaitCaughtUp();
    List<String> tables = first.source().tables(first.database());
    second.await(
        "the chain's end is copied",
        () ->
            second.sink().state().tables(third).entrySet().stream()
                .filter(table -> !table.getValue().text("state").equals("copying"))
                .map(table -> table.getKey())
                .toList()
                .containsAll(tables));
  }

  private static void assertAllEqual() {
    first.awaitEqual();
    Comparison.of(first.source(), first.database(), second.sink().target(), third, table -> true)
        .requireEqual();
  }
}
