package dev.lockstep.testbed.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.server.MySqlServer;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The target plays an old primary that returns with lost commits, and the source the new one. */
class PutBackIT {
  private static final String[] SHOP = {
    "CREATE TABLE users (id INT PRIMARY KEY, name VARCHAR(20) UNIQUE)",
    "CREATE TABLE orders (id INT PRIMARY KEY, user INT, FOREIGN KEY (user) REFERENCES users (id) ON"
        + " DELETE CASCADE)",
    "CREATE TABLE log (v VARCHAR(9))",
    "CREATE TABLE tally (v INT)",
    "INSERT INTO users VALUES (1, 'a'), (2, 'b'), (3, 'c'), (4, 'd'), (5, 'e'), (6, 'f'), (7, 'g'),"
        + " (8, 'h'), (9, 'i'), (30, 'j')",
    "INSERT INTO orders VALUES (1, 6), (9, 30)",
    "INSERT INTO log VALUES ('x'), ('x'), ('y'), ('y'), ('y')",
    "INSERT INTO tally VALUES (1)"
  };

  private static final String ODD = "`é\\;'表`";

  private static final String[] TYPES = {
    "CREATE TABLE "
        + ODD
        + " (id VARBINARY(4) PRIMARY KEY, `a``表` VARCHAR(40), l CHAR(4) CHARSET latin1, s"
        + " VARCHAR(4) CHARSET sjis, a VARCHAR(4) CHARSET ascii, big LONGBLOB, words MEDIUMTEXT, u"
        + " BIGINT UNSIGNED, z INT(5) ZEROFILL, d DECIMAL(30, 10), f FLOAT, fd FLOAT(7, 2), db"
        + " DOUBLE, b BIT(64), y YEAR, e ENUM('', 'p'), st SET('p', 'q'), dt DATETIME(6), t"
        + " TIME(3), day DATE, ts TIMESTAMP(2) NULL ON UPDATE CURRENT_TIMESTAMP(2), g GEOMETRY, j"
        + " JSON, kept INT AS (z + 1) STORED, computed INT AS (z + 2))"
  };

  private static final String[] TYPED_ROWS = {
    "SET sql_mode = 'ALLOW_INVALID_DATES', time_zone = '+00:00'",
    "INSERT INTO "
        + ODD
        + " VALUES (x'00ff', '\\\\''; \\r"
        + "\\n"
        + "\\0 😀 \\\\! x', 'é', '表', x'80', REPEAT(x'005c27', 900000), REPEAT('é', 20000),"
        + " 18446744073709551615, 7, 1.10, 1.2345678, 1.01, -0e0, x'ffffffffffffffff', 0, 'none',"
        + " 'p,q', '2024-02-30 01:02:03.000004', '-838:59:58.5', '0000-00-00', '2024-10-27"
        + " 00:30:00.25', ST_GeomFromText('POINT(1 2)', 4326), JSON_OBJECT('d', DATE'2024-02-29',"
        + " 'n', 1.5, 'é\"', x'00ff', 'x', 0.1e0 + 0.2e0, 'u', CAST(1 AS UNSIGNED), 't',"
        + " TIME'01:02:03'), DEFAULT, DEFAULT)",
    "INSERT INTO "
        + ODD
        + " (id, j, y, e, f) VALUES ('1', 'null', 2024, '', 16777217), ('2', NULL, NULL, 'p',"
        + " NULL), ('3', '\"null\"', NULL, NULL, NULL)"
  };

  @TempDir Path directory;

