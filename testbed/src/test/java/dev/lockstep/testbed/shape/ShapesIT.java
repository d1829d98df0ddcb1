package dev.lockstep.testbed.shape;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.stream.Message;
import dev.lockstep.common.wire.Json;
import dev.lockstep.testbed.Copies;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Sink;
import dev.lockstep.testbed.cli.Operator;
import dev.lockstep.testbed.server.MySqlServer;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Test;

class ShapesIT {
  private static final String USERS =
      "CREATE TABLE users (id INT PRIMARY KEY, tenant INT, name VARCHAR(20), password VARCHAR(20),"
          + " UNIQUE KEY login (name, password))";
  private static final String ROWS =
      "INSERT INTO users VALUES (1, 1, 'a', 'SECRET1'), (2, 2, 'b', 'SECRET2')";

  @Test
  void aFilteredTablesRenameWaitsForItsFilterAndThenKeepsTheTable() {
    try (Pipeline pipeline = Pipeline.create().sql(USERS, ROWS)) {
      pipeline
          .sinkConfig("row.filter", pipeline.database() + ".users: tenant = 1")
          .start()
          .awaitVerified();
      pipeline
          .targetSql("ALTER TABLE users ADD own INT", "UPDATE users SET own = 5")
          .sql("RENAME TABLE users TO people", "UPDATE people SET name = 'x'");
      assertThat(pipeline.sink().awaitSetAside("people")).contains("Give it a filter of its own");

      pipeline.sinkConfig("row.filter", pipeline.database() + ".people: tenant = 1").startSink();

      new Expected(pipeline, pipeline.sink(), "none", "tenant = 1").awaitVerified();
      assertThat(
              pipeline
                  .sink()
                  .target()
                  .column("SELECT own FROM " + pipeline.sink().database() + ".people"))
          .containsExactly("5");
    }
  }

  @Test
  void aNewShapeReconcilesTheTablesConcernedAndNoOthers() {
    try (Pipeline pipeline =
        Pipeline.create()
            .sql(
                USERS,
                ROWS,
                "CREATE TABLE other (id INT PRIMARY KEY)",
                "INSERT INTO other VALUES (1)")) {
      Sink sink = pipeline.start().awaitVerified().sink();
      String verifiedAt = sink.tableStatus().get("other").text("last_verified_at");
      sink.connector().reconfigure("row.filter", pipeline.database() + ".user: tenant = 1");
      assertThat(sink.awaitFailure()).contains("not among the sink's tables");

      sink.set("row.filter", pipeline.database() + ".users: tenant = 1")
          .set("column.exclude.list", ".*\\.password")
          .start();
      awaitRows(pipeline, "SELECT COUNT(*) FROM %s.users", "1");
      new Expected(pipeline, sink, "password", "tenant = 1").compare("users");
      sink.awaitVerified();
      Operator operator = Operator.of(pipeline).asAdmin("root", "");
      operator.run("diff").exits(0);
      assertThat(operator.run("cutover", "--sink", sink.connector().name(), "--dry-run").output())
          .contains("lacks columns or rows");

      sink.set("row.filter", null).set("column.exclude.list", null).start();
      awaitRows(pipeline, "SELECT COUNT(*) FROM %s.users", "2");
      pipeline.awaitVerified().awaitEqual();
      assertThat(sink.tableStatus().get("other").text("last_verified_at")).isEqualTo(verifiedAt);
    }
  }

  @Test
  void aLateSinkAdoptsInItsShapeAndFollowsCascadesIntoItsFilter() {
    try (Pipeline pipeline = Pipeline.create()) {
      String[] tables = {
        "CREATE TABLE a (id INT PRIMARY KEY, tenant INT) COLLATE utf8mb4_bin",
        "CREATE TABLE b (id INT PRIMARY KEY, tenant INT, FOREIGN KEY (tenant) REFERENCES a (id) ON"
            + " DELETE CASCADE ON UPDATE CASCADE) COLLATE utf8mb4_bin",
        "CREATE TABLE c (id INT PRIMARY KEY, tenant INT, FOREIGN KEY (id) REFERENCES b (id) ON"
            + " DELETE CASCADE) COLLATE utf8mb4_bin",
        "INSERT INTO a VALUES (1, 1), (2, 2), (3, 3)",
        "INSERT INTO b VALUES (1, 1), (2, 2), (3, 3)",
        "INSERT INTO c VALUES (1, 1)"
      };
      pipeline.sink().target().execute("CREATE DATABASE " + pipeline.sink().database());
      pipeline.sql(tables).targetSql(tables).sourceConfig("first.copy", "on_request").startSource();
      pipeline
          .sinkConfig("existing.tables", "adopt")
          .sinkConfig("row.filter", pipeline.database() + ".b: tenant IN (1, 9)")
          .startSink()
          .awaitVerified();
      Expected expected = new Expected(pipeline, pipeline.sink(), "none", "tenant IN (1, 9)");
      expected.compare("b");

      pipeline
          .sql("UPDATE a SET id = 9 WHERE id = 2", "UPDATE a SET id = 8 WHERE id = 1")
          .awaitCaughtUp()
          .awaitVerified();

      expected.compare("b");
    }
  }

