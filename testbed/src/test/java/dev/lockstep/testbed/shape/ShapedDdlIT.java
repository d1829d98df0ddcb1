package dev.lockstep.testbed.shape;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.Copies;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Sink;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** DDL on tables that a target has under another name, or without some columns or rows. */
class ShapedDdlIT {
  private static final String FLOWS = "CREATE TABLE flows (id INT PRIMARY KEY)";

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void dropsTheUnnamedConstraintThatTheSourceDropped(boolean excludedOnSource) {
    try (Pipeline pipeline =
        Pipeline.create()
            .sql(
                "CREATE TABLE parent (id INT PRIMARY KEY)",
                "CREATE TABLE checked (id INT PRIMARY KEY, a INT, secret INT, CHECK (secret > 0))",
                "CREATE TABLE keyed (id INT PRIMARY KEY, a INT, secret INT, KEY (a, secret))",
                "CREATE TABLE child (id INT PRIMARY KEY, a INT, secret INT,"
                    + " FOREIGN KEY (secret) REFERENCES parent (id))",
                "INSERT INTO parent VALUES (1)",
                "INSERT INTO child VALUES (1, 1, NULL)")) {
      (excludedOnSource ? pipeline.sourceConnector() : pipeline.sink().connector())
          .set("column.exclude.list", ".*\\.secret");
      pipeline.start().awaitVerified();
      inOneScript(
          pipeline,
          "ALTER TABLE checked ADD CHECK (a > 0)",
          "ALTER TABLE checked DROP CHECK checked_chk_2",
          "INSERT INTO checked VALUES (1, -1, 1)",
          "ALTER TABLE keyed ADD UNIQUE (a)",
          "DROP INDEX a_2 ON keyed",
          "INSERT INTO keyed VALUES (1, 1, 1), (2, 1, 1)",
          "ALTER TABLE child ADD FOREIGN KEY (a) REFERENCES parent (id) ON DELETE CASCADE",
          "ALTER TABLE child DROP FOREIGN KEY child_ibfk_2",
          "SET foreign_key_checks = 1",
          "DELETE FROM parent",
          "CREATE TABLE fresh (id INT PRIMARY KEY, secret INT CHECK (secret > 0),"
              + " a INT CHECK (a > 0))",
          "ALTER TABLE fresh ALTER CHECK fresh_chk_2 NOT ENFORCED",
          "INSERT INTO fresh VALUES (1, 1, -1)");
      new Expected(pipeline, pipeline.sink(), "secret", "TRUE").awaitVerified();
    }
  }

  @Test
  void takesNoUnitFunctionOrTypeForAnExcludedColumn() {
    String table =
        "CREATE TABLE %s (id INT PRIMARY KEY, day INT, date INT, born DATE,"
            + " due DATE AS (born + INTERVAL 30 DAY) STORED, KEY ((DATE(born))),"
            + " CONSTRAINT %1$s_late CHECK (EXTRACT(DAY FROM CAST(born AS DATE)) > 1))";
    try (Pipeline pipeline = Pipeline.create().sql(table.formatted("copied"))) {
      pipeline.sinkConfig("column.exclude.list", ".*\\.day, .*\\.date").start().awaitVerified();
      Copies copies = Copies.fromNowOn(pipeline);
      pipeline.sql(
          table.formatted("created"),
          "ALTER TABLE copied ADD later DATE AS (TIMESTAMPADD(DAY, 1, born)) STORED",
          "INSERT INTO copied (id, born) VALUES (1, '2030-01-02')");
      new Expected(pipeline, pipeline.sink(), "day|date", "TRUE").awaitVerified();
      assertThat(copies.tables()).isEmpty();
      for (String name : List.of("copied", "created")) {
        assertThat(printed(pipeline.sink(), pipeline.sink().database() + "." + name))
            .contains("functional_index", name + "_late");
      }
    }
  }

