package dev.lockstep.testbed.preflight;

import static dev.lockstep.testbed.preflight.Evidence.TABLE;
import static dev.lockstep.testbed.preflight.Evidence.insert;
import static dev.lockstep.testbed.preflight.Evidence.replicating;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.Sink;
import dev.lockstep.testbed.server.MySqlServer;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Chains of pipelines, and the sink that would close one into a cycle. */
class LineageIT {
  @Test
  void aChainRunsAndNoCycleOfAnyLengthIsClosedEvenByForce() {
    try (Pipeline first = replicating(Pipeline.create());
        Pipeline second = onwardFrom(first.sink(), Shared.target(), first.database() + "_third")) {
      second.start();
      insert(first, 2);
      awaitIds(second, first.database() + "_third", "1", "2");

      for (String copy : List.of(first.sink().database(), first.database() + "_third")) {
        try (Pipeline back = link(Shared.target(), copy, Shared.source(), first.database())) {
          String state = back.database() + "_state";
          back.sinkConfig("state.database", state).sinkConfig("force", true).start();

          assertThat(back.awaitSinkFailure())
              .contains("replication cycle", first.sink().connector().name())
              .doesNotContain("force");
          assertThat(Shared.source().column("SHOW DATABASES")).doesNotContain(state);
        }
      }
      insert(first, 3).awaitEqual();
      awaitIds(second, first.database() + "_third", "1", "2", "3");
    }
  }

  @Test
  void seesACycleThatWasClosedAfterItsStreamBeganAndFollowsTheAdviceToReverse() {
    try (Pipeline forward = Pipeline.create();
        Pipeline back = onwardFrom(forward.sink(), Shared.source(), forward.database())) {
      insert(forward.sql(TABLE), 1);
      Shared.target().execute("CREATE DATABASE " + forward.sink().database());
      forward.targetSql(TABLE.replace("TEXT", "TEXT CHARSET utf8mb4") + " CHARSET utf8mb4");
      back.sourceConfig("checksum.interval.ms", 0).startSource();
      back.await("the table is announced", () -> !back.records("schema").isEmpty());
      forward.start().awaitEqual();

      back.sinkConfig("state.database", back.database() + "_state").sinkConfig("force", true);
      assertThat(back.startSink().awaitSinkFailure()).contains("replication cycle");
      assertThat(Shared.source().column("SELECT id FROM " + forward.database() + ".t"))
          .containsExactly("1");

      forward.sink().connector().delete();
      for (String table : List.of("table_status", "checkpoint")) {
        forward.targetSql(
            "DELETE FROM _lockstep.%s WHERE connector = '%s'"
                .formatted(table, forward.sink().connector().name()));
      }
      forward.targetSql("INSERT INTO t (id) VALUES (2)");
      awaitIds(back.startSink(), forward.database(), "1", "2");
    }
  }

  @Test
  void aSourceThatCannotReadTheSinksStateStillFeedsAChainButNoTableIsTakenOver() {
    try (Pipeline first = replicating(Pipeline.create());
        Pipeline onward = onwardFrom(first.sink(), Shared.target(), first.database() + "_third")) {
      String user = first.database() + "_reader";
      Shared.target()
          .execute(
              "CREATE USER " + user + " IDENTIFIED BY 'secret'",
              "GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO " + user,
              "GRANT SELECT ON " + first.sink().database() + ".* TO " + user);
      onward.sourceConfig("database.user", user).sourceConfig("database.password", "secret");
      awaitIds(onward.start(), first.database() + "_third", "1");

      Sink back =
          onward
              .addSink(Shared.source(), "_back")
              .set("force", true)
              .set("database.rename", first.sink().database() + ":" + first.database());
      assertThat(back.start().awaitFailure())
          .contains("could close a replication cycle", "SELECT on the state database");

      Shared.target().execute("GRANT SELECT ON _lockstep.* TO " + user);
      onward.startSource();
      assertThat(back.start().awaitFailure()).contains("would close a replication cycle");
      insert(first, 2).awaitEqual();
    }
  }

  private static Pipeline onwardFrom(Sink sink, MySqlServer target, String database) {
    return link(sink.target(), sink.database(), target, database);
  }

  private static Pipeline link(MySqlServer source, String from, MySqlServer target, String to) {
    return Pipeline.on(source, target)
        .sourceConfig("database.include.list", from)
        .sinkConfig("database.rename", from + ":" + to);
  }

  private static void awaitIds(Pipeline pipeline, String database, String... ids) {
    Sink sink = pipeline.sink();
    pipeline.await(
        database + " holds " + List.of(ids),
        () ->
            sink.state().tables(database).values().stream()
                    .anyMatch(row -> !row.text("state").equals("copying"))
                && sink.target()
                    .column("SELECT id FROM " + database + ".t ORDER BY id")
                    .equals(List.of(ids)));
  }
}
