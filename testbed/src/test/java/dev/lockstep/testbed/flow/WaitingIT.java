package dev.lockstep.testbed.flow;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.Connector;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.cli.Operator;
import dev.lockstep.testbed.process.Ports;
import dev.lockstep.testbed.proxy.TcpProxy;
import dev.lockstep.testbed.server.Account;
import dev.lockstep.testbed.server.MySqlServer;
import dev.lockstep.testbed.workload.Numbers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Faults that pass. No task may fail, which every wait of a {@link Pipeline} checks. */
class WaitingIT {
  private static final String TABLE = "CREATE TABLE t (id INT PRIMARY KEY, v INT)";

  @ParameterizedTest
  @ValueSource(strings = {"read_only", "super_read_only"})
  void aReadOnlyTargetIsWaitedForAndStatusSaysSo(String variable) throws Exception {
    MySqlServer target = Shared.target();
    try (Pipeline pipeline = Pipeline.create()) {
      Operator operator = Operator.of(pipeline);
      pipeline.sql(TABLE, "INSERT INTO t VALUES (1, 1)").start().awaitVerified();
      target.execute("SET GLOBAL " + variable + " = ON");
      try {
        pipeline.sql("INSERT INTO t VALUES (2, 2)", "ALTER TABLE t ADD w INT");
        pipeline.await(
            "status shows the wait", () -> operator.run("status").output().contains("read-only"));
        pipeline.kafka().write(pipeline.topic() + ".requests", "not a request");
        assertThat(operator.run("status").output()).contains("read-only");
        assertThat(operator.run("status").output()).contains("RUNNING", "since");
        assertThat(metric(pipeline, "sink", pipeline.sink().connector(), "waiting-seconds"))
            .isPositive();
      } finally {
        target.execute("SET GLOBAL read_only = OFF");
      }
      pipeline
          .awaitEqual()
          .await("the wait is over", () -> !operator.run("status").output().contains("read-only"));
    }
  }

  @Test
  void aSourceThatIsAwayIsWaitedForAndStatusSaysSo() {
    try (TcpProxy link = TcpProxy.to(Shared.source().port());
        Pipeline pipeline = Pipeline.create()) {
      Operator operator = Operator.of(pipeline);
      pipeline.sourceConfig("database.port", link.port()).sql(TABLE).start().awaitVerified();
      link.pointTo(Ports.free());
      pipeline
          .sql("INSERT INTO t VALUES (1, 1)")
          .await(
              "status shows the wait",
              () -> operator.run("status").output().contains("for the source"));
      assertThat(metric(pipeline, "source", pipeline.sourceConnector(), "waiting-seconds"))
          .isPositive();
      link.pointTo(Shared.source().port());
      pipeline
          .awaitEqual()
          .await(
              "the wait is over",
              () -> metric(pipeline, "source", pipeline.sourceConnector(), "waiting-seconds") == 0);
    }
  }

  @ParameterizedTest(name = "told={0}")
  @ValueSource(booleans = {true, false})
  void threeConnectionsOnEachSideAreEnough(boolean told) {
    try (Pipeline pipeline = Pipeline.create()) {
      String user = ownAccounts(pipeline, "secret");
      pipeline.sql(
          TABLE,
          "CREATE TABLE u LIKE t",
          "CREATE TABLE keyless (v INT)",
          "INSERT INTO keyless VALUES (1)");
      Numbers.fill(pipeline.source(), pipeline.database() + ".t", 20_000, "n, n");
      Numbers.fill(pipeline.source(), pipeline.database() + ".u", 20_000, "n, n");
      if (told) {
        pipeline.config(Map.of("max.connections", "3"));
      } else {
        onBoth(pipeline, "ALTER USER " + user + " WITH MAX_USER_CONNECTIONS 3");
      }
      pipeline.sourceConfig("checksum.interval.ms", 500).start().awaitCopied();
      pipeline
          .sql("ALTER TABLE t ADD w INT", "UPDATE u SET v = 0 WHERE id < 9")
          .awaitEqual()
          .sink()
          .awaitVerifiedAgain();
      for (MySqlServer server : List.of(pipeline.source(), pipeline.sink().target())) {
        assertThat(
                server.column("SELECT id FROM information_schema.processlist WHERE user = ?", user))
            .hasSizeBetween(1, 3);
      }
    }
  }

