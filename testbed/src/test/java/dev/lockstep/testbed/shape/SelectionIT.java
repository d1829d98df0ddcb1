package dev.lockstep.testbed.shape;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.Connector;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.Sink;
import dev.lockstep.testbed.state.BinlogMark;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What is withheld stays withheld while the schema moves under it. */
class SelectionIT {
  private static final String EXCLUDE = "column.exclude.list";
  private static final String INCLUDE = "column.include.list";

  private String firstFile;

  /** Other tests leave gigabytes in the shared target's binlog. */
  @BeforeEach
  void beginBinlogFile() {
    Shared.target().execute("FLUSH BINARY LOGS");
    firstFile = BinlogMark.of(Shared.target()).file();
  }

  /** Each pipeline has a secret of its own, since the target's binlog is shared. */
  private static String secret(Pipeline pipeline) {
    return "SECRET" + pipeline.database();
  }

  private static Pipeline withUsers() {
    Pipeline pipeline = Pipeline.create();
    return pipeline.sql(
        "CREATE TABLE users (id INT PRIMARY KEY, tenant INT, password VARCHAR(80))",
        "INSERT INTO users VALUES (1, 1, '%1$s'), (2, 2, '%1$s')".formatted(secret(pipeline)));
  }

  private static void copyAndRename(Pipeline pipeline) {
    pipeline.sql(
        "CREATE TABLE liked LIKE users",
        "INSERT INTO liked SELECT * FROM users",
        "CREATE TABLE selected (PRIMARY KEY (id)) AS SELECT * FROM users",
        "CREATE TABLE users_v2 (id INT PRIMARY KEY, tenant INT, password VARCHAR(90))",
        "INSERT INTO users_v2 SELECT * FROM users",
        "ALTER TABLE users RENAME COLUMN password TO pw",
        "ALTER TABLE users ADD shown VARCHAR(90) AS (CONCAT(pw, '!')) STORED",
        "RENAME TABLE users TO people",
        "UPDATE people SET tenant = tenant + 10");
  }

  private void assertNoSecretOnTheTarget(Pipeline pipeline) {
    assertThat(Expected.binlogOf(pipeline.sink().target(), firstFile).contains(secret(pipeline)))
        .as("the target's binlog holds a withheld value")
        .isFalse();
  }

  @Test
  void aSinkWithholdsTheCopiesAndNewNamesOfAColumnUntilASettingDecides() {
    try (Pipeline pipeline = withUsers()) {
      Sink sink =
          pipeline.sinkConfig(EXCLUDE, ".*\\.users\\.password").start().awaitVerified().sink();
      copyAndRename(pipeline);
      new Expected(pipeline, sink, "password|pw|shown", "TRUE").awaitVerified();
      assertNoSecretOnTheTarget(pipeline);

      String advice =
          pipeline.database() + "\\.liked\\..*, " + pipeline.database() + "\\.liked\\.password";
      assertThat(sink.tableStatus().get("liked").text("reason"))
          .contains("`password` is withheld", "add " + advice + " to " + INCLUDE);
      sink.connector().reconfigure(INCLUDE, advice);
      pipeline.await(
          "it has the column", () -> sink.tableStatus().get("liked").text("reason").isEmpty());
      sink.awaitVerified();
      new Expected(pipeline, sink, "none", "TRUE").compare("liked");
      new Expected(pipeline, sink, "pw|shown", "TRUE").compare("people");
    }
  }

