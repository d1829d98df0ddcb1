package dev.lockstep.testbed.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.mysql.Queries;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.Sink;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A release ends a sink for good, so it must not drop what the sink has yet to apply. */
class ReleaseIT {
  private static final String TABLE = "CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY)";

  private final Pipeline pipeline = Pipeline.create();
  private final Operator operator = Operator.of(pipeline);
  private final String name = pipeline.sink().connector().name();

  @AfterEach
  void deleteConnectors() {
    pipeline.close();
  }

  @Test
  void aRunningSinkAppliesItsBacklogFirst() throws SQLException {
    pipeline.sql(TABLE).start().awaitVerified();
    Operator.Run release;
    try (Connection holder = Shared.target().connect()) {
      Queries.execute(holder, "LOCK TABLES " + pipeline.sink().database() + ".t READ");
      commit(100);
      release = operator.run("release", "--sink", name);
      pipeline.await("the command has spoken", () -> !(release.out() + release.err()).isEmpty());
    }
    release.exits(0);
    assertThat(rows(pipeline.sink())).isEqualTo("100");
  }

  @Test
  void aBacklogThatCannotBeAppliedIsAbandonedOnlyOnRequest(@TempDir Path directory)
      throws IOException {
    Sink deleted = pipeline.addSink(Shared.target(), "_deleted");
    pipeline.sql(TABLE).start().awaitVerified();
    deleted.start().awaitVerified();
    deleted.connector().delete();
    pipeline.sink().connector().stop();
    commit(100);
    assertThat(operator.run("release", "--sink", name).exits(4).err())
        .containsPattern("lacks up to 1\\d\\d transactions")
        .contains("is STOPPED", "--abandon-backlog");
    Operator withoutConnect =
        Operator.withFiles(directory, pipeline.sourceConnector(), pipeline.sink().connector());
    assertThat(withoutConnect.run("release", "--sink", name).exits(4).err())
        .contains("does not run");

    String gone = deleted.connector().name();
    assertThat(operator.run("release", "--sink", gone).exits(4).err())
        .contains("lacks up to", "Create its connector again");
    operator.run("release", "--sink", gone, "--abandon-backlog").exits(0);
    assertThat(rows(deleted)).isEqualTo("0");

    pipeline.sink().connector().reconfigure("apply.delay.ms", 3_600_000);
    assertThat(operator.run("release", "--sink", name).exits(7).err())
        .contains("lacks up to", "Remove apply.delay.ms");

    pipeline.sink().connector().reconfigure("apply.delay.ms", null);
    pipeline.awaitCaughtUp();
    Operator withoutSource = Operator.withFiles(directory, pipeline.sink().connector());
    assertThat(withoutSource.run("release", "--sink", name).exits(1).err())
        .contains("Whether the source has more is unknown", "--abandon-backlog");
    operator.run("release", "--sink", name).exits(0);
    assertThat(rows(pipeline.sink())).isEqualTo("100");
  }

  @Test
  void withADeadSourceTheSinkAppliesWhatTheTopicHolds() {
    Sink witness = pipeline.addSink(Shared.target(), "_witness");
    pipeline.sql(TABLE).start().awaitVerified();
    pipeline.sink().connector().stop();
    commit(100);
    witness.start().awaitCaughtUp();
    pipeline.sourceConnector().stop();
    pipeline.startSink();
    String[] command = {"release", "--sink", name, "--set", "source/database.user=nobody"};
    assertThat(operator.run(command).exits(1).err())
        .contains("has applied all that its topic holds", "--abandon-backlog");
    assertThat(rows(pipeline.sink())).isEqualTo("100");

    commit(1);
    assertThat(operator.run("release", "--sink", name).exits(4).err())
        .contains("lacks up to", pipeline.sourceConnector().name() + "' is STOPPED");
  }

  private void commit(int count) {
    pipeline.sql(
        IntStream.range(0, count).mapToObj(i -> "INSERT INTO t VALUES ()").toArray(String[]::new));
  }

  private static String rows(Sink sink) {
    return sink.target().value("SELECT COUNT(*) FROM " + sink.database() + ".t");
  }
}
