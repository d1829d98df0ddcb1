package dev.lockstep.testbed.apply;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.lockstep.testbed.Copies;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.state.StateRow;
import dev.lockstep.testbed.workload.Families;
import dev.lockstep.testbed.workload.Numbers;
import dev.lockstep.testbed.workload.Workload;
import org.junit.jupiter.api.Test;

/** Cascades where the sink holds only part of the rows or of the tables. */
class ForeignKeysIT {
  private static final String PARENT = "CREATE TABLE p (id INT PRIMARY KEY, v INT)";
  private static final String CHILD =
      "CREATE TABLE c (p INT, n INT, PRIMARY KEY (p, n),"
          + " FOREIGN KEY (p) REFERENCES p (id) ON DELETE CASCADE ON UPDATE CASCADE)";

  @Test
  void copiesAndVerifiesWhileCascadesRunAndKeylessTablesChange() {
    try (Pipeline pipeline = Pipeline.create()) {
      Families families = Families.create(pipeline.source(), pipeline.database(), 1_000);
      pipeline
          .sourceConfig("copy.rows.per.second", 3_000)
          .sourceConfig("checksum.interval.ms", 200);
      try (Workload load = families.start(1)) {
        load.awaitMore(20);
        pipeline.start().awaitVerified().sink().awaitVerifiedAgain();
      }
      pipeline.awaitEqual();
    }
  }

  @Test
  void aCascadeBetweenTwoRangesOfATreeHasItCopiedInOnePiece() {
    assumeTrue(
        Shared.source().query("SHOW VARIABLES LIKE 'innodb_native_foreign_keys'").isEmpty(),
        "From 9.6 on cascades are logged, and upset no copy");
    try (Pipeline pipeline = Pipeline.create()) {
      pipeline.sql(
          "CREATE TABLE tree (id INT PRIMARY KEY, up INT,"
              + " FOREIGN KEY (up) REFERENCES tree (id) ON DELETE CASCADE)");
      Numbers.fill(
          pipeline.source(), pipeline.database() + ".tree", 50_000, "n, NULLIF(n DIV 4, 0)");
      // Range by range, this copy would take eight minutes.
      pipeline.sourceConfig("copy.rows.per.second", 100).start();
      pipeline.await("it is copied in part", () -> rowsCopied(pipeline, "tree") > 0);
      pipeline.sql("DELETE FROM tree WHERE id = 20").awaitEqual();
    }
  }

  @Test
  void keepsRowsThatACascadeMovesBehindTheCopyAndRepairsWithoutCascading() {
    try (Pipeline pipeline = Pipeline.create()) {
      pipeline.sql(PARENT, CHILD, "INSERT INTO p VALUES (2, 0), (3, 0)");
      Numbers.fill(pipeline.source(), pipeline.database() + ".c", 2_000, "2 + (n > 1990), n");
      pipeline.sourceConfig("copy.rows.per.second", 10).sourceConfig("checksum.interval.ms", 0);
      pipeline.start();
      pipeline.await("c is copied in part", () -> rowsCopied(pipeline, "c") > 0);
      pipeline.sql("UPDATE p SET id = 1 WHERE id = 3").awaitCaughtUp();
      assertThat(pipeline.tableStatus().get("c").text("state")).isEqualTo("copying");

      pipeline.sourceConfig("copy.rows.per.second", null).sourceConnector().start();
      pipeline.awaitEqual();

      Copies copies = Copies.fromNowOn(pipeline);
      pipeline.targetSql("UPDATE p SET v = 9");
      pipeline.sink().connector().reconfigure("checksum.on.mismatch", "repair");
      pipeline.sourceConnector().reconfigure("checksum.interval.ms", 200);
      pipeline.awaitVerified().awaitEqual();
      assertThat(copies.names()).containsExactly("p");
      assertThat(pipeline.tableStatus().get("c").number("mismatches")).isZero();
    }
  }

  @Test
  void aChildThatIsTakenBackIntoScopeHasItsCascadesAgain() {
    try (Pipeline pipeline = Pipeline.create()) {
      pipeline.sql(PARENT, CHILD, "INSERT INTO p VALUES (1, 0)", "INSERT INTO c VALUES (1, 1)");
      pipeline.start().awaitVerified();
      pipeline.sourceConnector().reconfigure("table.exclude.list", pipeline.database() + ".c");
      pipeline.sql("UPDATE p SET v = 1").awaitCaughtUp();

      pipeline.sourceConnector().reconfigure("table.exclude.list", null);
      pipeline.sink().awaitState("c", "verified");
      pipeline.sql("DELETE FROM p").awaitVerified().awaitEqual();
    }
  }

  @Test
  void followsTheRenamingOfAParentOutOfScopeThatLiesInABacklog() {
    try (Pipeline pipeline = Pipeline.create()) {
      pipeline.sql(PARENT, "CREATE TABLE c (p INT PRIMARY KEY, FOREIGN KEY (p) REFERENCES p (id))");
      pipeline.sourceConfig("table.include.list", pipeline.database() + ".c");
      pipeline.sink().expectOnly("c");
      pipeline.start().awaitVerified().sourceConnector().stop();

      pipeline.sql("RENAME TABLE p TO q").startSource().awaitCaughtUp();
      String child = "SHOW CREATE TABLE " + pipeline.sink().database() + ".c";
      pipeline.awaitVerified();
      assertThat(pipeline.sink().target().query(child).toString())
          .containsPattern("REFERENCES .q.");
    }
  }

  private static long rowsCopied(Pipeline pipeline, String table) {
    StateRow status = pipeline.tableStatus().get(table);
    return status == null ? 0 : status.number("rows_copied");
  }

  @Test
  void setsAsideACascadingChildWhoseParentIsOutOfScopeOnEitherSide() {
    try (Pipeline pipeline = Pipeline.create()) {
      pipeline.sql(PARENT, CHILD, "INSERT INTO p VALUES (1, 0)", "INSERT INTO c VALUES (1, 1)");
      String parent = pipeline.database() + ".p";
      pipeline.sourceConfig("table.exclude.list", parent).start();
      assertThat(pipeline.sink().awaitSetAside("c")).contains("`c_ibfk_1`", "Include the parent");
      pipeline.sinkConfig("table.exclude.list", parent).startSink();
      pipeline.sourceConnector().reconfigure("table.exclude.list", null);
      pipeline.sql("INSERT INTO p VALUES (2, 0)").awaitCaughtUp();
      assertThat(pipeline.sink().awaitSetAside("c")).contains("`c_ibfk_1`", "Include the parent");
      assertThat(pipeline.sink().target().tables(pipeline.sink().database())).isEmpty();

      pipeline.sink().connector().reconfigure("table.exclude.list", null);
      pipeline.sql("DELETE FROM p").awaitVerified().awaitEqual();
    }
  }
}
