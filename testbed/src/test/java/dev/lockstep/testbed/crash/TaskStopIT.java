package dev.lockstep.testbed.crash;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.proxy.TcpProxy;
import dev.lockstep.testbed.workload.Numbers;
import java.lang.management.ThreadInfo;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** No thread and no connection to MySQL outlives a task, whenever it is stopped. */
class TaskStopIT {
  private final Pipeline pipeline = Pipeline.create();
  private final TcpProxy sourceLink = TcpProxy.to(Shared.source().port());
  private final TcpProxy targetLink = TcpProxy.to(Shared.target().port());
  private final Set<String> threadsBefore = threadsOfTasks();

  @BeforeEach
  void createATable() {
    pipeline
        .sourceConfig("database.port", sourceLink.port())
        .sinkConfig("database.port", targetLink.port())
        .sql("CREATE TABLE t (id INT PRIMARY KEY, v INT)");
    Numbers.fill(pipeline.source(), pipeline.database() + ".t", 2000, "n, 0");
  }

  @AfterEach
  void close() {
    pipeline.close();
    sourceLink.close();
    targetLink.close();
  }

  @Test
  void leavesNothingWhenStoppedAtStartInACopyInAPassOrBehindALock() throws SQLException {
    pipeline.sourceConfig("copy.rows.per.second", 20).start();
    stopBoth();

    pipeline.start();
    pipeline.await(
        "the copy is under way",
        () -> pipeline.tableStatus().values().stream().anyMatch(t -> t.number("rows_copied") > 0));
    stopBoth();

    pipeline.sourceConfig("copy.rows.per.second", 0).sourceConfig("checksum.interval.ms", 1);
    pipeline.start().awaitVerified();
    stopBoth();

    try (Connection connection = Shared.target().connect();
        Statement statement = connection.createStatement()) {
      statement.execute("LOCK TABLES " + pipeline.sink().database() + ".t WRITE");
      pipeline.start().sql("UPDATE t SET v = 1 WHERE id = 1");
      String waiting =
          "SELECT 1 FROM information_schema.processlist WHERE state LIKE 'Waiting for table%'";
      pipeline.await("the sink waits", () -> !Shared.target().query(waiting).isEmpty());
      stopBoth();
    }
  }

  /**
   * A MySQL login ignores the interrupt, which then hits Connect's offset reader and comes back
   * wrapped in another exception.
   */
  @Test
  void leavesNothingWhenStoppedWhileTheBinlogWatchLogsIn() {
    pipeline.start().awaitVerified();
    sourceLink.delay(Duration.ofMillis(150));
    String watch = "lockstep-" + pipeline.sourceConnector().name() + "-watch";
    pipeline.await("the watch sleeps", () -> is(watch, Thread.State.TIMED_WAITING));
    pipeline.await("the watch logs in", () -> is(watch, Thread.State.RUNNABLE));
    stopBoth();
  }

  private void stopBoth() {
    pipeline.sourceConnector().stop();
    pipeline.sink().connector().stop();
    await()
        .pollInSameThread()
        .atMost(Duration.ofSeconds(30))
        .untilAsserted(
            () -> {
              assertThat(threadsOfTasks()).isSubsetOf(threadsBefore);
              assertThat(List.of(sourceLink.connections(), targetLink.connections()))
                  .as("connections to the source and to the target")
                  .containsOnly(0);
            });
  }

  private boolean is(String name, Thread.State state) {
    return pipeline.worker().jmx().threads().stream()
        .anyMatch(
            thread -> thread.getThreadName().equals(name) && thread.getThreadState() == state);
  }

  /** Ours, and those of the Kafka clients. */
  private Set<String> threadsOfTasks() {
    return pipeline.worker().jmx().threads().stream()
        .map(ThreadInfo::getThreadName)
        .filter(name -> name.matches("(lockstep|kafka)-.*"))
        .collect(Collectors.toSet());
  }
}
