package dev.lockstep.testbed.preflight;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.config.Findings;
import dev.lockstep.common.mysql.Problem;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.table.TableId;
import dev.lockstep.source.SourceSurvey;
import dev.lockstep.sync.SyncChecks;
import dev.lockstep.testbed.server.MySqlServer;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** The checks that run before there is a Kafka. One server plays both the source and the target. */
class SyncChecksIT {
  private static MySqlServer server;

  @BeforeAll
  static void start() {
    server = MySqlServer.start("--binlog-ignore-db=scratch", "--default-time-zone=-05:00");
    server.execute(
        "CREATE DATABASE tenant_1",
        "CREATE TABLE tenant_1.t (id INT PRIMARY KEY)",
        "CREATE TABLE tenant_1.old (id INT PRIMARY KEY) ENGINE=MyISAM",
        "CREATE DATABASE tenant_2",
        "CREATE TABLE tenant_2.t (id INT PRIMARY KEY)");
  }

  @AfterAll
  static void stop() {
    server.close();
  }

  @Test
  void reportsAllThatBothSidesLackAtOnce() {
    server.execute(
        "CREATE USER reader, writer",
        "GRANT SELECT ON tenant_1.* TO reader",
        "SET GLOBAL binlog_row_metadata = MINIMAL");
    Map<String, String> source = source("reader", "tenant_1,tenant_2");
    SyncChecks checks = SyncChecks.of(source, true);
    Findings target = checks.target(sink("writer"));

    assertThat(checks.source().problems()).hasSize(4).allMatch(p -> p.kind() == Problem.Kind.OTHER);
    assertThat(statements(checks.source().warnings()))
        .containsExactly("ALTER TABLE `tenant_1`.`old` ENGINE=InnoDB;");
    assertThat(target.problems()).as("the state database, and both tenants").hasSize(3);

    statements(checks.source().problems()).forEach(server::execute);
    statements(target.problems()).forEach(server::execute);
    SyncChecks again = SyncChecks.of(source, true);
    assertThat(again.source().problems()).isEmpty();
    assertThat(again.target(sink("writer")).problems()).isEmpty();
    assertThat(SourceSurvey.of(source, true).tables())
        .map(TableId::dotted)
        .containsExactly("tenant_1.t", "tenant_2.t");
  }

  @Test
  void afterAFixItNamesTheWritersThatStillLogTheOldWay() throws SQLException {
    server.execute("SET GLOBAL binlog_row_image = MINIMAL, GLOBAL binlog_row_metadata = MINIMAL");
    Map<String, String> source = source("root", "tenant_2");
    try (Connection writer = server.connect()) {
      String id = Queries.string(writer, "SELECT CONNECTION_ID()");
      Queries.execute(writer, "BEGIN");
      Queries.execute(writer, "INSERT INTO tenant_2.t VALUES (1)");
      List<Problem> settings = problems(source);
      assertThat(settings).hasSize(2).allMatch(problem -> problem.kind() == Problem.Kind.FIXABLE);
      for (Problem problem : settings) {
        SyncChecks.fix(source, problem);
      }

      assertThat(problems(source))
          .map(Problem::message)
          .satisfiesExactlyInAnyOrder(
              text -> assertThat(text).contains("binlog_row_image: " + id + " (root@"),
              text -> assertThat(text).contains("binlog_row_metadata was changed: " + id + "."));
      assertThat(SyncChecks.of(source, false).source().problems()).isEmpty();
      Queries.execute(writer, "COMMIT");
      assertThat(problems(source)).hasSize(1);
    }
    assertThat(problems(source)).isEmpty();
  }

