package dev.lockstep.testbed.ddl;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.mysql.Queries;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Sink;
import dev.lockstep.testbed.server.MySqlServer;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** The sink's own DDL destroys nothing that only the target has. */
class NothingDroppedUnaskedIT {
  private static String table(String name, String more) {
    return "CREATE TABLE %s (id INT PRIMARY KEY, v INT%s) COLLATE utf8mb4_bin"
        .formatted(name, more);
  }

  private static Pipeline adopting(String... statements) {
    Pipeline pipeline = Pipeline.create();
    pipeline.sink().target().execute("CREATE DATABASE " + pipeline.sink().database());
    return pipeline
        .sql(statements)
        .targetSql(statements)
        .sourceConfig("first.copy", "on_request")
        .sinkConfig("existing.tables", "adopt");
  }

  private static List<String> onTarget(Pipeline pipeline, String query) {
    return pipeline.sink().target().column(query.replace("{}", pipeline.sink().database()));
  }

  private static List<String> savedRows(Pipeline pipeline, String table) {
    return onTarget(
        pipeline,
        "SELECT CONCAT_WS(' ', row_data->>'$.id', row_data->>'$.v', row_data->>'$.own') FROM"
            + " _lockstep.displaced_rows WHERE table_schema = '{}' AND table_name = '"
            + table
            + "'");
  }

  @Test
  void ddlDuringAnAdoptionSavesTheTargetsOwnRows() throws SQLException {
    List<String> tables = List.of("added", "narrowed", "uniq", "dropped");
    try (Pipeline pipeline =
        adopting(tables.stream().map(name -> table(name, "")).toArray(String[]::new))) {
      for (String table : tables) {
        pipeline.sql("INSERT INTO %s VALUES (1, 1)".formatted(table));
        pipeline.targetSql("INSERT INTO %s VALUES (1, 1), (9, 1)".formatted(table));
      }
      // While the source's tables are locked, the adoption begins and cannot end.
      try (Connection session = pipeline.source().connect()) {
        session.setCatalog(pipeline.database());
        Queries.execute(session, "LOCK TABLES " + String.join(" WRITE, ", tables) + " WRITE");
        pipeline.start();
        pipeline.await("they are adopted", () -> pipeline.tableStatus().size() == tables.size());
        for (String statement :
            List.of(
                "ALTER TABLE added ADD n INT AUTO_INCREMENT UNIQUE",
                "ALTER TABLE narrowed DROP v, ADD n INT AUTO_INCREMENT UNIQUE",
                "ALTER TABLE uniq ADD UNIQUE (v)",
                "DROP TABLE dropped")) {
          Queries.execute(session, statement);
        }
      }
      pipeline.awaitEqual();
      tables.forEach(table -> assertThat(savedRows(pipeline, table)).as(table).contains("9 1"));
    }
  }

  @Test
  void anAdoptionThatIsInterruptedBetweenTwoTablesStillSaves() throws SQLException {
    try (Pipeline pipeline = adopting(table("a", ""), table("b", ""))) {
      String key = "ALTER TABLE b ADD CONSTRAINT %s FOREIGN KEY (id) REFERENCES a (id)";
      pipeline
          .sql(key.formatted("theirs"))
          .targetSql(key.formatted("ours"), "INSERT INTO a VALUES (9, 1)");
      MySqlServer target = pipeline.sink().target();
      try (Connection reader = target.connect()) {
        reader.setAutoCommit(false);
        Queries.string(reader, "SELECT COUNT(*) FROM " + pipeline.sink().database() + ".b");
        pipeline.start();
        pipeline.await(
            "the ALTER of b waits",
            () ->
                !onTarget(
                        pipeline,
                        "SELECT id FROM information_schema.processlist WHERE info LIKE 'ALTER%{}%'")
                    .isEmpty());
        pipeline.startSink();
      }
      pipeline.awaitVerified().awaitEqual();
      assertThat(savedRows(pipeline, "a")).containsExactly("9 1");
    }
  }

  @Test
  void aTableStaysUntilItsSuccessorCanBeCreatedAndWhenItLeavesTheScope() {
    try (Pipeline pipeline = Pipeline.create()) {
      String elsewhere = pipeline.source().freshDatabase();
      Sink sink =
          pipeline
              .sql(
                  table("a", ""),
                  table("b", ""),
                  "INSERT INTO a VALUES (1, 1)",
                  "INSERT INTO b VALUES (2, 2)")
              .start()
              .awaitVerified()
              .sink();
      pipeline
          .targetSql(table("mine", ", CONSTRAINT taken CHECK (v > 0)"))
          .sql(
              "ALTER TABLE a ADD n INT AUTO_INCREMENT UNIQUE, ADD CONSTRAINT taken CHECK (v > 0)",
              "RENAME TABLE b TO " + elsewhere + ".b");
      assertThat(sink.awaitSetAside("a")).contains("`mine`", "`taken`");
      pipeline.awaitCaughtUp();
      assertThat(onTarget(pipeline, "SELECT id FROM {}.a UNION ALL SELECT id FROM {}.b"))
          .containsExactly("1", "2");
      assertThat(sink.tableStatus().get("b").number("replicated")).isZero();

      pipeline.targetSql("DROP TABLE mine, b").sql("ALTER TABLE a COMMENT 'again'");
      sink.awaitState("a", "verified");
      pipeline.awaitEqual();
    }
  }