  @Test
  void aChecksumThatCannotConnectLeavesTheBinlogFlowing() throws SQLException {
    try (Pipeline pipeline = Pipeline.create()) {
      String user = ownAccounts(pipeline, "secret");
      pipeline.sourceConfig("checksum.interval.ms", 500).sql(TABLE).start().awaitVerified();
      MySqlServer source = pipeline.source();
      String sessions =
          "SELECT id FROM information_schema.processlist WHERE user = ? AND command %s LIKE"
              + " 'Binlog%%'";
      List<String> binlog = source.column(sessions.formatted(""), user);
      source.execute("ALTER USER " + user + " WITH MAX_USER_CONNECTIONS 1");
      source.column(sessions.formatted("NOT"), user).forEach(id -> source.execute("KILL " + id));
      pipeline.await(
          "a read finds no connection",
          () ->
              pipeline.sourceConnector().log().stream()
                  .anyMatch(line -> line.contains("error 1226")));
      pipeline.sql("INSERT INTO t VALUES (1, 1)").awaitEqual();
      source.execute("ALTER USER " + user + " WITH MAX_USER_CONNECTIONS 0");
      pipeline.sink().awaitVerifiedAgain();
      assertThat(source.column(sessions.formatted(""), user)).isEqualTo(binlog);
    }
  }

  @Test
  void aRotatedPasswordIsReadAgain(@TempDir Path directory) throws IOException {
    Path secrets = Files.writeString(directory.resolve("secrets"), "token=first-token");
    try (TcpProxy source = TcpProxy.to(Shared.source().port());
        TcpProxy target = TcpProxy.to(Shared.target().port());
        Pipeline pipeline = Pipeline.create()) {
      String user = ownAccounts(pipeline, "first-token");
      pipeline
          .sourceConfig("database.port", source.port())
          .sinkConfig("database.port", target.port());
      pipeline
          .config(Map.of("database.password", "${file:" + secrets + ":token}"))
          .sql(TABLE)
          .start()
          .awaitVerified();
      onBoth(pipeline, "ALTER USER " + user + " IDENTIFIED BY 'second-token'");
      source.cut();
      target.cut();
      pipeline.await(
          "both logins are refused",
          () ->
              Stream.of(pipeline.sourceConnector(), pipeline.sink().connector())
                  .allMatch(
                      connector ->
                          connector.log().stream()
                              .anyMatch(line -> line.contains("Access denied"))));
      Files.writeString(secrets, "token=second-token");
      pipeline.sql("INSERT INTO t VALUES (1, 1)").awaitEqual();
      assertThat(pipeline.worker().log()).doesNotContain("first-token", "second-token");
    }
  }

  @Test
  void theCommandLineKeepsTryingASlowBrokerUntilItsTimeout(@TempDir Path directory)
      throws IOException {
    try (Pipeline pipeline = Pipeline.create();
        TcpProxy slow =
            TcpProxy.to(Integer.parseInt(pipeline.kafka().bootstrap().replaceFirst(".*:", "")))) {
      pipeline
          .sql(TABLE)
          .start()
          .awaitVerified()
          .config(Map.of("kafka.bootstrap.servers", "127.0.0.1:" + slow.port()));
      Operator operator =
          Operator.withFiles(directory, pipeline.sourceConnector(), pipeline.sink().connector());
      slow.stall();
      Operator.Run patient = operator.run("verify", "--timeout", "2m");
      assertThat(operator.run("verify", "--timeout", "10s").exits(5).err())
          .contains("Kafka")
          .doesNotContain("Check");
      slow.flow();
      patient.exits(0);
    }
  }

  /** Gives both connectors an account that no other test uses, and returns its name. */
  private static String ownAccounts(Pipeline pipeline, String password) {
    String user = pipeline.database() + "_own";
    onBoth(pipeline, "CREATE USER %s IDENTIFIED BY '%s'".formatted(user, password));
    pipeline.source().execute("GRANT " + Account.SOURCE.grants() + " ON *.* TO " + user);
    pipeline.sink().target().execute("GRANT " + Account.SINK.grants() + " ON *.* TO " + user);
    pipeline.config(Map.of("database.user", user, "database.password", password));
    return user;
  }

  private static void onBoth(Pipeline pipeline, String sql) {
    pipeline.source().execute(sql);
    pipeline.sink().target().execute(sql);
  }

  private static double metric(Pipeline pipeline, String type, Connector connector, String name) {
    return pipeline
        .worker()
        .jmx()
        .number("lockstep:type=%s,connector=%s".formatted(type, connector.name()), name);
  }
}