  @Test
  void aWildcardNeedsGrantsOnAllThatItCanMatch() {
    server.execute(
        "CREATE USER partly",
        "GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO partly",
        "GRANT SELECT ON tenant_1.* TO partly");
    Map<String, String> source = source("partly", "tenant_*");

    assertThat(statements(problems(source)))
        .containsExactly("GRANT SELECT ON `tenant\\_%`.* TO `partly`@`%`;");
    server.execute("GRANT SELECT ON `tenant\\_%`.* TO partly");
    assertThat(problems(source)).isEmpty();
    assertThat(SyncChecks.of(source, true).target(sink("partly")).warnings())
        .singleElement()
        .matches(warning -> warning.statements().get(0).contains("ON `tenant\\_%`.*"));

    server.execute("GRANT INSERT ON `tenant\\_2`.* TO partly");
    assertThat(statements(problems(source))).singleElement().asString().contains("tenant\\_2");
  }

  @Test
  void aWildcardMayMatchNothingButNoDatabaseThatIsNotLogged() {
    Map<String, String> all = source("root", "*");

    assertThat(problems(source("root", "later_*"))).isEmpty();
    assertThat(problems(all)).singleElement().matches(p -> p.message().contains("`scratch`"));
    all.put("table.exclude.list", "scratch\\..*");
    assertThat(problems(all)).isEmpty();
  }

  @Test
  void aWildcardRefusesToPassOverAnApplicationsTables() {
    server.execute(
        "CREATE DATABASE mixed",
        "CREATE TABLE mixed.checkpoint (connector INT, kafka_offset INT, force_state INT)",
        "CREATE TABLE mixed.lockstep_tick_" + "0".repeat(32) + " (id INT)");
    Map<String, String> source = source("root", "mix*");
    assertThat(problems(source)).isEmpty();

    server.execute("CREATE TABLE mixed.orders (id INT PRIMARY KEY)");
    List<Problem> refused = problems(source);
    List<Problem> named = problems(source("root", "mix*,mixed"));
    source.put("table.exclude.list", "mixed\\..*");
    List<Problem> excluded = problems(source);
    server.execute("DROP DATABASE mixed");

    assertThat(refused).singleElement().matches(p -> p.message().contains("`mixed`.`orders`"));
    assertThat(named).isEmpty();
    assertThat(excluded).isEmpty();
  }

  @Test
  void theNameOfADatabaseIsNoWildcard() {
    server.execute("CREATE DATABASE `t*`", "CREATE TABLE `t*`.t (id INT PRIMARY KEY)");

    assertThat(SourceSurvey.of(source("root", "t*"), true).tables())
        .containsExactly(new TableId("t*", "t"));
  }

  @Test
  void tellsARefusedLoginFromATypingError() {
    Map<String, String> source = source("root", "tenant_9");
    assertThat(statements(problems(source))).containsExactly("CREATE DATABASE `tenant_9`;");
    assertThat(SyncChecks.of(source, false).source().problems()).isEmpty();

    source.put("database.password", "wrong");
    assertThat(problems(source)).map(Problem::kind).containsExactly(Problem.Kind.LOGIN_REFUSED);
    source.put("database.port", "many");
    assertThat(problems(source)).map(Problem::key).containsOnly("database.port");
  }

  private static List<Problem> problems(Map<String, String> source) {
    return SyncChecks.of(source, true).source().problems();
  }

  private static List<String> statements(List<Problem> problems) {
    return problems.stream().flatMap(problem -> problem.statements().stream()).toList();
  }

  private static Map<String, String> source(String user, String databases) {
    Map<String, String> config = connector(user);
    config.putAll(Map.of("topic", "stream", "database.include.list", databases));
    return config;
  }

  private static Map<String, String> sink(String user) {
    Map<String, String> config = connector(user);
    config.put("topics", "stream");
    return config;
  }

  private static Map<String, String> connector(String user) {
    return new HashMap<>(
        Map.of(
            "name", "checked",
            "kafka.bootstrap.servers", "${unused:kafka}",
            "database.hostname", "127.0.0.1",
            "database.port", Integer.toString(server.port()),
            "database.user", user,
            "database.password", ""));
  }
}
