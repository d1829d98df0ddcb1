package dev.lockstep.testbed.crash;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.Connector;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.process.Ports;
import dev.lockstep.testbed.proxy.TcpProxy;
import dev.lockstep.testbed.server.MySqlServer;
import dev.lockstep.testbed.workload.Numbers;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Map;
import org.junit.jupiter.api.Test;

class OutageIT {
  private static final String TABLE = "CREATE TABLE t (id INT PRIMARY KEY, v INT)";

  @Test
  void bothTasksOutlastLostConnectionsUntilTheRetryTimeoutAndLoseNothing() {
    try (TcpProxy source = TcpProxy.to(Shared.source().port());
        TcpProxy target = TcpProxy.to(Shared.target().port());
        Pipeline pipeline = Pipeline.create()) {
      pipeline.sourceConfig("database.port", source.port());
      pipeline.sinkConfig("database.port", target.port());
      pipeline.sql(TABLE, "INSERT INTO t VALUES (1, 1)").start().awaitEqual();

      int nobody = Ports.free();
      source.pointTo(nobody);
      target.pointTo(nobody);
      pipeline.sql("INSERT INTO t VALUES (2, 2)");
      pipeline.await("the source has tried again", () -> retries(pipeline.sourceConnector()) >= 3);
      source.pointTo(Shared.source().port());
      pipeline.await("the sink has tried again", () -> retries(pipeline.sink().connector()) >= 3);
      target.pointTo(Shared.target().port());
      pipeline.awaitEqual();

      pipeline.config(Map.of("retry.timeout.ms", "1000")).start();
      pipeline.sql("INSERT INTO t VALUES (3, 3)").awaitEqual();
      target.pointTo(nobody);
      pipeline.sql("INSERT INTO t VALUES (4, 4)");
      assertThat(pipeline.awaitSinkFailure()).contains("Gave up on the target", "retry.timeout.ms");
      long before = retries(pipeline.sourceConnector());
      source.pointTo(nobody);
      assertThat(pipeline.awaitSourceFailure())
          .contains("Gave up on the source", "retry.timeout.ms");
      // A backoff that doubles from 100 ms allows each of four threads five retries in a second.
      assertThat(retries(pipeline.sourceConnector()) - before).isBetween(1L, 20L);

      source.pointTo(Shared.source().port());
      target.pointTo(Shared.target().port());
      pipeline.sql("INSERT INTO t VALUES (5, 5)").start().awaitEqual();
    }
  }

  @Test
  void theSinkRetriesADeadlockAndRefusesAValueThatMySqlWouldChange() throws SQLException {
    try (Pipeline pipeline = Pipeline.create().sourceConfig("checksum.interval.ms", 0)) {
      pipeline.sql(TABLE, "INSERT INTO t VALUES (1, 0), (2, 0)");
      pipeline.sql("CREATE TABLE u (id INT PRIMARY KEY, d DECIMAL(9, 4), s VARCHAR(9))");
      pipeline.start().awaitEqual();

      loseADeadlock(pipeline);
      pipeline.awaitEqual();
      assertThat(pipeline.sink().connector().log()).anyMatch(line -> line.contains("error 1213"));

      refuseOnceNarrowed(pipeline, "d DECIMAL(9, 2)", "(1, 1.2345, '')");
      refuseOnceNarrowed(pipeline, "s VARCHAR(2)", "(2, 0, 'ab   ')");
    }
  }

  private static void loseADeadlock(Pipeline pipeline) throws SQLException {
    MySqlServer target = pipeline.sink().target();
    pipeline.targetSql("CREATE TABLE ballast (id INT PRIMARY KEY)");
    Numbers.fill(target, pipeline.sink().database() + ".ballast", 1000, "n");
    try (Connection rival = target.connect();
        Statement statement = rival.createStatement()) {
      statement.execute("USE " + pipeline.sink().database());
      rival.setAutoCommit(false);
      // InnoDB rolls back the transaction that has written less.
      statement.execute("DELETE FROM ballast");
      statement.execute("SELECT * FROM t WHERE id = 2 FOR UPDATE");
      pipeline.sql("UPDATE t SET v = v + 1 ORDER BY id");
      pipeline.await(
          "the sink waits for the lock",
          () -> !target.query("SELECT 1 FROM performance_schema.data_lock_waits").isEmpty());
      statement.execute("SELECT * FROM t WHERE id = 1 FOR UPDATE");
      rival.rollback();
    }
    pipeline.targetSql("DROP TABLE ballast");
  }

  private static void refuseOnceNarrowed(Pipeline pipeline, String column, String row) {
    String rows = "SELECT COUNT(*) FROM " + pipeline.sink().database() + ".u";
    String before = pipeline.sink().target().value(rows);
    pipeline.targetSql("ALTER TABLE u MODIFY " + column).sql("INSERT INTO u VALUES " + row);

    assertThat(pipeline.awaitSinkFailure()).contains("rejected the row").doesNotContain("1.2345");
    assertThat(pipeline.sink().target().value(rows)).isEqualTo(before);

    pipeline.targetSql("ALTER TABLE u MODIFY d DECIMAL(9, 4), MODIFY s VARCHAR(9)");
    pipeline.startSink().awaitEqual();
  }

  private static long retries(Connector connector) {
    return connector.log().stream().filter(line -> line.contains("Retrying after")).count();
  }
}
