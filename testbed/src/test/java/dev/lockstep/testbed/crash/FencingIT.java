package dev.lockstep.testbed.crash;

import static dev.lockstep.testbed.preflight.Evidence.insert;
import static dev.lockstep.testbed.preflight.Evidence.replicating;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.state.SinkIdentity;
import dev.lockstep.testbed.Connector;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Shared;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import org.junit.jupiter.api.Test;

class FencingIT {
  /** The test's own session plays the successor, so Connect never stops the fenced task. */
  @Test
  void aFencedTaskLeavesAWorkingSuccessorAloneAndTakesOverOnceItIsGone() throws SQLException {
    try (Pipeline pipeline = replicating(Pipeline.create());
        Connection successor = Shared.target().connect();
        Statement statement = successor.createStatement()) {
      Connector sink = pipeline.sink().connector();
      String lock = "'" + new SinkIdentity("_lockstep", sink.name()).privateName("ddl") + "'";
      statement.execute("DO GET_LOCK(" + lock + ", 10)");
      statement.execute(
          "UPDATE _lockstep.checkpoint SET epoch = epoch + 1 WHERE connector = '"
              + sink.name()
              + "'");
      long epoch = pipeline.checkpoint().number("epoch");
      pipeline.await(
          "the task is fenced",
          () -> sink.log().stream().anyMatch(line -> line.contains("taken over")));

      // Stands for the successor's long DDL, which the fenced task must not kill.
      assertThat(Queries.string(successor, "SELECT SLEEP(12)")).isEqualTo("0");
      assertThat(pipeline.checkpoint().number("epoch")).isEqualTo(epoch);

      statement.execute("DO RELEASE_LOCK(" + lock + ")");
      insert(pipeline, 2).awaitEqual();
    }
  }
}