  @Test
  void theOwnersPartsOutliveAnOnlineSchemaChangeAndTheSourcesDropIndex() {
    try (Pipeline pipeline = Pipeline.create()) {
      for (String name : List.of("a", "b", "c")) {
        pipeline.sql(table(name, ""), "INSERT INTO %s VALUES (1, 1)".formatted(name));
      }
      pipeline
          .start()
          .awaitVerified()
          .targetSql(
              "ALTER TABLE a ADD own INT",
              "UPDATE a SET own = 5",
              "ALTER TABLE b ADD KEY mine (v)",
              "ALTER TABLE c ADD KEY same (v)");
      for (String name : List.of("a", "b")) {
        pipeline.sql(
            table("_%s_new".formatted(name), ", w INT"),
            "INSERT INTO _%1$s_new SELECT *, 7 FROM %1$s".formatted(name),
            "RENAME TABLE %1$s TO _%1$s_old, _%1$s_new TO %1$s".formatted(name),
            "DROP TABLE _%s_old".formatted(name));
      }
      pipeline
          .sql(
              "SET sql_log_bin = 0",
              "ALTER TABLE c ADD KEY same (id, v)",
              "SET sql_log_bin = 1",
              "ALTER TABLE c DROP KEY same")
          .awaitCaughtUp()
          .awaitVerified();
      assertThat(onTarget(pipeline, "SELECT CONCAT_WS(' ', id, w, own) FROM {}.a"))
          .containsExactly("1 7 5");
      assertThat(
              onTarget(
                  pipeline,
                  "SELECT index_name FROM information_schema.statistics WHERE table_schema = '{}'"))
          .contains("mine", "same");
      assertThat(savedRows(pipeline, "a")).isEmpty();

      pipeline.sql("ALTER TABLE a DROP PRIMARY KEY", "UPDATE a SET w = 8");
      assertThat(pipeline.sink().awaitSetAside("a")).contains("has lost its key", "`own`");
      pipeline.sql("ALTER TABLE a ADD PRIMARY KEY (id)").awaitCaughtUp().awaitVerified();
      assertThat(onTarget(pipeline, "SELECT CONCAT_WS(' ', id, w, own) FROM {}.a"))
          .containsExactly("1 8 5");

      pipeline.sql("DROP TABLE a").awaitCaughtUp();
      assertThat(savedRows(pipeline, "a")).last().isEqualTo("1 1 5");
    }
  }

  @Test
  void approvalCoversAColumnThatIsDroppedInPlace() {
    try (Pipeline pipeline = Pipeline.create().sql(table("a", ""), "INSERT INTO a VALUES (1, 1)")) {
      pipeline
          .sinkConfig("ddl.approval", "all")
          .sinkConfig("checksum.on.mismatch", "repair")
          .start()
          .awaitVerified()
          .targetSql("ALTER TABLE a ADD own INT DEFAULT 5")
          .sql(
              "SET sql_log_bin = 0",
              "ALTER TABLE a DROP v",
              "SET sql_log_bin = 1",
              "INSERT INTO a VALUES (2)");
      String refusal = pipeline.awaitSinkFailure();
      assertThat(refusal).contains("the values in the columns `v`");
      assertThat(onTarget(pipeline, "SELECT v FROM {}.a")).containsExactly("1");

      String id =
          Pattern.compile("rebuild-\\d+")
              .matcher(refusal)
              .results()
              .map(MatchResult::group)
              .findFirst()
              .orElseThrow();
      pipeline.sinkConfig("ddl.approved", id).startSink().awaitCaughtUp().awaitVerified();
      assertThat(onTarget(pipeline, "SELECT CONCAT(id, own) FROM {}.a"))
          .containsExactly("15", "25");
    }
  }

  @Test
  void noTableIsVerifiedWhileAnEventOnTheTargetWritesToIt() {
    try (Pipeline pipeline = adopting(table("a", ""))) {
      Sink sink = pipeline.sinkConfig("checksum.on.mismatch", "repair").sink();
      MySqlServer target = sink.target();
      String event = "`%s`.`tidy`".formatted(sink.database());
      pipeline.start().awaitVerified();
      target.execute(
          "CREATE EVENT "
              + event
              + " ON SCHEDULE EVERY 1 SECOND DO REPLACE INTO a VALUES (1, RAND() * 1e6)");
      try {
        pipeline.await(
            "the reason names the event",
            () ->
                sink.tableStatus()
                    .get("a")
                    .text("reason")
                    .contains("ALTER EVENT " + event + " DISABLE"));
        assertThat(sink.tableStatus().get("a").text("reason"))
            .contains("granting its account EVENT");

        target.execute(
            "GRANT EVENT ON %s.* TO %s"
                .formatted(sink.database(), sink.connector().config().get("database.user")));
        pipeline.startSink();
        assertThat(sink.awaitFailure()).contains("ALTER EVENT " + event + " DISABLE;");
      } finally {
        target.execute("ALTER EVENT " + event + " DISABLE");
      }
      pipeline.startSink().awaitVerified().awaitEqual();
    }
  }
}
