package dev.lockstep.testbed.failover;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.lockstep.common.mysql.Queries;
import dev.lockstep.testbed.cli.Operator;
import dev.lockstep.testbed.compare.Comparison;
import dev.lockstep.testbed.kafka.ConnectClient;
import dev.lockstep.testbed.process.Directories;
import dev.lockstep.testbed.server.MySqlServer;
import dev.lockstep.testbed.workload.Application;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/**
 * Moves a whole server to a newer MySQL and back, kills it, and brings it back as a target. The
 * operator types no SQL but for the connectors' accounts. Subclasses decide how the connectors run.
 */
abstract class ServerMoves {
  private static final String ORDER =
      "INSERT INTO orders (customer, total) VALUES (crm.customer_of('ZOË@example.com'), 21)";
  private static final List<String> DATABASES = List.of("store", "crm", "billing");
  private static final String LOST_CUSTOMER = "SELECT HEX(photo) FROM crm.customers WHERE id = 3";

  final MySqlServer first = MySqlServer.startOldest();
  final MySqlServer second = MySqlServer.start();
  final MySqlServer further = MySqlServer.start();

  /** Replicates {@link #first} to the other two servers. */
  abstract void startConnectors();

  /** A sink from {@link #first} to {@link #second}. */
  abstract String sink();

  abstract Operator operator();

  abstract ConnectClient connect();

  /** Checks what else depends on the way that the connectors run, after each step. */
  abstract void afterStep(Set<Long> orders);

  abstract void stopConnectors();

  @AfterEach
  void stopAll() {
    stopConnectors();
    List.of(first, second, further).forEach(MySqlServer::close);
  }

  @Test
  void movesThereAndBackAndSurvivesTheLossOfThePrimary() throws SQLException {
    first.script(
        "mysql", Directories.project().resolve("testbed/src/test/resources/failover/store.sql"));

    startConnectors();
    Set<Long> inKafka;
    Set<Long> acknowledged;
    try (Application application = applicationOn(first)) {
      run("wait", "--verified");
      cutOver(application, sink(), first, second);
      cutOver(application, sink() + "-reverse", second, first);
      System.out.printf("Writes paused for at most %d ms%n", application.longestPause().toMillis());
      assertThat(connect().connectors()).noneMatch(name -> name.matches(".*reverse.*"));
      inKafka = application.acknowledged();
      commitWhatKafkaNeverGets(application);
      first.kill();
      application.stop();
      acknowledged = application.acknowledged();
    }
    try (Application application = applicationOn(first)) {
      promote(application, inKafka);
      assertThat(ids(second, "store.orders")).containsAll(ids(further, "store.orders"));
      assertThat(second.column(LOST_CUSTOMER)).isEmpty();
      rejoin(application);
      application.stop();
      assertThat(application.acknowledged()).doesNotContainAnyElementsOf(acknowledged);
    }
    assertThat(ids(second, "store.invoices")).containsAll(acknowledged);
    assertThat(second.column(LOST_CUSTOMER)).containsExactly("005C27FF");
    requireEqualEverywhere();
  }

  private static Application applicationOn(MySqlServer server) {
    return new Application(server, "store", ORDER, "web", "web-secret");
  }

  private void cutOver(Application application, String sink, MySqlServer from, MySqlServer to)
      throws SQLException {
    application.awaitMore(5);
    run("objects", "--sink", sink, "--apply");
    run("cutover", "--sink", sink, "--reverse", "--dry-run");
    try (Connection pooled = asJobs(from)) {
      String switching = application.switchCommand("store");
      Operator.Run moved =
          run(
              "cutover",
              "--sink",
              sink,
              "--reverse",
              "--yes",
              "--max-pause=5m",
              "--switch-command",
              switching);
      assertThat(moved.output()).doesNotContain("Warning: publisher");
      assertThatThrownBy(() -> Queries.execute(pooled, "INSERT INTO billing.ticks VALUES ()"))
          .as("an idle connection of an account with GRANT ALL")
          .isInstanceOf(SQLException.class);
    }
    requireWorking(application, to);
  }

  private void commitWhatKafkaNeverGets(Application application) {
    run("wait");
    connect().connectors().stream()
        .filter(name -> name.contains("source"))
        .forEach(connect()::pause);
    application.awaitMore(20);
    first.execute("INSERT INTO crm.customers VALUES (3, 'lost@example.com', x'005c27ff')");
  }

  private void promote(Application application, Set<Long> inKafka) throws SQLException {
    long began = System.nanoTime();
    String switching = application.switchCommand("store");
    Operator.Run promotion =
        operator().run("promote", "--sink", sink(), "--yes", "--switch-command", switching);
    until(
        "the application writes",
        () -> promotion.hasEnded() || !application.acknowledged().isEmpty());
    System.out.printf("Writes resumed after %d ms%n", (System.nanoTime() - began) / 1_000_000);
    promotion.exits(0);
    application.awaitMore(1);
    assertThat(ids(second, "store.orders")).containsAll(inKafka);
    requireWorking(application, second);
  }

  private void rejoin(Application application) throws SQLException {
    first.restart();
    run("follow", "--sink", sink() + "-reverse", "--yes");
    run("wait", "--verified");
    for (String name : connect().connectors()) {
      if (name.endsWith("-reverse")) {
        assertThat(connect().status(name).taskState()).as(name).isEqualTo("RUNNING");
        second.script("store", run("displaced", "--sink", name, "--sql", "--run-triggers").out());
      }
    }
    requireWorking(application, second);
  }

  private void requireWorking(Application application, MySqlServer primary) throws SQLException {
    application.awaitMore(10);
    application.requireAllIn(primary, "SELECT id FROM store.invoices WHERE amount = 21");
    try (Connection jobs = asJobs(primary)) {
      Queries.execute(jobs, "UPDATE crm.customers SET photo = RANDOM_BYTES(8) WHERE id = 2");
    }
    String ticks = primary.value("SELECT COUNT(*) FROM billing.ticks");
    until(
        "the event fires",
        () -> !primary.value("SELECT COUNT(*) FROM billing.ticks").equals(ticks));
    Set<Long> orders = application.acknowledged();
    afterStep(orders);
    run("wait", "--verified");
    assertThat(ids(further, "store.orders")).containsAll(orders);
    run("status");
  }

  private void requireEqualEverywhere() {
    second.execute("SET GLOBAL event_scheduler = OFF");
    String events =
        "SELECT id FROM information_schema.processlist WHERE user IN ('owner', 'event_scheduler')";
    until("no event runs", () -> second.column(events).isEmpty());
    run("verify");
    run("wait");
    for (String database : DATABASES) {
      Comparison.of(second, database, first, database).requireEqual();
    }
    Comparison.of(second, "store", further, "store").requireEqual();
  }

  private static Connection asJobs(MySqlServer server) throws SQLException {
    return DriverManager.getConnection(MySqlServer.url(server.port()), "jobs", "jobs-secret");
  }

  private static Set<Long> ids(MySqlServer server, String table) {
    return server.column("SELECT id FROM " + table).stream()
        .map(Long::valueOf)
        .collect(Collectors.toSet());
  }

  private Operator.Run run(String... arguments) {
    Operator.Run run = operator().run(arguments).exits(0);
    assertThat(run.output()).doesNotContain("web-secret", "jobs-secret", "$A$005$");
    return run;
  }

  static void until(String what, Callable<Boolean> condition) {
    await(what).pollInSameThread().atMost(Duration.ofMinutes(3)).until(condition);
  }
}