  @Test
  void aFilterOnAGeneratedColumnFollowsDdlOnItsBase() {
    try (Pipeline pipeline =
        Pipeline.create()
            .sql(
                "CREATE TABLE t (id INT PRIMARY KEY, price DECIMAL(5, 1),"
                    + " dear INT AS (price >= 10) STORED)",
                "INSERT INTO t (id, price) VALUES (1, 9.6), (2, 12), (3, 1)")) {
      pipeline.sinkConfig("row.filter", pipeline.database() + ".t: dear = 1").start();
      pipeline.awaitVerified().sql("ALTER TABLE t MODIFY price INT");
      new Expected(pipeline, pipeline.sink(), "none", "dear = 1").awaitVerified();
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void droppingTheLastKeptColumnSetsOnlyThatTableAside(boolean excludedOnSource) {
    try (Pipeline pipeline = Pipeline.create().sql(FLOWS, "CREATE TABLE t (a INT, secret INT)")) {
      (excludedOnSource ? pipeline.sourceConnector() : pipeline.sink().connector())
          .set("column.exclude.list", ".*\\.secret");
      pipeline.start().awaitVerified().sql("ALTER TABLE t DROP a", "INSERT INTO t VALUES (1)");
      assertThat(pipeline.sink().awaitSetAside("t")).contains("no other would be left");
      assertOthersFlow(pipeline);
    }
  }

  @Test
  void anExchangedPartitionAndANewShapeStopNoOtherTable() {
    String table = "CREATE TABLE %s (id INT PRIMARY KEY, tenant INT)";
    try (Pipeline pipeline =
        Pipeline.create()
            .sql(
                FLOWS,
                table.formatted("parts") + " PARTITION BY HASH (id) PARTITIONS 2",
                table.formatted("staged"),
                table.formatted("unfit"),
                "INSERT INTO parts VALUES (1, 1), (2, 1), (4, 2)",
                "INSERT INTO staged VALUES (6, 1), (8, 2)")) {
      String filter = "%1$s.parts: tenant = %2$s; %1$s.unfit: tenant = 1";
      pipeline.sinkConfig("row.filter", filter.formatted(pipeline.database(), 1));
      pipeline.start().awaitVerified();
      pipeline.sql("ALTER TABLE parts EXCHANGE PARTITION p0 WITH TABLE staged");
      assertThat(pipeline.sink().awaitSetAside("staged")).contains("Give it a filter of its own");
      pipeline.sink().expectOnly("parts").awaitVerified();
      new Expected(pipeline, pipeline.sink(), "none", "tenant = 1").compare("parts");

      pipeline.sink().connector().stop();
      pipeline.sql(
          "DROP TABLE unfit",
          "CREATE TABLE unfit (id INT PRIMARY KEY, tenant JSON)",
          "INSERT INTO parts VALUES (3, 2)");
      pipeline.sinkConfig("row.filter", filter.formatted(pipeline.database(), 2)).startSink();
      assertThat(pipeline.sink().awaitSetAside("unfit")).contains("Correct the filter");
      assertOthersFlow(pipeline);
      pipeline.awaitVerified();
      new Expected(pipeline, pipeline.sink(), "none", "tenant = 2").compare("parts");
    }
  }

  @Test
  void aRenamedTablesConstraintsGetOtherNamesWhereTheirsAreTakenOrTooLong() {
    String checked = "CREATE TABLE %s (id INT PRIMARY KEY, a INT, %s)";
    String positive =
        "CONSTRAINT positive CHECK (a > 0), CONSTRAINT boss FOREIGN KEY (a) REFERENCES %s (id)";
    try (Pipeline pipeline = Pipeline.create()) {
      String other = pipeline.addDatabase("_other");
      String copy = pipeline.sink().database();
      String longName = "n".repeat(64);
      pipeline.sql(
          checked.formatted("stays", positive.formatted("stays")),
          checked.formatted(other + ".joins", positive.formatted("joins")),
          checked.formatted("grows", "CHECK (a > 0), FOREIGN KEY (a) REFERENCES grows (id)"),
          checked.formatted("users", "CHECK (a > 0), CONSTRAINT people_chk_1 CHECK (a < 9)"));
      pipeline.sinkConfig(
          "table.rename",
          "%2$s.joins:%3$s.joins, %1$s.grows:%3$s.%4$s, %1$s.users:%3$s.people"
              .formatted(pipeline.database(), other, copy, longName));
      pipeline.start();
      awaitAllVerified(pipeline, 4);
      Copies copies = Copies.fromNowOn(pipeline);
      inOneScript(
          pipeline,
          "ALTER TABLE stays ADD CONSTRAINT small CHECK (a < 9)",
          "ALTER TABLE " + other + ".joins ADD CONSTRAINT small CHECK (a < 9)",
          "ALTER TABLE " + other + ".joins DROP CHECK positive, DROP CHECK small",
          "INSERT INTO " + other + ".joins VALUES (-1, -1), (9, 9)",
          "ALTER TABLE grows DROP CHECK grows_chk_1, DROP FOREIGN KEY grows_ibfk_1",
          "INSERT INTO grows VALUES (1, -1)",
          "ALTER TABLE users DROP CHECK people_chk_1",
          "INSERT INTO users VALUES (1, 9)");
      awaitAllVerified(pipeline, 4);
      assertThat(copies.tables()).isEmpty();
      assertThat(pipeline.sink().target().column("SELECT a FROM " + copy + ".joins"))
          .containsExactlyInAnyOrder("-1", "9");
      assertThat(printed(pipeline.sink(), copy + ".people")).contains("`a` > 0");

      // MySQL cannot number a constraint of a table whose name is that long.
      pipeline.sql("ALTER TABLE grows ADD CHECK (a < 9)");
      awaitAllVerified(pipeline, 4);
      new Expected(pipeline, pipeline.sink(), "none", "TRUE")
          .compare("grows", copy + "." + longName);
      assertThat(printed(pipeline.sink(), copy + "." + longName)).contains("`a` < 9");
    }
  }

  /** Runs the statements while the source is stopped, so that no schema record comes between. */
  private static void inOneScript(Pipeline pipeline, String... statements) {
    pipeline.sourceConnector().stop();
    pipeline.sql(statements).startSource();
  }

  private static void awaitAllVerified(Pipeline pipeline, int tables) {
    pipeline.awaitCaughtUp();
    pipeline.await(
        tables + " tables are verified",
        () ->
            pipeline.tableStatus().values().stream()
                    .filter(row -> row.text("state").equals("verified"))
                    .count()
                == tables);
  }

  private static void assertOthersFlow(Pipeline pipeline) {
    pipeline.sql("INSERT INTO flows VALUES (1)").awaitCaughtUp();
    new Expected(pipeline, pipeline.sink(), "none", "TRUE").compare("flows");
  }

  private static String printed(Sink sink, String table) {
    return sink.target().query("SHOW CREATE TABLE " + table).get(0).get("Create Table");
  }
}
