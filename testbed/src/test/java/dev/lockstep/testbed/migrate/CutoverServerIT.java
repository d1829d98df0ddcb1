package dev.lockstep.testbed.migrate;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.cli.Operator;
import dev.lockstep.testbed.compare.Comparison;
import dev.lockstep.testbed.server.Account;
import dev.lockstep.testbed.server.MySqlServer;
import dev.lockstep.testbed.workload.Application;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A cut-over moves a whole server: every pair, and what no sink replicates. */
class CutoverServerIT extends CutoverFixture {
  private static final String STATES =
      "SELECT force_state FROM _lockstep.checkpoint UNION ALL SELECT force_state FROM"
          + " _other.checkpoint";

  private static final String OTHER_ENGINES =
      """
      CREATE TABLE t (id INT PRIMARY KEY, n INT);
      CREATE TABLE odd (id INT AUTO_INCREMENT PRIMARY KEY, f FLOAT, e ENUM('a'), d DATE, b BIT(9),
        l VARCHAR(9) CHARSET latin1, raw LONGBLOB, j JSON, twice INT AS (f * 2)) ENGINE=MyISAM;
      SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO';
      INSERT INTO odd (id, f, e, d, b, l, raw, j) VALUES
        (0, 1.2345678, 'none', '0000-00-00', 257, x'81e9', REPEAT(x'00ff', 200000), JSON_ARRAY(1.10, NOW())),
        (90, NULL, NULL, NULL, NULL, NULL, NULL, NULL), (99, 0, 'a', NULL, 0, '', '', 'null');
      DELETE FROM odd WHERE id = 99;
      CREATE TABLE twins (n INT) ENGINE=MEMORY;
      INSERT INTO twins VALUES (1), (1);
      CREATE TABLE cold (id INT AUTO_INCREMENT KEY, note TEXT) ENGINE=ARCHIVE;
      INSERT INTO cold VALUES (1, 'a'), (7, NULL);
      CREATE TABLE sheet (note CHAR(9) NOT NULL) ENGINE=CSV;
      INSERT INTO sheet VALUES ('a,"b');
      CREATE TABLE big (n INT, raw LONGBLOB) ENGINE=MyISAM;
      INSERT INTO big VALUES (1, REPEAT('x', 5 << 20));
      CREATE VIEW counted AS SELECT COUNT(*) n FROM twins;
      CREATE TRIGGER doubling BEFORE INSERT ON twins FOR EACH ROW SET NEW.n = 2 * NEW.n;
      """;

  @Test
  void movesAllPairsInOnePause(@TempDir Path directory) throws IOException {
    try (Application application = start();
        Pipeline second = Pipeline.on(old, next)) {
      String other = second.sink().connector().name();
      String otherCopy = second.sink().database();
      next.execute(
          "CREATE USER second IDENTIFIED BY 'secret'",
          "GRANT %s ON _other.* TO second".formatted(Account.SINK.grants()),
          "GRANT %s ON %s.* TO second".formatted(Account.SINK.grants(), otherCopy));
      second
          .sql("CREATE TABLE t (id INT PRIMARY KEY)", "INSERT INTO t VALUES (1)")
          .sinkConfig("state.database", "_other")
          .sinkConfig("database.hostname", "localhost")
          .sinkConfig("database.user", "second")
          .sinkConfig("database.password", "secret");
      second.startSink().startSource();
      second.await("the copy", () -> next.tables(otherCopy).contains("t"));
      operator.run("wait", "--sink", other).exits(0);
      assertThat(withFiles(directory).run("cutover", "--sink", sink, "--yes").exits(1).out())
          .contains("'" + other + "'", "--leave-behind '" + second.database() + "'");

      // The second sink's row refuses the release, after the first one's has taken it.
      next.execute(
          "CREATE TRIGGER _other.refusing BEFORE UPDATE ON _other.table_status FOR EACH ROW IF NOT"
              + " NEW.replicated THEN SIGNAL SQLSTATE '45000'; END IF");
      assertThat(operator.run("cutover", "--sink", sink, "--yes").exits(1).err())
          .contains("All is undone");
      assertThat(next.column(STATES)).doesNotContain("RELEASED");
      next.execute("DROP TRIGGER _other.refusing");
      application.awaitMore(3);

      String switchCommand = application.switchCommand(copy);
      JsonNode moved =
          operator
              .run("cutover", "--sink", sink, "--yes", "--json", "--switch-command", switchCommand)
              .exits(0)
              .json()
              .get(0);
      System.out.println("Two pairs paused writes for " + moved.get("pause_ms") + " ms");
      application.awaitMore(10);
      application.stop();
      requireWhole(application, next, copy);
      Comparison.of(old, second.database(), next, otherCopy).requireEqual();
      assertThat(next.column(STATES)).containsExactly("RELEASED", "RELEASED");
    }
  }