  @Test
  void aSourceWithholdsThemAcrossARestartAndAReset() {
    try (Pipeline pipeline = withUsers()) {
      Connector source = pipeline.sourceConnector();
      assertThat(source.set(EXCLUDE, ".*\\.pasword").validate().get(EXCLUDE))
          .contains("matches no column");
      assertThat(source.set(EXCLUDE, ".*\\.id").validate().get(EXCLUDE))
          .contains("the table's key");
      pipeline
          .sourceConfig(EXCLUDE, ".*\\.users\\.password")
          .sourceConfig("table.exclude.list", ".*_(new|old)")
          .start()
          .awaitVerified();
      pipeline.sql(
          "CREATE TABLE _users_new LIKE users",
          "ALTER TABLE _users_new RENAME COLUMN password TO hash",
          "INSERT INTO _users_new SELECT * FROM users",
          "RENAME TABLE users TO _users_old, _users_new TO users",
          "DROP TABLE _users_old",
          "UPDATE users SET tenant = 5",
          "SET sql_log_bin = 0",
          "ALTER TABLE users RENAME COLUMN hash TO password",
          "SET sql_log_bin = 1");
      copyAndRename(pipeline);
      Expected expected = new Expected(pipeline, pipeline.sink(), "password|pw|shown", "TRUE");
      expected.awaitVerified();
      assertThat(pipeline.tableStatus().get("people").text("reason"))
          .contains("On the source", "`pw` is withheld");

      // Its pattern matches nothing by now, which is no error.
      source.start();
      pipeline.sql("UPDATE people SET tenant = 6", "UPDATE liked SET tenant = 6");
      expected.awaitVerified();

      source.stop();
      pipeline.worker().client().resetOffsets(source.name());
      pipeline.sql("ALTER TABLE liked RENAME COLUMN password TO unseen");
      source.start();
      pipeline.sql("UPDATE people SET tenant = 7", "UPDATE liked SET tenant = 7");
      new Expected(pipeline, pipeline.sink(), "password|pw|shown|unseen", "TRUE").awaitVerified();
      assertThat(pipeline.textOf(pipeline.topic())).doesNotContain(secret(pipeline));
    }
  }

  @Test
  void renamesDuringAGapLetNothingThrough() {
    try (Pipeline pipeline = withUsers()) {
      String database = pipeline.database();
      Sink sink =
          pipeline
              .sql(
                  "CREATE TABLE orders (id INT PRIMARY KEY, shop INT)",
                  "INSERT INTO orders VALUES (1, 1), (2, 2)")
              .sinkConfig(EXCLUDE, ".*\\.users\\.password")
              .sinkConfig("row.filter", database + ".orders: shop = 1")
              .start()
              .awaitVerified()
              .sink();
      pipeline.sourceConnector().stop();
      pipeline.sql(
          "ALTER TABLE users RENAME COLUMN password TO pw", "RENAME TABLE orders TO sales");
      pipeline.worker().client().resetOffsets(pipeline.sourceConnector().name());
      pipeline.startSource();

      assertThat(sink.awaitSetAside("sales")).contains("row.filter", "table.exclude.list");
      sink.awaitState("users", "verified");
      new Expected(pipeline, sink, "pw", "TRUE").compare("users");
      assertThat(sink.target().tables(sink.database())).doesNotContain("sales");
      assertNoSecretOnTheTarget(pipeline);

      sink.connector()
          .reconfigure(
              "row.filter", database + ".orders: shop = 1; " + database + ".sales: shop = 1");
      sink.awaitState("sales", "verified");
      new Expected(pipeline, sink, "none", "shop = 1").compare("sales");
    }
  }

  @Test
  void aNewSinkReplaysNothingThatIsWithheldToday() {
    try (Pipeline pipeline = withUsers()) {
      pipeline
          .sql(
              "ALTER TABLE users RENAME COLUMN password TO early",
              "CREATE TABLE admins (id INT PRIMARY KEY, tenant INT, password INT)")
          .startSource();
      pipeline.await(
          "the copy is in the topic",
          () -> pipeline.textOf(pipeline.topic()).contains(secret(pipeline)));
      pipeline.sql("ALTER TABLE users RENAME COLUMN early TO password");
      pipeline.sql("RENAME TABLE users TO people");
      pipeline.await("the renames are too", () -> pipeline.records("ddl").size() == 2);

      pipeline.sinkConfig(EXCLUDE, ".*\\.(users|admins)\\.password").startSink();
      new Expected(pipeline, pipeline.sink(), "password", "TRUE").awaitVerified();
      assertNoSecretOnTheTarget(pipeline);
    }
  }