  @Test
  void lostCommitsComeBackExactlyAndUndoNoNewerOne() throws Exception {
    try (Pipeline pipeline = Pipeline.create()) {
      MySqlServer primary = pipeline.source();
      Operator operator = Operator.of(pipeline);
      part(pipeline, SHOP, TYPES)
          .targetSql(TYPED_ROWS)
          .targetSql(
              "UPDATE users SET name = CONCAT('lost', id) WHERE id IN (1, 3, 7)",
              "UPDATE orders SET user = 1 WHERE id = 9",
              "DELETE FROM users WHERE id IN (6, 8, 30)",
              "INSERT INTO users VALUES (10, 'lost10'), (11, 'lost11'), (12, 'taken')",
              "INSERT INTO orders VALUES (2, 10), (3, 9)",
              "DELETE FROM log WHERE v = 'y' LIMIT 2",
              "INSERT INTO log VALUES ('x'), ('x'), ('z')",
              "INSERT INTO tally VALUES (1), (1)")
          .sql(
              "UPDATE users SET name = CONCAT('new', id) WHERE id IN (2, 3)",
              "DELETE FROM users WHERE id = 4",
              "INSERT INTO users VALUES (11, 'new11'), (20, 'new20')",
              "INSERT INTO log VALUES ('new')")
          .start()
          .awaitVerified()
          .sql(
              "UPDATE users SET name = 'later' WHERE id = 7",
              "UPDATE users SET name = 'taken' WHERE id = 5",
              "DELETE FROM users WHERE id = 9",
              "INSERT INTO orders VALUES (4, 8)");

      assertThat(operator.run("displaced", "users").exits(0).out())
          .containsPattern("users \\(`id` = 1\\) overwritten at .*Z: only the target")
          .containsPattern("users \\(`id` = 3\\) overwritten at .*Z: a change of the source")
          .contains("(`id` = 6) added", "(`id` = 10) deleted", "9 saved rows")
          .doesNotContain("lost", "(`id` = 2)", "(`id` = 4)");
      Operator.Run script = operator.run("displaced", "--sql").exits(0);
      assertThat(script.err()).contains("Leaving out 2 rows");
      for (int run = 0; run < 2; run++) {
        assertThat(pipe(primary, script.out()).lines().filter(line -> line.startsWith("Not ")))
            .map(line -> line.replaceAll(".*= (\\d+)\\) of `\\w+`.`(\\w+).*", "$2 $1"))
            .containsExactlyInAnyOrder("users 7", "users 8", "users 12", "orders 3");
        assertThat(rows(pipeline, "CONCAT(id, name) FROM users ORDER BY id"))
            .containsExactly(
                "1lost1",
                "2new2",
                "3new3",
                "5taken",
                "7later",
                "8h",
                "10lost10",
                "11new11",
                "20new20");
        assertThat(rows(pipeline, "id FROM orders ORDER BY id")).containsExactly("2", "4", "9");
        assertThat(rows(pipeline, "v FROM log ORDER BY v"))
            .containsExactly("new", "x", "x", "x", "x", "y", "z");
        assertThat(rows(pipeline, "v FROM tally")).hasSize(3);
      }
      String expected = primary.freshDatabase();
      primary.execute(
          Stream.of(new String[] {"USE " + expected}, TYPES, TYPED_ROWS)
              .flatMap(Stream::of)
              .toArray(String[]::new));
      assertThat(checksum(primary, pipeline.database())).isEqualTo(checksum(primary, expected));

      pipe(primary, operator.run("displaced", "users", "--sql", "--overwrite").exits(0).out());
      assertThat(rows(pipeline, "name FROM users WHERE id IN (3, 7)"))
          .containsExactlyInAnyOrder("lost3", "lost7");
      pipeline.awaitEqual();
    }
  }

  @Test
  void noChildGoesToAStrangerOrLosesItsParent() throws Exception {
    try (Pipeline pipeline = Pipeline.create()) {
      String[] tables = {
        "CREATE TABLE bills (id INT PRIMARY KEY, code CHAR(1) UNIQUE)",
        "CREATE TABLE items (id INT PRIMARY KEY, bill INT, code CHAR(1), FOREIGN KEY (bill)"
            + " REFERENCES bills (id), FOREIGN KEY (code) REFERENCES bills (code))",
        "CREATE TABLE queue (v INT)",
        "INSERT INTO bills VALUES (1, 'a'), (2, 'b')",
        "INSERT INTO queue VALUES (1), (1), (2)"
      };
      part(pipeline, tables)
          .targetSql(
              "UPDATE bills SET code = IF(id = 1, 'x', 'y')",
              "INSERT INTO bills VALUES (3, 'c'), (4, 'd'), (5, 'e')",
              "INSERT INTO items VALUES (3, 3, NULL), (4, 4, NULL), (5, 5, NULL)",
              "DELETE FROM queue WHERE v = 1")
          .sql("INSERT INTO bills VALUES (3, 'n')", "DELETE FROM queue WHERE v = 2")
          .start()
          .awaitVerified()
          .sql("INSERT INTO bills VALUES (4, 'm')", "INSERT INTO items VALUES (1, NULL, 'a')");

      pipe(pipeline.source(), Operator.of(pipeline).run("displaced", "--sql").exits(0).out());

      assertThat(rows(pipeline, "code FROM bills ORDER BY id"))
          .containsExactly("a", "y", "n", "m", "e");
      assertThat(rows(pipeline, "id FROM items ORDER BY id")).containsExactly("1", "5");
      assertThat(rows(pipeline, "v FROM queue")).isEmpty();
    }
  }

