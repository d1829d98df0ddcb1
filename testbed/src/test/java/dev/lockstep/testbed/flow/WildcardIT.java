package dev.lockstep.testbed.flow;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.state.SinkIdentity;
import dev.lockstep.common.state.StateRepository;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.compare.Comparison;
import dev.lockstep.testbed.proxy.TcpProxy;
import dev.lockstep.testbed.server.MySqlServer;
import java.sql.Connection;
import java.sql.SQLException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A source whose {@code database.include.list} is a wildcard. */
class WildcardIT {
  private final Pipeline pipeline = Pipeline.create();
  private final MySqlServer source = pipeline.source();
  private final MySqlServer target = pipeline.sink().target();
  private final String prefix = pipeline.database() + "_w";

  @AfterEach
  void close() {
    pipeline.close();
  }

  @Test
  void followsDatabasesAsTheyComeAndGoButNoStateDatabase() {
    createState("early");
    pipeline.sourceConfig("database.include.list", prefix + "*").start().awaitCaughtUp();

    createTenant("1");
    createState("late");
    createTenant("2");
    awaitTenant("1");
    awaitTenant("2");

    // The server no longer shows what this backlog is made of.
    pipeline.sourceConnector().stop();
    source.execute("UPDATE %slate.checkpoint SET epoch = 7".formatted(prefix));
    createState("brief");
    source.execute("DROP DATABASE " + prefix + "brief", "DROP DATABASE " + prefix + "late");
    createTenant("late");
    source.execute("DROP DATABASE " + prefix + "1");
    pipeline.sourceConnector().start();
    awaitTenant("late");

    assertThat(target.tables(prefix + "1")).isEmpty();
    assertThat(pipeline.sink().state().tables())
        .map(row -> row.text("table_schema") + "." + row.text("table_name"))
        .containsExactlyInAnyOrder(prefix + "2.checkpoint", prefix + "late.checkpoint");
    assertThat(pipeline.records("c", "u", "d")).as("a row for each tenant").hasSize(3);

    source.execute(
        "SET SESSION binlog_format = STATEMENT",
        "UPDATE %searly.checkpoint SET epoch = 8".formatted(prefix),
        "UPDATE %s2.checkpoint SET id = 2".formatted(prefix));
    assertThat(pipeline.awaitSourceFailure()).contains("it writes to `" + prefix + "2`");
  }

  @Test
  void passesOverAStateDatabaseThatAppearsWhileAStreamBegins() {
    createTenant("1");
    try (TcpProxy link = TcpProxy.to(source.port())) {
      pipeline.sourceConfig("database.port", link.port());
      pipeline.sourceConfig("database.ssl.mode", "disabled");
      pipeline.sourceConfig("database.include.list", prefix + "*").start();
      awaitTenant("1");

      pipeline.sourceConnector().stop();
      pipeline.worker().client().resetOffsets(pipeline.sourceConnector().name());
      link.before("SELECT @@global.gtid_mode", () -> createState("racing"));
      pipeline.worker().client().resume(pipeline.sourceConnector().name());
      pipeline.await(
          "the state database exists", () -> !source.tables(prefix + "racing").isEmpty());
      createTenant("2");
      awaitTenant("2");

      assertThat(pipeline.sink().state().tables())
          .extracting(row -> row.text("table_schema"))
          .containsExactlyInAnyOrder(prefix + "1", prefix + "2");
    }
  }

  /** The application's table has the name of a state table. */
  private void createTenant(String name) {
    source.execute(
        "CREATE DATABASE " + prefix + name,
        "USE " + prefix + name,
        "CREATE TABLE checkpoint (id INT PRIMARY KEY, connector INT)",
        "INSERT INTO checkpoint VALUES (1, 1)");
  }

  private void createState(String name) {
    try (Connection connection = source.connect()) {
      new StateRepository(connection, new SinkIdentity(prefix + name, "upstream")).create();
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  private void awaitTenant(String name) {
    String database = prefix + name;
    pipeline.awaitCaughtUp();
    pipeline.await(
        database + " is copied",
        () ->
            pipeline.sink().state().tables(database).values().stream()
                .anyMatch(row -> !row.text("state").equals("copying")));
    Comparison.of(source, database, target, database).requireEqual();
  }
}