  @Test
  void aNewExclusionHoldsForTheBacklogTooAndSoDoesItsRemoval() {
    try (Pipeline pipeline = withUsers().sql("UPDATE users SET password = ''")) {
      pipeline.start().awaitVerified().sink().connector().stop();
      pipeline.sql("UPDATE users SET password = '%s'".formatted(secret(pipeline)));
      pipeline.await(
          "the change is in the topic", () -> !pipeline.records("u", "changes").isEmpty());
      pipeline.sinkConfig(INCLUDE, ".*\\.users\\.(id|tenant)").startSink();
      new Expected(pipeline, pipeline.sink(), "password", "TRUE").awaitVerified();
      assertNoSecretOnTheTarget(pipeline);

      pipeline.sink().connector().stop();
      pipeline.sql("ALTER TABLE users ADD age INT AFTER password");
      pipeline.await("the DDL is in the topic", () -> !pipeline.records("ddl").isEmpty());
      pipeline.sinkConfig(INCLUDE, null).startSink().awaitEqual();
    }
  }

  @Test
  void listsThatGoByTodaysNamesShowNothingOfTheBacklog() {
    try (Pipeline pipeline = withUsers()) {
      pipeline.sinkConfig(EXCLUDE, ".*\\.users\\.password").start().awaitVerified();
      pipeline.sink().connector().stop();
      int records = pipeline.records("schema").size();
      pipeline.sourceConnector().start();
      pipeline.await(
          "a catalog is in the backlog", () -> pipeline.records("schema").size() > records);
      pipeline.sql(
          "UPDATE users SET tenant = 5",
          "CREATE TABLE _users_new (id INT PRIMARY KEY, tenant INT, password VARCHAR(80))",
          "INSERT INTO _users_new SELECT * FROM users",
          "DROP TABLE _users_new",
          "RENAME TABLE users TO people");
      pipeline.await("and so is the rename", () -> pipeline.records("ddl").size() == 3);

      pipeline.sinkConfig(EXCLUDE, ".*\\.people\\.password").startSink();
      new Expected(pipeline, pipeline.sink(), "password", "TRUE").awaitVerified();
      assertNoSecretOnTheTarget(pipeline);
    }
  }

  @Test
  void aNewTableBringsNoOtherTenantsRows() {
    try (Pipeline pipeline = withUsers()) {
      String database = pipeline.database();
      Sink named = pipeline.sink().set("row.filter", database + ".users: tenant = 1");
      Sink wildcard =
          pipeline.addSink(named.target(), "_all").set("row.filter", database + ".*: tenant = 1");
      pipeline.start().awaitVerified();
      wildcard.start().awaitVerified();
      pipeline.sql(
          "CREATE TABLE invoices (id INT PRIMARY KEY, tenant INT)",
          "INSERT INTO invoices VALUES (1, 1), (2, 2)",
          "CREATE TABLE countries (id INT PRIMARY KEY)",
          "INSERT INTO countries VALUES (1), (2)");
      assertThat(named.awaitSetAside("invoices")).contains("`invoices`: TRUE");
      assertThat(named.target().tables(named.database())).doesNotContain("invoices");
      for (Sink sink : List.of(named, wildcard)) {
        sink.awaitCaughtUp();
        sink.awaitState("countries", "verified");
        new Expected(pipeline, sink, "none", "TRUE").compare("countries");
      }
      wildcard.awaitVerified();
      new Expected(pipeline, wildcard, "none", "tenant = 1").compare("invoices");

      pipeline.sql(
          "ALTER TABLE invoices RENAME COLUMN tenant TO org", "UPDATE invoices SET id = id + 10");
      assertThat(wildcard.awaitSetAside("invoices")).contains("row.filter");
      assertThat(wildcard.target().column("SELECT id FROM " + wildcard.database() + ".invoices"))
          .containsExactly("1");

      named
          .connector()
          .reconfigure(
              "row.filter", "%1$s.users: tenant = 1; `%1$s`.`invoices`: TRUE".formatted(database));
      named.awaitState("invoices", "verified");
      new Expected(pipeline, named, "none", "TRUE").compare("invoices");
    }
  }
}
