package dev.lockstep.testbed.binlog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.mysql.Failures;
import dev.lockstep.common.mysql.Grants;
import dev.lockstep.common.mysql.Problem;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.mysql.ServerChecks;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.proxy.TcpProxy;
import dev.lockstep.testbed.server.Account;
import dev.lockstep.testbed.server.MySqlServer;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.apache.kafka.common.config.ConfigException;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class EndpointIT {
  private static MySqlServer server;
  private static Endpoint endpoint;
  private static String database;

  @BeforeAll
  static void createATable() {
    server = Shared.target();
    endpoint =
        Reading.endpoint(
            server,
            "database.user",
            Account.SINK.user(),
            "database.password",
            Account.SINK.password());
    database = server.freshDatabase();
    server.execute(
        "USE " + database,
        "CREATE TABLE t (k VARCHAR(40) PRIMARY KEY, n TINYINT, d DATE, j JSON)",
        "INSERT INTO t (k) VALUES ('4711'' for key ''4711')");
  }

  @Test
  void owesNothingToTheServersDefaults() throws SQLException {
    try (Connection connection = endpoint.connect()) {
      String awkward = "\\' \" \\\\ \0 ü😀";
      assertThat(Queries.string(connection, "SELECT ?", awkward)).isEqualTo(awkward);
      assertThat(Queries.string(connection, "SELECT FROM_UNIXTIME(1)"))
          .isEqualTo("1970-01-01 00:00:01");
      assertThat(Queries.string(connection, "SELECT @@character_set_results")).isNull();
      assertThat(Queries.string(connection, "SELECT @@sql_mode").split(","))
          .containsExactlyInAnyOrder(Endpoint.SQL_MODE.split(","));
      assertThat(Queries.update(connection, "UPDATE " + database + ".t SET n = n")).isEqualTo(1);
      assertThat(failure(connection, "SELECT 1; SELECT 2").getErrorCode()).isEqualTo(1064);
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          INSERT INTO t (k) VALUES ('4711'' for key ''4711') | for key 't.PRIMARY'
          INSERT INTO t (k, n) VALUES ('a', 'x4711')         | for column 'n'
          INSERT INTO t (k, n) VALUES ('a', 4711)            | for column 'n'
          INSERT INTO t (k, d) VALUES ('a', '4711')          | for column 'd'
          INSERT INTO t (k, j) VALUES ('a', '{4711')         | for column 't.j'
          INSERT INTO t (k) VALUES (REPEAT('4711', 20))      | for column 'k'
          INSERT INTO t (k, j) VALUES ('a', CAST('{4711' AS JSON)) | 3141
          INSERT INTO t (k) VALUE S ('4711')                 | 1064
          """)
  void describesAnErrorWithoutItsValue(String sql, String kept) throws SQLException {
    try (Connection connection = endpoint.connect()) {
      connection.setCatalog(database);
      SQLException failure = failure(connection, sql);
      assertThat(Failures.describe(failure)).contains(kept).doesNotContain("4711");
      assertThat(Failures.isTransient(failure)).isFalse();
    }
  }

  @Test
  void aKilledOrSilentSessionIsTransient() throws SQLException {
    try (Connection killed = endpoint.connect();
        Connection silent = endpoint.connect(Duration.ofMillis(100))) {
      server.execute("KILL " + Queries.string(killed, "SELECT CONNECTION_ID()"));
      assertThat(Failures.isTransient(failure(killed, "DO SLEEP(5)"))).isTrue();
      assertThat(Failures.isTransient(failure(killed, "DO 1"))).isTrue();
      assertThat(Failures.isTransient(failure(silent, "DO SLEEP(5)"))).isTrue();
    }
  }

  @Test
  void aTableThatIsNewerThanTheSnapshotIsTransient() throws SQLException {
    try (Connection connection = endpoint.connect()) {
      Queries.execute(connection, "START TRANSACTION WITH CONSISTENT SNAPSHOT");
      server.execute("CREATE TABLE " + database + ".newer (id INT PRIMARY KEY)");

      SQLException failure = failure(connection, "SELECT * FROM " + database + ".newer");

      assertThat(failure.getErrorCode()).isEqualTo(1412);
      assertThat(Failures.isTransient(failure)).isTrue();
    }
  }

  private interface Call {
    void on(Connection connection) throws SQLException;
  }

  static Stream<Named<Call>> calls() {
    return Stream.of(
        Named.of("commit", Connection::commit),
        Named.of("rollback", Connection::rollback),
        Named.of("autocommit", connection -> connection.setAutoCommit(true)),
        Named.of("catalog", connection -> connection.setCatalog(database)),
        Named.of("query", connection -> Queries.string(connection, "SELECT ?", 1)));
  }

  /** The driver's error for a lost connection differs by call, and on a repeated call. */
  @ParameterizedTest
  @MethodSource("calls")
  void aLostConnectionIsTransientInAnyCall(Call call) throws SQLException {
    try (TcpProxy link = TcpProxy.to(server.port());
        Connection connection = Reading.endpoint(link.port()).connect()) {
      connection.setAutoCommit(false);
      Queries.string(connection, "SELECT k FROM " + database + ".t");
      link.cut();

      assertThatThrownBy(() -> call.on(connection)).matches(Failures::isTransient, "transient");
      assertThatThrownBy(() -> call.on(connection)).matches(Failures::isTransient, "transient");
    }
  }

  @Test
  void reportsAServerThatHangsOrIsGoneOnItsHostName() throws Exception {
    Endpoint hanging;
    try (ServerSocket mute = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      hanging = Reading.endpoint(mute.getLocalPort());
      assertThat(problems(hanging))
          .singleElement()
          .asString()
          .contains("database.hostname", "timed out");
    }
    assertThat(problems(hanging))
        .singleElement()
        .asString()
        .contains("database.hostname", "refused");
    assertThatThrownBy(hanging::connect).matches(Failures::isTransient, "transient");
  }

  @Test
  void reportsAWrongPasswordOnItsKey() {
    Endpoint wrong = Reading.endpoint(server, "database.password", "not-this");
    assertThat(problems(wrong)).extracting(Problem::key).containsExactly("database.password");
    assertThatThrownBy(wrong::connect).matches(e -> !Failures.isTransient(e), "lasting");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"", "127.0.0.1:3306", "127.0.0.1/?allowLoadLocalInfile=true", "a,b", "(host=a)"})
  void takesNothingButAHostAsHostName(String host) {
    assertThatThrownBy(() -> Reading.endpoint(server, "database.hostname", host))
        .isInstanceOf(ConfigException.class);
  }

  @Test
  void countsTheGrantsOfActiveRoles() throws SQLException {
    String user = database + "_user";
    String role = database + "_role";
    server.execute(
        "CREATE ROLE " + role,
        "GRANT SELECT ON `" + database + "%`.* TO " + role,
        "CREATE USER " + user + " DEFAULT ROLE " + role);
    try (Connection connection =
        Reading.endpoint(server, "database.user", user, "database.password", "").connect()) {
      Grants grants = Grants.of(connection);
      assertThat(grants.account()).isEqualTo("`" + user + "`@`%`");
      assertThat(grants.has("SELECT", database + "_eu")).isTrue();
      assertThat(grants.has("INSERT", database)).isFalse();
    }
  }

  private static List<Problem> problems(Endpoint at) {
    return ServerChecks.check(at, connection -> List.of());
  }

  private static SQLException failure(Connection connection, String sql) {
    return catchThrowableOfType(SQLException.class, () -> Queries.execute(connection, sql));
  }
}
