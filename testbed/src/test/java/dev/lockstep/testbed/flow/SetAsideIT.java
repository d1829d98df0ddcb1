package dev.lockstep.testbed.flow;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Sink;
import dev.lockstep.testbed.cli.Operator;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class SetAsideIT {
  private static final String TABLE = "CREATE TABLE t (id INT PRIMARY KEY)";
  private static final String PARENT = "CREATE TABLE parent (id INT PRIMARY KEY)";
  private static final String CHILD =
      "CREATE TABLE child (id INT PRIMARY KEY, up INT, FOREIGN KEY (up) REFERENCES parent (id) ON"
          + " DELETE CASCADE)";

  private final Pipeline pipeline = Pipeline.create().sql(TABLE);
  private final Sink sink = pipeline.sink();

  @AfterEach
  void close() {
    pipeline.close();
  }

  @Test
  void otherEnginesAreSetAsideAndComeBackByTheAdviceInTheirReason() {
    pipeline.sql(
        "CREATE TABLE hits (id INT PRIMARY KEY) ENGINE=MyISAM",
        "INSERT INTO hits VALUES (1)",
        "CREATE TABLE sessions (id INT PRIMARY KEY) ENGINE=MEMORY",
        "CREATE TABLE merged (id INT) ENGINE=MERGE UNION=(gone)");
    assertThat(pipeline.sourceConnector().validate()).isEmpty();
    pipeline.start();
    assertThat(sink.awaitSetAside("sessions")).contains("MEMORY");
    assertThat(sink.awaitSetAside("merged")).contains("`merged`");
    String advice = sink.awaitSetAside("hits").replaceFirst(".*: (ALTER TABLE .*);", "$1");
    assertThat(pipeline.worker().log().split("will be set aside:"))
        .anyMatch(
            warning ->
                warning
                    .lines()
                    .skip(1)
                    .limit(3)
                    .allMatch(line -> line.contains(pipeline.database())));
    pipeline.sql("INSERT INTO hits VALUES (2)", "INSERT INTO sessions VALUES (1)");
    restFlows();
    Operator operator = Operator.of(pipeline);
    for (String command : List.of("status", "wait", "verify")) {
      assertThat(operator.run(command).exits(3).output()).as(command).contains("MyISAM");
    }
    pipeline.startSink().sql(advice, "DROP TABLE merged", "ALTER TABLE sessions ENGINE=InnoDB");
    allIsBack();
    operator.run("wait", "--verified").exits(0);
    pipeline.sql("ALTER TABLE hits ENGINE=MyISAM", "INSERT INTO hits VALUES (3)");
    sink.awaitSetAside("hits");
    pipeline.sql("ALTER TABLE hits ENGINE=InnoDB");
    allIsBack();
  }

  @Test
  void aChildThatIsMovedInBeforeItsParentWaitsForItWithItsOwnChildren() {
    String outside = pipeline.source().freshDatabase();
    pipeline
        .sql(
            "USE " + outside,
            PARENT,
            CHILD,
            "INSERT INTO parent VALUES (1), (2)",
            "INSERT INTO child VALUES (1, 1), (2, 2)")
        .start()
        .awaitVerified();
    pipeline.sql(
        "RENAME TABLE " + outside + ".child TO child",
        "CREATE TABLE leaf (up INT PRIMARY KEY, FOREIGN KEY (up) REFERENCES child (id) ON DELETE"
            + " CASCADE)",
        "INSERT INTO leaf VALUES (1), (2)");
    assertThat(sink.awaitSetAside("child")).contains(outside, "`parent`");
    assertThat(sink.awaitSetAside("leaf")).contains("`child`");
    pipeline.sql("DELETE FROM " + outside + ".parent WHERE id = 1");
    restFlows();
    pipeline.sql("RENAME TABLE " + outside + ".parent TO parent");
    allIsBack();
  }

  @Test
  void aChildIsSetAsideOnTheOneSinkThatLeavesItsParentOut() {
    pipeline
        .sql(
            PARENT,
            CHILD,
            "INSERT INTO parent VALUES (1), (2)",
            "INSERT INTO child VALUES (1, 1), (2, 2)")
        .start()
        .awaitVerified();
    sink.connector().reconfigure("table.exclude.list", ".*\\.parent");
    assertThat(sink.awaitSetAside("child")).contains("Include the parent");
    pipeline.sql("DELETE FROM parent WHERE id = 1");
    restFlows();
    sink.connector().reconfigure("table.exclude.list", null);
    allIsBack();
  }

  @Test
  void aValueThatCannotBeReadSetsItsTableAsideUntilItIsCorrected() {
    pipeline
        .sql(
            "CREATE TABLE note (id INT PRIMARY KEY, body VARCHAR(9) CHARSET ucs2, n INT)",
            "INSERT INTO note VALUES (1, x'D83DDE00', 0), (2, 'fine', 0)")
        .start()
        .awaitVerified();
    pipeline.sql(
        "ALTER TABLE note CONVERT TO CHARACTER SET utf8mb4",
        "BEGIN",
        "UPDATE note SET n = 1",
        "INSERT INTO t VALUES (7)",
        "COMMIT");
    assertThat(sink.awaitSetAside("note")).contains("`body`", "`note`");
    restFlows();
    pipeline.sql("UPDATE note SET body = 'mended' WHERE id = 1");
    allIsBack();
  }

  @Test
  void aTableThatTheTargetCannotCreateComesBackWithoutDdlOnTheSource() {
    pipeline
        .start()
        .awaitVerified()
        .targetSql("CREATE TABLE own (id INT PRIMARY KEY, CONSTRAINT taken CHECK (id > 0))");
    pipeline.sql(
        "CREATE TABLE checked (id INT PRIMARY KEY, CONSTRAINT taken CHECK (id > 0))",
        "INSERT INTO checked VALUES (1)");
    assertThat(sink.awaitSetAside("checked")).contains("`checked`", "taken");
    restFlows();
    pipeline.targetSql("DROP TABLE own");
    allIsBack();
  }

  private void restFlows() {
    pipeline.sql("INSERT INTO t SELECT IFNULL(MAX(id), 0) + 1 FROM t");
    sink.expectOnly("t").awaitEqual();
    sink.awaitVerified();
  }

  private void allIsBack() {
    sink.expect(table -> true).awaitCaughtUp();
    pipeline.awaitVerified().awaitEqual();
    assertThat(pipeline.tableStatus().values())
        .allSatisfy(row -> assertThat(row.text("state")).isEqualTo("verified"));
  }
}