  @Test
  void rowsFitATableThatWasAlteredSinceAndRunNoTriggerUnasked() throws Exception {
    try (Pipeline pipeline = Pipeline.create()) {
      Operator operator = Operator.of(pipeline);
      String[] table = {
        "CREATE TABLE t (id INT PRIMARY KEY, e ENUM('p', 'q'), b VARBINARY(9), s VARCHAR(9) CHARSET"
            + " sjis, old INT, gone INT)",
        "INSERT INTO t (id, old) VALUES (1, 1)"
      };
      part(pipeline, table)
          .sinkConfig("existing.tables", "adopt")
          .targetSql(
              "INSERT INTO t VALUES (2, 'q', 'AB', '表', 5, 6)", "UPDATE t SET old = 9 WHERE id = 1")
          .start()
          .awaitVerified()
          .sql(
              "ALTER TABLE t MODIFY e ENUM('q', 'p'), MODIFY b VARCHAR(9), MODIFY s VARCHAR(9)"
                  + " CHARSET utf8mb4, RENAME COLUMN old TO renamed, DROP gone, ADD extra INT"
                  + " DEFAULT 3",
              "CREATE TRIGGER counts AFTER INSERT ON t FOR EACH ROW SET @inserted = 1")
          .awaitCaughtUp();

      assertThat(operator.run("displaced", "--sql").exits(2).err()).contains("--column 'old=NEW'");
      List<String> command =
          List.of("displaced", "--sql", "--column=old=renamed", "--column=gone=");
      assertThat(
              pipe(pipeline.source(), operator.run(command.toArray(String[]::new)).exits(0).out()))
          .contains("ERROR", "--run-triggers");
      assertThat(rows(pipeline, "id FROM t")).containsExactly("1");

      String[] anyway =
          Stream.concat(command.stream(), Stream.of("--run-triggers")).toArray(String[]::new);
      assertThat(pipe(pipeline.source(), operator.run(anyway).exits(0).out()))
          .containsOnlyOnce("Not put back")
          .contains("(`id` = 1)", "Committed");
      assertThat(rows(pipeline, "CONCAT_WS(' ', id, e, b, s, renamed, extra) FROM t ORDER BY id"))
          .containsExactly("1 1 3", "2 q AB 表 5 3");
      assertThat(operator.run("displaced", "--since=2999-01-01T00:00Z").exits(0).out())
          .startsWith("0 saved rows");
      operator.run("displaced", "typo").exits(2);
    }
  }

  @Test
  void readsRowsThatAnEarlierVersionHasSaved() throws Exception {
    try (Pipeline pipeline = Pipeline.create()) {
      String state = pipeline.database() + "_state";
      part(pipeline, new String[] {"CREATE TABLE t (id INT PRIMARY KEY, e ENUM('p', 'q'), b BLOB)"})
          .sinkConfig("state.database", state)
          .targetSql("INSERT INTO t VALUES (1, 'q', 'AB')")
          .start()
          .awaitVerified();
      pipeline.sink().connector().stop();
      pipeline.targetSql(
          "ALTER TABLE "
              + state
              + ".displaced_rows DROP bytes, DROP raw_values, DROP cause, DROP layout_id, DROP"
              + " replaced_by, DROP copy_number",
          "DROP TABLE " + state + ".displaced_layouts");
      Operator operator = Operator.of(pipeline);

      assertThat(operator.run("displaced", "--json").exits(0).out())
          .contains("(`id` = 1)", "\"cause\":\"missed\"");
      pipe(pipeline.source(), operator.run("displaced", "--sql").exits(0).out());

      assertThat(rows(pipeline, "CONCAT(id, e, b) FROM t")).containsExactly("1qAB");
    }
  }

  /** Gives both servers the same rows, and has the stream begin there. */
  private static Pipeline part(Pipeline pipeline, String[]... statements) {
    pipeline
        .sink()
        .target()
        .execute("CREATE DATABASE " + pipeline.sink().database() + " CHARSET utf8mb4");
    Stream.of(statements).forEach(some -> pipeline.sql(some).targetSql(some));
    return pipeline
        .sourceConfig("start.position", pipeline.source().value("SELECT @@gtid_executed"))
        .sourceConfig("first.copy", "on_request")
        .sinkConfig("existing.tables", "rejoin");
  }

  /** Runs the script in a client whose settings would garble careless SQL. Returns its output. */
  private String pipe(MySqlServer server, String script) throws IOException, InterruptedException {
    String client =
        server.clientCommand()
            + " --default-character-set=gbk --init-command=\"SET sql_mode ="
            + " 'ANSI,NO_BACKSLASH_ESCAPES,TRADITIONAL', time_zone = '+05:00'\"";
    Process process =
        new ProcessBuilder("sh", "-c", client)
            .redirectInput(Files.writeString(directory.resolve("script.sql"), script).toFile())
            .redirectErrorStream(true)
            .start();
    String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    assertThat(process.waitFor() == 0).as(output).isEqualTo(output.contains("Committed"));
    assertThat(output).containsAnyOf("Committed", "Nothing was put back");
    return output;
  }

  private static List<String> rows(Pipeline pipeline, String query) {
    return pipeline
        .source()
        .column("SELECT " + query.replace("FROM ", "FROM " + pipeline.database() + "."));
  }

  private static String checksum(MySqlServer server, String database) {
    return server.query("CHECKSUM TABLE " + database + "." + ODD).get(0).get("Checksum");
  }
}
