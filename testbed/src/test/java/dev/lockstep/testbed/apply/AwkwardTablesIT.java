package dev.lockstep.testbed.apply;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.server.Account;
import dev.lockstep.testbed.workload.Numbers;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tables that are hard to read on the source, or to hold on a target. */
class AwkwardTablesIT {
  private final Pipeline pipeline = Pipeline.create();

  @AfterEach
  void stop() {
    pipeline.close();
  }

  private void awaitReason(String table, String words) {
    pipeline.await(
        table + " is marked with " + words,
        () -> String.valueOf(pipeline.tableStatus().get(table)).contains(words));
  }

  @Test
  void labelsThatTheServerPrintsAsQuestionMarks() {
    pipeline.sql(
        "CREATE TABLE t (e ENUM('😀','😁') COLLATE utf8mb4_bin PRIMARY KEY, s SET('x','😀'), KEY"
            + " (s))",
        "INSERT INTO t VALUES ('😀', 'x,😀')");
    pipeline.sinkConfig("copy.defer.indexes", true).start().awaitVerified();
    pipeline.sql(
        "INSERT INTO t VALUES ('😁', '😀')",
        "ALTER TABLE t ADD f ENUM('a','😂') DEFAULT '😂'",
        "UPDATE t SET s = 'x' WHERE e = '😀'");
    pipeline.awaitEqual().awaitVerified();
  }

  @Test
  void aTableThatTakesTooLongInOnePieceIsMarkedAndTheRestGoesOn() {
    pipeline.sql("CREATE TABLE heap (n INT)", "CREATE TABLE t (id INT PRIMARY KEY)");
    Numbers.fill(pipeline.source(), pipeline.database() + ".heap", 50_000, "n");
    pipeline.sourceConfig("hold.max.ms", 1).start();
    awaitReason("heap", "hold.max.ms");
    pipeline.sql("INSERT INTO t VALUES (1)").sink().expectOnly("t").awaitEqual();
    assertThat(pipeline.tableStatus().get("heap").text("state")).isEqualTo("copying");

    pipeline.sourceConnector().reconfigure("hold.max.ms", null);
    pipeline.sink().expectOnly("t", "heap").awaitEqual();
  }

  @Test
  void aTableWithoutItsTablespaceIsMarkedAndTheRestGoesOn() {
    pipeline.sql(
        "CREATE TABLE away (id INT PRIMARY KEY, e ENUM('?', 'x') DEFAULT '?') SELECT 1 AS id",
        "CREATE TABLE t (id INT PRIMARY KEY)");
    pipeline.start().awaitVerified().sql("ALTER TABLE away DISCARD TABLESPACE");
    awaitReason("away", "IMPORT TABLESPACE");
    pipeline.sql("INSERT INTO t VALUES (1)").sink().expectOnly("t").awaitEqual();
    pipeline.sql("DROP TABLE away", "CREATE TABLE away (id INT PRIMARY KEY) SELECT 2 AS id");
    pipeline.sink().expectOnly("t", "away").awaitEqual();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "MODIFY side ENUM('right', 'left') NOT NULL",
        "DROP side, RENAME COLUMN other TO side, DROP PRIMARY KEY, ADD PRIMARY KEY (side, id)"
      })
  void aKeyThatIsReorderedDuringTheCopyLeavesNoHole(String change) {
    pipeline.sql(
        "CREATE TABLE t (side ENUM('left', 'right'), id INT, other ENUM('left', 'right') NOT NULL,"
            + " PRIMARY KEY (side, id))");
    Numbers.fill(pipeline.source(), pipeline.database() + ".t", 2000, "1 + n % 2, n, 2 - n % 2");
    pipeline.sourceConfig("copy.rows.per.second", 500).start();
    pipeline.await(
        "the copy is under way",
        () -> pipeline.tableStatus().values().stream().anyMatch(t -> t.number("rows_copied") > 0));
    pipeline.sql("ALTER TABLE t " + change).awaitEqual();
  }

  @ParameterizedTest(name = "copied={0}")
  @ValueSource(booleans = {true, false})
  void aTableTooWideForStrictModeNamesThatSetting(boolean copied) {
    String columns =
        IntStream.range(0, 250).mapToObj(i -> ", c" + i + " TEXT").collect(Collectors.joining());
    if (!copied) {
      pipeline.sql("CREATE TABLE t (id INT PRIMARY KEY)").start().awaitVerified();
    }
    pipeline.sql(
        "SET innodb_strict_mode = OFF",
        "CREATE TABLE wide (id INT PRIMARY KEY" + columns + ")",
        "INSERT INTO wide (id, c7) VALUES (1, 'x')");
    if (copied) {
      pipeline.start();
    }
    assertThat(pipeline.awaitSinkFailure())
        .contains("innodb_strict_mode", "SESSION_VARIABLES_ADMIN");

    String user = Account.SINK.user();
    pipeline.sink().target().execute("GRANT SESSION_VARIABLES_ADMIN ON *.* TO " + user);
    try {
      pipeline.startSink().awaitEqual();
    } finally {
      pipeline.sink().target().execute("REVOKE SESSION_VARIABLES_ADMIN ON *.* FROM " + user);
    }
  }

  @Test
  void aDocumentIdThatTheTargetRefusesNamesTheTable() {
    pipeline.sql(
        "CREATE TABLE t (FTS_DOC_ID BIGINT UNSIGNED PRIMARY KEY, n INT UNIQUE, v TEXT, FULLTEXT"
            + " (v))",
        "INSERT INTO t VALUES (1, 1, 'one'), (2, 2, 'two')");
    pipeline.start().awaitVerified().sql("UPDATE t SET n = 3 WHERE n = 1").awaitEqual();
    pipeline.targetSql("DELETE FROM t WHERE n = 3").sql("UPDATE t SET n = 4 WHERE n = 3");
    assertThat(pipeline.awaitSinkFailure()).contains("`t`", "FTS_DOC_ID", "table.exclude.list");
  }
}
