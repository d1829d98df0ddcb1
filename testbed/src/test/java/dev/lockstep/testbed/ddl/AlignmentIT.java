package dev.lockstep.testbed.ddl;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.Copies;
import dev.lockstep.testbed.Pipeline;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/**
 * What the sink alters on its own to give a table the source's definition, and what it leaves to
 * the owner.
 */
class AlignmentIT {
  private final Pipeline pipeline =
      Pipeline.create()
          .sql(
              "CREATE TABLE p (id INT PRIMARY KEY)",
              "CREATE TABLE c (id INT PRIMARY KEY, up INT, n INT, CONSTRAINT fk FOREIGN KEY (up)"
                  + " REFERENCES p (id))",
              "INSERT INTO p VALUES (1)",
              "INSERT INTO c VALUES (1, 1, 1), (2, 1, 2)");

  @AfterEach
  void close() {
    pipeline.close();
  }

  @Test
  void aCopiedTableKeepsItsImplicitIndexImplicit() {
    pipeline
        .start()
        .awaitVerified()
        .sql("CREATE INDEX wide ON c (up, n)")
        .sink()
        .awaitSameDefinitions();
    assertThat(pipeline.sink().connector().log()).noneMatch(line -> line.contains("Altering"));
  }

  @Test
  void anIndexStatementThatFailsOnTheSinksOwnIndexMendsItselfWithoutACopy() {
    // A release made such indexes explicit.
    pipeline.start().awaitVerified().targetSql("CREATE INDEX fk ON c (up)");
    Copies copies = Copies.fromNowOn(pipeline);
    pipeline
        .sql("CREATE INDEX fk ON c (up, n)", "INSERT INTO c VALUES (3, 1, 3)")
        .sink()
        .awaitSameDefinitions();
    pipeline.awaitVerified().awaitEqual();
    assertThat(copies.names()).isEmpty();
  }

  @Test
  void anyOtherStatementThatFailsOnItHasTheTableCopiedAgain() {
    pipeline.start().awaitVerified().targetSql("CREATE INDEX fk ON c (up)");
    pipeline
        .sql("ALTER TABLE c ADD m INT, ADD INDEX fk (up, m)", "UPDATE c SET m = id")
        .sink()
        .awaitSameDefinitions();
    pipeline.awaitVerified().awaitEqual();
  }

  @Test
  void theOwnersIndexOutlivesDdlARestartAndAnOnlineSchemaChange() {
    pipeline.sourceConfig("table.exclude.list", ".*\\._c_.*").start().awaitVerified();
    // It takes the place of the implicit index.
    pipeline.targetSql("CREATE INDEX reports ON c (up, n)").startSink();
    pipeline
        .sql("ALTER TABLE c ADD m INT", "CREATE INDEX by_m ON c (m)")
        .awaitCaughtUp()
        .awaitVerified();
    pipeline
        .sql(
            "CREATE TABLE _c_new LIKE c",
            "ALTER TABLE _c_new DROP INDEX by_m",
            "INSERT INTO _c_new SELECT * FROM c",
            "RENAME TABLE c TO _c_old, _c_new TO c",
            "DROP TABLE _c_old")
        .awaitCaughtUp()
        .awaitVerified();
    assertThat(indexes()).containsExactlyInAnyOrder("PRIMARY", "fk", "reports");
  }

  @Test
  void aStatementThatFailsOnTheOwnersIndexStopsTheSinkAndKeepsThatIndex() {
    pipeline
        .start()
        .awaitVerified()
        .targetSql("CREATE INDEX mine ON c (n)")
        .sql("CREATE INDEX mine ON c (id, n)");
    assertThat(pipeline.awaitSinkFailure()).contains("`c`", "mine");
    assertThat(indexes()).contains("mine");
    pipeline
        .targetSql("ALTER TABLE c RENAME INDEX mine TO ours")
        .startSink()
        .awaitCaughtUp()
        .awaitVerified();
    assertThat(indexes()).contains("mine", "ours");
  }

  @Test
  void aStatementThatFailsOnRowsThatSomeoneChangedStopsTheSink() {
    pipeline
        .start()
        .awaitVerified()
        .targetSql("UPDATE c SET n = 1")
        .sql("CREATE UNIQUE INDEX u ON c (n)");
    assertThat(pipeline.awaitSinkFailure()).contains("`c`", "1062");
  }

  @Test
  void aTableThatIsSetAsideDoesNotExcuseAFailureOnTheOwnersIndex() {
    pipeline
        .sql("CREATE TABLE hits (id INT) ENGINE=MEMORY")
        .start()
        .sink()
        .expectOnly("p", "c")
        .awaitVerified();
    pipeline.targetSql("CREATE INDEX mine ON c (n)").sql("ALTER TABLE c MODIFY n TEXT");
    assertThat(pipeline.awaitSinkFailure()).contains("`c`", "1170");
    assertThat(indexes()).contains("mine");
  }

  private List<String> indexes() {
    return pipeline
        .sink()
        .target()
        .column(
            "SELECT DISTINCT index_name FROM information_schema.statistics WHERE table_schema = ?"
                + " AND table_name = 'c'",
            pipeline.sink().database());
  }
}