  @Test
  void aRenamedTableFollowsDdlForeignKeysAndAnOnlineSchemaChange() {
    try (Pipeline pipeline = Pipeline.create().sql(USERS, ROWS)) {
      String people = pipeline.database() + "_crm.people";
      pipeline
          .sinkConfig("table.rename", pipeline.database() + ".users : " + people + ",")
          .sourceConfig("checksum.interval.ms", 0)
          .start();
      pipeline.await(
          "it is copied",
          () ->
              pipeline.sink().state().tables().stream()
                  .anyMatch(row -> row.text("state").equals("copied")));
      Copies copies = Copies.fromNowOn(pipeline);

      pipeline
          .sql(
              "ALTER TABLE users ADD CHECK (id > 0), ADD boss INT, ADD FOREIGN KEY (boss)"
                  + " REFERENCES users (id)",
              "ALTER TABLE users DROP CHECK users_chk_1, DROP FOREIGN KEY users_ibfk_1",
              "CREATE TABLE _users_gho LIKE users",
              "ALTER TABLE _users_gho ADD age INT",
              "INSERT INTO _users_gho SELECT *, 30 FROM users",
              "RENAME TABLE users TO _users_del, _users_gho TO users",
              "DROP TABLE _users_del",
              "CREATE TABLE orders (id INT PRIMARY KEY, FOREIGN KEY (id) REFERENCES users (id) ON"
                  + " DELETE CASCADE)",
              "INSERT INTO orders VALUES (1), (2)",
              "DELETE FROM users WHERE id = 1")
          .awaitCaughtUp();

      Expected expected = new Expected(pipeline, pipeline.sink(), "none", "TRUE");
      expected.compare("users", people);
      expected.compare("orders");
      assertThat(copies.tables()).isEmpty();
    }
  }

  @Test
  void theOwnersColumnsKeepTheirValuesAndItsIndexesSurviveARebuild() {
    try (Pipeline pipeline =
        Pipeline.create()
            .sql(
                USERS,
                ROWS,
                "CREATE TABLE docs (id INT PRIMARY KEY, doc JSON)",
                "INSERT INTO docs VALUES (1, '1'), (2, '2')",
                "CREATE TABLE plain (id INT PRIMARY KEY, a INT)",
                "INSERT INTO plain VALUES (1, 1)")) {
      pipeline
          .sourceConfig("checksum.interval.ms", 500)
          .sinkConfig("checksum.on.mismatch", "repair")
          .start()
          .awaitVerified();
      pipeline.targetSql(
          "ALTER TABLE users ADD own INT FIRST, ADD own_twice INT AS (own * 2) STORED, ADD KEY"
              + " (own)",
          "UPDATE users SET own = 10 * id",
          "ALTER TABLE docs ADD own INT NOT NULL DEFAULT 7",
          "UPDATE docs SET own = 10 * id",
          "ALTER TABLE plain ADD KEY mine (a)");
      Expected expected = new Expected(pipeline, pipeline.sink(), "none", "TRUE");

      pipeline
          .sql(
              "UPDATE users SET name = 'c' WHERE id = 1",
              "UPDATE users SET id = 3 WHERE id = 2",
              "INSERT INTO users VALUES (2, 2, 'new', '')",
              "UPDATE docs SET doc = '[]'",
              "REPLACE INTO docs VALUES (3, '3')",
              "ALTER TABLE users ADD age INT",
              "UPDATE users SET age = 1")
          .awaitCaughtUp();
      pipeline.targetSql("UPDATE users SET tenant = -1", "UPDATE docs SET doc = NULL");
      pipeline.await(
          "both are repaired",
          () ->
              Stream.of("users", "docs")
                  .allMatch(table -> pipeline.tableStatus().get(table).number("repairs") > 0));
      pipeline.sql(
          "ALTER TABLE users ADD n INT AUTO_INCREMENT UNIQUE, DROP password",
          "ALTER TABLE plain ADD n INT AUTO_INCREMENT UNIQUE");
      expected.awaitVerified();

      String copy = pipeline.sink().database();
      MySqlServer target = pipeline.sink().target();
      assertThat(target.column("SELECT own_twice FROM " + copy + ".users ORDER BY id"))
          .containsExactly("20", "null", "40");
      assertThat(target.column("SELECT own FROM " + copy + ".docs ORDER BY id"))
          .containsExactly("10", "20", "7");
      assertThat(
              target.column(
                  "SELECT index_name FROM information_schema.statistics WHERE table_schema = ?",
                  copy))
          .contains("mine", "own");
    }
  }

