package dev.lockstep.testbed.ddl;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.Connector;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.kafka.ConnectWorker;
import dev.lockstep.testbed.server.MySqlServer;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Repair is off. {@code -Dseeds=FIRST-LAST} and {@code -Drounds=N} make it longer. */
public class RandomDdlIT {
  private static final int ROUNDS = Integer.getInteger("rounds", 4);

  private static ConnectWorker worker;

  @BeforeAll
  static void start() {
    worker = ConnectWorker.start(Shared.kafka(), Map.of("offset.flush.interval.ms", "1000"));
  }

  @AfterAll
  static void stop() {
    worker.close();
  }

  public static IntStream seeds() {
    String[] bounds = System.getProperty("seeds", "1").split("-", -1);
    return IntStream.rangeClosed(
        Integer.parseInt(bounds[0]), Integer.parseInt(bounds[bounds.length - 1]));
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void endsEqualAndVerifiedWithNoTableCopied(int seed) throws SQLException {
    RandomStatements statements = new RandomStatements(seed);
    try (Pipeline pipeline = Pipeline.on(Shared.source(), Shared.target(), Shared.kafka(), worker);
        Connection session = pipeline.source().connect()) {
      session.setCatalog(pipeline.database());
      pipeline.sql("CREATE TABLE t0 (id INT PRIMARY KEY, up INT)");
      pipeline.sourceConfig("checksum.interval.ms", 1500).start().awaitVerified();

      for (int round = 0; round < ROUNDS; round++) {
        statements.run(session, 10);
        interrupt(pipeline, round);
        statements.run(session, 5);
        pipeline.awaitEqual();
        assertThat(pipeline.tableStatus().values())
            .allSatisfy(status -> assertThat(status.number("rows_copied")).isZero());
      }

      pipeline.sink().awaitVerifiedAgain();
      assertThat(worker.log().lines())
          .noneMatch(line -> line.contains("copied again") || line.contains("afresh"));
    }
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void migrationsOnCopiedTablesLeaveExactlyTheSourcesDefinitions(int seed) throws SQLException {
    RandomStatements statements = RandomStatements.withMigrations(seed);
    try (Pipeline pipeline =
            Pipeline.on(Shared.source(), Shared.target(), Shared.kafka(), worker).withoutTls();
        Connection session = pipeline.source().connect()) {
      session.setCatalog(pipeline.database());
      pipeline.sql(
          "CREATE TABLE t0 (id INT PRIMARY KEY, up INT, c0 INT, c1 VARCHAR(30))",
          "CREATE TABLE t1 LIKE t0",
          "CREATE TABLE t2 LIKE t0");
      statements.run(session, 15);
      pipeline
          .sourceConfig("table.exclude.list", ".*\\." + RandomStatements.SHADOWS)
          .sourceConfig("checksum.interval.ms", 1500)
          .start()
          .awaitVerified()
          .sink()
          .awaitSameDefinitions();
      for (int round = 0; round < ROUNDS; round++) {
        statements.run(session, 10);
        interrupt(pipeline, round % 3);
        statements.run(session, 5);
        pipeline.sink().awaitSameDefinitions();
        pipeline.awaitVerified().awaitEqual();
      }
      pipeline.sink().awaitVerifiedAgain();
    }
  }

  private static void interrupt(Pipeline pipeline, int round) {
    switch (round % 4) {
      case 0 -> killSessions(pipeline.sink().target(), pipeline.sink().connector());
      case 1 -> killSessions(pipeline.source(), pipeline.sourceConnector());
      case 2 -> worker.client().restartTask(pipeline.sink().connector().name());
      default -> {
        worker.kill();
        worker.restart();
      }
    }
  }

  private static void killSessions(MySqlServer server, Connector connector) {
    String user = connector.config().get("database.user");
    for (String id :
        server.column("SELECT id FROM information_schema.processlist WHERE user = ?", user)) {
      try {
        server.execute("KILL " + id);
      } catch (IllegalStateException e) {
        assertThat(e).hasMessageContaining("Unknown thread id");
      }
    }
  }
}
