package dev.lockstep.testbed.preflight;

import static dev.lockstep.testbed.preflight.Evidence.TABLE;
import static dev.lockstep.testbed.preflight.Evidence.insert;
import static dev.lockstep.testbed.preflight.Evidence.replicating;
import static dev.lockstep.testbed.preflight.Evidence.targetIds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Sink;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import org.junit.jupiter.api.Test;

class SinkForceIT {
  @Test
  void forceDropsOnlyTheSourcesTablesAndOnlyOnceEachTimeItIsArmed() {
    try (Pipeline pipeline = Pipeline.create()) {
      Sink sink = pipeline.sink();
      insert(pipeline.sql(TABLE, "CREATE TABLE a (id INT PRIMARY KEY)"), 1);
      sink.target().execute("CREATE DATABASE " + sink.database());
      pipeline.targetSql(
          TABLE,
          "INSERT INTO t (id) VALUES (99)",
          "CREATE INDEX reports ON t (v(5))",
          "CREATE TRIGGER audit AFTER INSERT ON t FOR EACH ROW SET @n = 1",
          "CREATE TABLE theirs (id INT PRIMARY KEY)",
          "INSERT INTO theirs VALUES (7)");
      sink.expectOnly("a", "t");

      assertThat(pipeline.start().awaitSinkFailure())
          .containsSubsequence(
              "`t` has rows",
              "RENAME TABLE",
              "force=true",
              "`t` with all rows",
              "`audit`",
              "`reports`");
      assertThat(sink.state().checkpoint()).isEmpty();
      assertThat(sink.target().tables(sink.database())).containsExactly("t", "theirs");
      assertThat(targetIds(pipeline)).containsExactly("99");

      pipeline.sinkConfig("force", true).startSink().awaitEqual();

      sink.connector().stop();
      assertThat(sink.connector().log())
          .anySatisfy(line -> assertThat(line).contains("dropping", "`audit`", "`reports`"));
      insert(pipeline, 2).targetSql("CREATE INDEX dashboards ON t (v(6))");
      editCheckpoint(sink);
      assertThat(pipeline.startSink().awaitSinkFailure()).contains("damaged", "counts only once");
      assertThat(pipeline.sinkConfig("force", false).startSink().awaitSinkFailure())
          .containsSubsequence("damaged", "backup", "force=true", "`a`", "`t`", "`dashboards`");
      assertThat(targetIds(pipeline)).containsExactly("1");

      pipeline.sinkConfig("force", true).startSink().awaitEqual();
      assertThat(sink.target().column("SELECT id FROM " + sink.database() + ".theirs"))
          .containsExactly("7");
    }
  }

  @Test
  void forceLeavesAResumableTargetAloneEvenIfItsStateCannotBeReadAtFirst() throws SQLException {
    try (Pipeline pipeline = Pipeline.create().sourceConfig("checksum.interval.ms", 0)) {
      Sink sink = replicating(pipeline).sink();
      sink.connector().stop();
      // Any new copy would take this row away.
      pipeline.targetSql("INSERT INTO t (id) VALUES (99)");

      try (Connection rival = sink.target().connect();
          Statement statement = rival.createStatement()) {
        statement.execute("LOCK TABLES _lockstep.table_detail WRITE");
        sink.set("force", true).start();
        String waiting =
            "SELECT id FROM information_schema.processlist"
                + " WHERE state LIKE 'Waiting for table%' AND info LIKE '%table_detail%'";
        pipeline.await("the sink reads its state", () -> !sink.target().column(waiting).isEmpty());
        statement.execute("KILL QUERY " + sink.target().value(waiting));
      }
      insert(pipeline, 2).awaitCaughtUp();
      assertThat(targetIds(pipeline)).containsExactly("1", "2", "99");
      pipeline.await(
          "force is spent", () -> pipeline.checkpoint().text("force_state").equals("SPENT"));

      sink.connector().stop();
      pipeline.targetSql("ALTER TABLE t ADD extra INT NOT NULL");
      assertThat(pipeline.startSink().awaitSinkFailure()).contains("differs from the source");
      assertThat(pipeline.sinkConfig("force", false).startSink().awaitSinkFailure())
          .contains("differs from the source");
      assertThat(targetIds(pipeline)).containsExactly("1", "2", "99");

      pipeline.sinkConfig("force", true).startSink();
      insert(pipeline, 3).awaitEqual();
    }
  }

  @Test
  void notEvenForceTouchesAnotherSinksTablesOrTheSourcesOwn() {
    try (Pipeline pipeline = Pipeline.create()) {
      Sink owner = replicating(pipeline).sink();
      owner.connector().stop();
      insert(pipeline, 2);

      Sink rival = pipeline.addSink(owner.target(), "_rival").set("force", true);
      rival.set("database.rename", pipeline.database() + ":" + owner.database());
      assertThat(rival.start().awaitFailure())
          .contains("owned by sink '" + owner.connector().name());
      assertThat(targetIds(pipeline)).containsExactly("1");
      assertThat(rival.state().tables()).isEmpty();

      rival.set("state.database", pipeline.database() + "_state");
      assertThat(rival.start().awaitFailure())
          .contains("owned by sink '" + owner.connector().name(), "lockstep release");
      assertThat(owner.target().column("SHOW DATABASES"))
          .doesNotContain(pipeline.database() + "_state");

      Sink loop =
          pipeline
              .addSink(pipeline.source(), "")
              .set("force", true)
              .set("state.database", pipeline.database() + "_state");
      assertThat(loop.set("database.rename", null).start().awaitFailure())
          .contains("the source's own server");
      assertThat(pipeline.source().column("SHOW DATABASES"))
          .doesNotContain(pipeline.database() + "_state");
      assertThat(pipeline.source().column("SELECT id FROM " + pipeline.database() + ".t"))
          .containsExactly("1", "2");

      pipeline.startSink().awaitEqual();

      String user = pipeline.database() + "_writer";
      owner
          .target()
          .execute(
              "CREATE USER " + user + " IDENTIFIED BY 'secret'",
              "GRANT ALL ON " + owner.database() + ".* TO " + user,
              "GRANT ALL ON " + pipeline.database() + "_state.* TO " + user);
      rival.set("database.user", user).set("database.password", "secret");
      assertThat(rival.start().awaitFailure()).contains("owned by a running sink");
      assertThat(targetIds(pipeline)).containsExactly("1", "2");
    }
  }

  @Test
  void whatALaterReleaseWroteAsksForAnUpgradeAndIsNotForced() throws Exception {
    try (Pipeline pipeline = replicating(Pipeline.create())) {
      Sink sink = pipeline.sink();
      String format =
          "UPDATE _lockstep.checkpoint SET format = %d WHERE connector = '"
              + sink.connector().name()
              + "'";
      sink.set("checksum.on.mismatch", "report").connector().stop();
      pipeline.targetSql("INSERT INTO t (id) VALUES (99)", format.formatted(99));
      assertThat(sink.set("force", true).start().awaitFailure())
          .contains("version 99", "upgrade")
          .doesNotContain("force");

      pipeline.targetSql(format.formatted(1));
      pipeline.kafka().write(pipeline.topic(), "{\"v\":99,\"op\":\"c\"}");
      assertThat(sink.start().awaitFailure())
          .contains("version 99", "upgrade")
          .doesNotContain("force");
      assertThat(targetIds(pipeline)).containsExactly("1", "99");
    }
  }

  private static void editCheckpoint(Sink sink) {
    sink.target()
        .execute(
            "UPDATE _lockstep.checkpoint SET kafka_offset = 0 WHERE connector = '%s'"
                .formatted(sink.connector().name()));
  }
}