  /** No checksum pass runs, so no schema record tells the sink of the owner's parts. */
  @Test
  void whatTheOwnerHasJustAddedSurvivesChangesAndDdlWithRepairOff() {
    try (Pipeline pipeline =
        Pipeline.create()
            .sql(
                USERS,
                ROWS,
                "CREATE TABLE codes (id INT PRIMARY KEY, code INT UNIQUE)",
                "INSERT INTO codes VALUES (1, 1), (2, 2)",
                "CREATE TABLE plain (id INT PRIMARY KEY, a INT)",
                "INSERT INTO plain VALUES (1, 1), (2, 2)",
                "CREATE TABLE words (id CHAR(1) COLLATE utf8mb4_0900_ai_ci PRIMARY KEY)",
                "INSERT INTO words VALUES ('a')")) {
      pipeline
          .sourceConfig("checksum.interval.ms", 0)
          .sinkConfig("column.exclude.list", ".*\\.password")
          .start()
          .awaitCopied()
          .targetSql(
              "ALTER TABLE codes ADD own INT INVISIBLE",
              "UPDATE codes SET own = 10 * id",
              "ALTER TABLE plain ADD own INT, ADD seen DATETIME ON UPDATE CURRENT_TIMESTAMP",
              "UPDATE plain SET own = 10 * id, seen = NULL",
              "ALTER TABLE words ADD own INT",
              "UPDATE words SET own = 10",
              "ALTER TABLE users ADD KEY login (tenant)");

      pipeline
          .sql(
              "BEGIN",
              "UPDATE codes SET code = code + 10",
              "UPDATE plain SET a = 5 WHERE id = 1",
              "UPDATE plain SET id = 3 WHERE id = 2",
              "UPDATE words SET id = 'A'",
              "UPDATE words SET id = 'a'",
              "COMMIT",
              "DROP INDEX login ON users")
          .awaitCaughtUp();

      String copy = pipeline.sink().database();
      MySqlServer target = pipeline.sink().target();
      SoftAssertions softly = new SoftAssertions();
      Map.of(
              "CONCAT_WS(' ', id, code, own) FROM %s.codes",
              List.of("1 11 10", "2 12 20"),
              "CONCAT_WS(' ', id, a, own, IF(seen, 'stamped', NULL)) FROM %s.plain",
              List.of("1 5 10 stamped", "3 2 20 stamped"),
              "CONCAT_WS(' ', id, own) FROM %s.words",
              List.of("a 10"),
              "column_name FROM information_schema.statistics WHERE table_schema = '%s' AND"
                  + " index_name = 'login'",
              List.of("tenant"))
          .forEach(
              (query, rows) ->
                  softly
                      .assertThat(target.column("SELECT " + query.formatted(copy) + " ORDER BY 1"))
                      .as("%s", query)
                      .isEqualTo(rows));
      softly.assertAll();
    }
  }

  @Test
  void aDeadLetterHoldsNothingThatTheShapeLeavesOut() {
    try (Pipeline pipeline = Pipeline.create().sql(USERS, ROWS)) {
      String letters = pipeline.database() + "-letters";
      pipeline
          .sink()
          .set("column.exclude.list", ".*\\.password")
          .set("errors.tolerance", "all")
          .set("errors.deadletterqueue.topic.name", letters)
          .set("errors.deadletterqueue.topic.replication.factor", 1);
      pipeline.start().awaitVerified().targetSql("ALTER TABLE users ADD CHECK (tenant < 9)");

      pipeline.sql("INSERT INTO users VALUES (3, 9, 'rejected', 'SECRET3')");
      pipeline.sink().awaitState("users", "diverged");

      assertThat(pipeline.kafka().read(letters)).hasSize(1);
      assertThat(pipeline.textOf(letters)).contains("rejected").doesNotContain("SECRET");
    }
  }

  @Test
  void aDelayedTargetStopsBeforeAMistakeWithoutAReplay() {
    try (Pipeline pipeline = Pipeline.create().sql(USERS, ROWS)) {
      Sink sink = pipeline.start().awaitVerified().sink();
      sink.connector().reconfigure("apply.delay.ms", 3_600_000);
      pipeline.sql("INSERT INTO users VALUES (3, 3, 'c', '')", "DROP TABLE users");
      pipeline.await("the mistake is in the topic", () -> !pipeline.records("ddl").isEmpty());
      pipeline.await("the sink holds it", () -> !sink.checkpoint().text("source_time").isEmpty());
      assertThat(Operator.of(pipeline).run("status", "--max-lag", "10s").exits(0).out())
          .contains("beyond its delay of 1");
      assertThat(sink.target().column("SELECT id FROM " + sink.database() + ".users"))
          .containsExactly("1", "2");

      String mistake =
          ((Message.Ddl)
                  Json.read(pipeline.records("ddl").get(0).get("body").asText(), Message.class))
              .txn()
              .toString();
      sink.set("stop.before.gtid", mistake).set("apply.delay.ms", 0).start();

      pipeline.await("it has arrived", () -> sink.checkpoint().text("note").startsWith("Arrived"));
      assertThat(sink.target().column("SELECT id FROM " + sink.database() + ".users ORDER BY id"))
          .containsExactly("1", "2", "3");
    }
  }

  private static void awaitRows(Pipeline pipeline, String query, String value) {
    pipeline.await(
        query + " gives " + value,
        () ->
            pipeline
                .sink()
                .target()
                .value(query.formatted(pipeline.sink().database()))
                .equals(value));
  }
}