  @Test
  void copiesSmallTablesOfOtherEnginesThereAndBack() throws IOException, SQLException {
    old.script(database, OTHER_ENGINES);
    old.execute("CREATE DATABASE frozen", "ALTER DATABASE " + database + " COLLATE utf8mb4_bin");
    pipeline.sourceConfig("table.exclude.list", ".*[.]twins").start();
    pipeline.sink().awaitState("t", "verified");
    pipeline.targetSql("ALTER TABLE t ADD own INT, ADD KEY mine (n)");
    next.execute("ALTER DATABASE " + copy + " COLLATE latin1_bin");
    String refused = operator.run("cutover", "--sink", sink, "--reverse", "--yes").exits(1).out();
    assertThat(refused)
        .contains("`big` is not InnoDB's, and is too large", "--leave-behind 'frozen'")
        .contains("--copy-table '" + database + ".twins'")
        .contains("`t` DROP KEY `mine`, DROP COLUMN `own`;", "Nothing was changed");
    pipeline.targetSql("ALTER TABLE t DROP KEY mine, DROP COLUMN own");
    pipeline.sql("DROP TABLE big").awaitCaughtUp();
    assertThat(withATriggerMadeAfterTheChecks().exits(1).err())
        .contains(".late has changed", "still takes writes");

    String back =
        cutOver(sink, "--reverse", "--leave-behind=frozen", "--copy-table=" + database + ".twins")
            .get("reverse_sink")
            .asText();
    Comparison.of(old, database, next, copy).requireEqual();
    assertThat(collation(next, copy)).isEqualTo("utf8mb4_bin");
    next.execute("USE " + copy, "INSERT INTO odd () VALUES ()", "INSERT INTO twins VALUES (4)");
    assertThat(next.value("SELECT MAX(id) FROM " + copy + ".odd")).isEqualTo("100");

    operator.run("wait", "--sink", back).exits(0);
    // This write comes after the first copy, so only the one inside the pause can have it.
    String lastWrite = next.clientCommand() + " -e 'INSERT INTO " + copy + ".twins VALUES (5)'";
    Stream<String> tables =
        Stream.of("odd", "twins", "cold", "sheet")
            .map(table -> "--copy-table=" + copy + "." + table);
    cutOver(
        back,
        Stream.concat(tables, Stream.of("--fence-command", lastWrite, "--unfence-command", "true"))
            .toArray(String[]::new));
    Comparison.of(old, database, next, copy).requireEqual();
    assertThat(old.column("SELECT n FROM " + database + ".twins ORDER BY n"))
        .containsExactly("1", "1", "8", "10");
    assertThat(old.value("SELECT n FROM " + database + ".counted")).isEqualTo("4");
    assertThat(old.tables("_lockstep")).filteredOn(name -> name.contains("_replaced_")).hasSize(2);
  }

  /** An open transaction holds the command up where it makes the first copy of a table. */
  private Operator.Run withATriggerMadeAfterTheChecks() throws SQLException {
    pipeline.targetSql("CREATE TABLE twins (n INT)");
    try (Connection reader = next.connect()) {
      reader.setAutoCommit(false);
      Queries.execute(reader, "SELECT 1 FROM " + copy + ".twins");
      Operator.Run run =
          operator.run(
              "cutover",
              "--sink",
              sink,
              "--yes",
              "--leave-behind=frozen",
              "--copy-table=" + database + ".twins");
      String waiting =
          "SELECT id FROM information_schema.processlist WHERE state LIKE 'Waiting for % lock'";
      pipeline.await("the command waits", () -> run.hasEnded() || !next.column(waiting).isEmpty());
      pipeline.sql("CREATE TRIGGER late BEFORE INSERT ON t FOR EACH ROW SET NEW.n = 1");
      return run;
    }
  }

  private JsonNode cutOver(String name, String... options) throws IOException {
    List<String> command =
        new ArrayList<>(List.of("cutover", "--sink", name, "--yes", "--json", "--max-pause=1m"));
    command.addAll(List.of(options));
    return operator.run(command.toArray(String[]::new)).exits(0).json().get(0);
  }

  private static String collation(MySqlServer server, String name) {
    return server.value(
        "SELECT default_collation_name FROM information_schema.schemata WHERE schema_name = ?",
        name);
  }
}
