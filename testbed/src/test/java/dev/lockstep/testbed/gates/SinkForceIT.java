package dev.lockstep.testbed.gates;

import static dev.lockstep.testbed.gates.Evidence.TABLE;
import static dev.lockstep.testbed.gates.Evidence.insert;
import static dev.lockstep.testbed.gates.Evidence.replicating;
import static dev.lockstep.testbed.gates.Evidence.targetIds;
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
          "CREATE TABLE theirs (id INT PRIMARY KEY)",
          "INSERT INTO theirs VALUES (7)");
      sink.expectOnly("a", "t");

      assertThat(pipeline.start().awaitSinkFailure()).contains("`t` has rows", "force=true");
      assertThat(sink.target().tables(sink.database())).containsExactly("t", "theirs");
      assertThat(targetIds(pipeline)).containsExactly("99");

      pipeline.sinkConfig("force", true).startSink().awaitEqual();

      sink.connector().stop();
      insert(pipeline, 2);
      editCheckpoint(sink);
      assertThat(pipeline.startSink().awaitSinkFailure()).contains("damaged", "counts only once");
      assertThat(pipeline.sinkConfig("force", false).startSink().awaitSinkFailure())
          .contains("damaged", "force=true");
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
      pipeline.targetSql("ALTER TABLE t ADD extra INT");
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

      Sink loop = pipeline.addSink(pipeline.source(), "").set("force", true);
      assertThat(loop.set("database.rename", null).start().awaitFailure())
          .contains("the source's own server");
      assertThat(pipeline.source().column("SELECT id FROM " + pipeline.database() + ".t"))
          .containsExactly("1", "2");

      pipeline.startSink().awaitEqual();
    }
  }

  private static void editCheckpoint(Sink sink) {
    sink.target()
        .execute(
            "UPDATE _lockstep.checkpoint SET kafka_offset = 0 WHERE connector = '%s'"
                .formatted(sink.connector().name()));
  }
}
