package dev.lockstep.testbed.flow;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.server.Account;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Statement-format DML and XA beside the captured table {@code t}. */
class UncapturedWritesIT {
  private static final String STATEMENTS = "SET binlog_format = STATEMENT";

  private final Pipeline pipeline = Pipeline.create();
  private final String outside = pipeline.source().freshDatabase();

  @BeforeEach
  void createTables() {
    pipeline.sql(
        "CREATE TABLE t (id INT PRIMARY KEY, v INT)",
        "INSERT INTO t VALUES (1, 1)",
        "CREATE TABLE skipped (id INT PRIMARY KEY, n INT)",
        "CREATE TABLE " + outside + ".sums (id INT PRIMARY KEY, s VARCHAR(40) CHARSET latin1)");
    pipeline.sourceConfig("table.exclude.list", ".*\\.skipped");
  }

  @AfterEach
  void close() {
    pipeline.close();
  }

  @Test
  void statementsThatWriteOnlyUncapturedTablesPass() {
    pipeline.start().sink().expectOnly("t").awaitVerified();
    pipeline.sql(
        STATEMENTS,
        "INSERT INTO skipped SELECT id, v FROM t",
        "UPDATE skipped s JOIN t USING (id) SET s.n = t.v + 1",
        "UPDATE t, skipped SET n = GREATEST(v, 9)",
        "DELETE s FROM skipped s JOIN t USING (id)",
        "REPLACE INTO " + outside + ".sums SELECT id, MD5(CONCAT_WS('#', v, NOW())) FROM t");
    pipeline
        .source()
        .script(
            pipeline.database(),
            "SET NAMES latin1; "
                + STATEMENTS
                + "; INSERT INTO "
                + outside
                + ".sums VALUES (5, 'ō名字');");
    pipeline.sql("INSERT INTO t VALUES (2, 2)").sink().expectOnly("t").awaitEqual();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          DO 0                                                                                           | UPDATE skipped, t SET n = 1, v = 5             | `t`
          CREATE VIEW door AS SELECT * FROM t                                                            | UPDATE door SET v = 5                          | `door`
          CREATE TRIGGER passes AFTER INSERT ON skipped FOR EACH ROW UPDATE t SET v = 5                  | INSERT INTO skipped VALUES (2, 2)              | trigger
          CREATE FUNCTION f() RETURNS INT DETERMINISTIC BEGIN UPDATE t SET v = 5; RETURN 1; END          | INSERT INTO skipped VALUES (2, f())            | function
          """)
  void aStatementThatMayWriteACapturedTableStopsTheSource(
      String definition, String statement, String cause) {
    pipeline
        .sql("INSERT INTO skipped VALUES (1, 1)")
        .start()
        .sink()
        .expectOnly("t")
        .awaitVerified();
    pipeline.sql(definition, STATEMENTS, statement);
    assertThat(pipeline.awaitSourceFailure()).contains("binlog_format", cause);
  }

  @Test
  void statementsOnATableThatIsSetAsidePassAlsoInABacklogAndAreNotLostWhenItComesBack() {
    pipeline
        .sql("CREATE TABLE hits (id INT PRIMARY KEY) ENGINE=MyISAM")
        .start()
        .sink()
        .awaitSetAside("hits");
    pipeline.sourceConnector().stop();
    pipeline.sql(STATEMENTS, "INSERT INTO hits VALUES (1)").startSource().awaitCaughtUp();
    pipeline
        .sql("ALTER TABLE hits ENGINE=InnoDB")
        .awaitCaughtUp()
        .sink()
        .expectOnly("t", "hits")
        .awaitVerified();
    pipeline.awaitEqual();
  }

  @Test
  void aTriggerThatIsGoneByTheTimeItsStatementIsReadHasTheTablesChecksummed() {
    String door = outside + ".sums";
    pipeline.sql(
        "CREATE TRIGGER %s.passes AFTER INSERT ON %s FOR EACH ROW UPDATE %s.t SET v = 5"
            .formatted(outside, door, pipeline.database()));
    pipeline
        .source()
        .execute(
            "CREATE USER " + outside,
            "GRANT TRIGGER, " + Account.SOURCE.grants() + " ON *.* TO " + outside);
    pipeline
        .sourceConfig("database.user", outside)
        .sourceConfig("database.password", "")
        .start()
        .sink()
        .expectOnly("t")
        .awaitVerified();
    pipeline.sourceConnector().stop();
    pipeline
        .sql(
            STATEMENTS,
            "INSERT INTO " + door + " VALUES (1, '')",
            "DROP TRIGGER " + outside + ".passes")
        .startSource();
    assertThat(pipeline.awaitSinkFailure()).contains("Checksum mismatch");
  }

  @Test
  void xaOnOtherTablesPassesAcrossARestartIfAskedForAndNeverOnACapturedOne() {
    pipeline.sourceConfig("xa.refuse", "Captured").start().sink().expectOnly("t").awaitVerified();
    pipeline.sql(
        "XA START 'a'", "INSERT INTO skipped VALUES (1, 1)", "XA END 'a'", "XA PREPARE 'a'");
    try {
      pipeline.sql("INSERT INTO t VALUES (2, 2)").awaitEqual().startSource();
    } finally {
      pipeline.sql("XA COMMIT 'a'");
    }
    pipeline
        .sql(
            "XA START 'b'",
            "DELETE FROM skipped",
            "XA END 'b'",
            "XA COMMIT 'b' ONE PHASE",
            "INSERT INTO t VALUES (3, 3)")
        .awaitEqual();
    pipeline.sql(
        "XA START 'c'",
        "INSERT INTO skipped VALUES (2, 2)",
        "DELETE FROM t",
        "XA END 'c'",
        "XA PREPARE 'c'",
        "XA ROLLBACK 'c'");
    assertThat(pipeline.awaitSourceFailure()).contains("XA");
    pipeline.sink().compare(pipeline.database()).requireEqual();
  }

  @Test
  void anXaCommitWhosePrepareCameBeforeTheStreamIsRefused() {
    pipeline.sql(
        "XA START 'early'",
        "INSERT INTO " + outside + ".sums VALUES (1, '')",
        "XA END 'early'",
        "XA PREPARE 'early'");
    try {
      pipeline.sourceConfig("xa.refuse", "captured").start().sink().expectOnly("t").awaitCopied();
    } finally {
      pipeline.sql("XA COMMIT 'early'");
    }
    assertThat(pipeline.awaitSourceFailure()).contains("XA");
  }
}
