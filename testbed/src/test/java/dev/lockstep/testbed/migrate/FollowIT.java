package dev.lockstep.testbed.migrate;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.Advice;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.Sink;
import dev.lockstep.testbed.cli.Operator;
import dev.lockstep.testbed.kafka.ConnectClient;
import dev.lockstep.testbed.server.MySqlServer;
import org.junit.jupiter.api.Test;

/** {@code lockstep follow} within one topic. */
class FollowIT {
  private final ConnectClient connect = Shared.worker().client();
  private final Operator operator = Operator.ofWorker(Shared.worker()).asAdmin("root", "");

  @Test
  void aTopicWithAFailoverToAReplicaThatWasBehindTakesNewSinksAndRepointedOnes() {
    try (Pipeline pipeline = Pipeline.create()) {
      String database = pipeline.database();
      MySqlServer replica = Shared.target();
      String table = "CREATE TABLE t (id INT PRIMARY KEY, v INT)";
      replica.execute("CREATE DATABASE " + database);
      replica.script(
          database, table + "; INSERT INTO t VALUES (1, 1), (3, 3); ALTER TABLE t ADD later INT");
      pipeline.sql(table, "INSERT INTO t VALUES (1, 1), (2, 2)", "ALTER TABLE t ADD lost INT");
      pipeline.sql(
          "CREATE TABLE only_here (id INT PRIMARY KEY)", "INSERT INTO only_here VALUES (7)");
      pipeline.start().awaitEqual();
      String sink = pipeline.sink().connector().name();
      assertThat(follow(sink).exits(0).out()).contains("already");

      pipeline.sourceConnector().stop();
      connect.resetOffsets(pipeline.sourceConnector().name());
      pipeline.useSource(replica);
      pipeline.sink().connector().expectFailure();
      pipeline.sourceConfig("database.port", replica.port()).startSource();
      assertThat(pipeline.awaitSinkFailure()).contains("lockstep follow --sink '" + sink + "'");

      Sink fresh = pipeline.addSink(Shared.target(), "_fresh").expectOnly("t").start();
      operator.run("follow", "--sink", sink, "--dry-run").exits(0);
      assertThat(pipeline.sink().connector().status().failure()).isPresent();
      follow(sink).exits(0);
      pipeline.awaitVerified();
      String copy = pipeline.sink().database();
      assertThat(replica.column("SELECT CONCAT_WS(',', id, later, lost) FROM " + copy + ".t"))
          .containsExactly("1", "3");
      assertThat(replica.column("SELECT id FROM " + copy + ".only_here")).containsExactly("7");
      assertThat(Advice.savedIds(pipeline.sink())).containsExactly("2");
      fresh.awaitEqual();
    }
  }

  @Test
  void aRejoinTakesNoAddedColumnForALostCommitAndNoLaterTableOfTheOwner() {
    try (Pipeline pipeline = Pipeline.create()) {
      String database = pipeline.database();
      Shared.target().execute("CREATE DATABASE " + pipeline.sink().database() + " CHARSET utf8mb4");
      String[] both = {
        "CREATE TABLE t (id INT PRIMARY KEY)",
        "CREATE TABLE later (id INT PRIMARY KEY)",
        "INSERT INTO t VALUES (1)"
      };
      pipeline.sql(both).targetSql(both).targetSql("INSERT INTO later VALUES (9)");
      pipeline
          .sql("ALTER TABLE t ADD v INT", "UPDATE t SET v = 5")
          .sourceConfig("start.position", pipeline.source().value("SELECT @@gtid_executed"))
          .sourceConfig("first.copy", "on_request")
          .sinkConfig("existing.tables", "rejoin")
          .sinkConfig("table.include.list", database + "\\.t");
      pipeline.sink().expectOnly("t");
      pipeline.start().awaitVerified().awaitEqual();
      assertThat(Operator.of(pipeline).run("displaced", "--json").exits(0).out())
          .contains("\"cause\":\"missed\"");

      pipeline.sink().connector().reconfigure("table.include.list", "");
      assertThat(pipeline.awaitSinkFailure()).contains("`later` has rows");
    }
  }

  private Operator.Run follow(String sink) {
    return operator.run("follow", "--sink", sink, "--yes");
  }
}
