package dev.lockstep.testbed.binlog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.mysql.Failures;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.position.FilePosition;
import dev.lockstep.common.position.Position;
import dev.lockstep.source.binlog.BinlogProbe;
import dev.lockstep.source.binlog.BinlogReader;
import dev.lockstep.source.binlog.event.BinlogListener;
import dev.lockstep.source.binlog.event.XaTransactions;
import dev.lockstep.source.server.SourceServer;
import dev.lockstep.testbed.server.MySqlServer;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The login and the packets of a binlog connection. */
class DumpIT {
  private static final FilePosition START = new FilePosition("binlog.000001", 4);

  private static MySqlServer server;
  private static Endpoint endpoint;
  private static String uuid;

  @BeforeAll
  static void start() {
    // No client may declare this charset as its own.
    server =
        MySqlServer.start(
            "--character-set-server=utf16",
            "--collation-server=utf16_general_ci",
            "--loose-mysql-native-password=ON");
    endpoint = Reading.endpoint(server);
    uuid = server.value("SELECT @@server_uuid");
    server.execute("CREATE DATABASE d", "CREATE TABLE d.t (id SERIAL PRIMARY KEY, b LONGBLOB)");
  }

  @AfterAll
  static void stop() {
    server.close();
  }

  @ParameterizedTest
  @ValueSource(strings = {"caching_sha2_password", "mysql_native_password", "sha256_password"})
  void logsInWithAnyNameAndPassword(String plugin) throws IOException {
    assumeFalse(
        server
            .column("SELECT 1 FROM information_schema.PLUGINS WHERE PLUGIN_NAME = ?", plugin)
            .isEmpty());
    long created = new BinlogProbe(endpoint, uuid).fileCreated(START);
    for (String user : List.of("plain", "jürgen")) {
      for (String password : List.of("", "secret", "päß wörd-密码, longer than a nonce")) {
        server.execute(
            "DROP USER IF EXISTS '" + user + "'",
            "CREATE USER '%s' IDENTIFIED WITH %s BY '%s'".formatted(user, plugin, password),
            "GRANT REPLICATION SLAVE ON *.* TO '" + user + "'");
        for (String mode : List.of("DISABLED", "REQUIRED")) {
          // The first login finds the server's cache empty, and the second does not.
          server.execute("FLUSH PRIVILEGES");
          assertThat(probe(user, password, mode).fileCreated(START)).isEqualTo(created);
          assertThat(probe(user, password, mode).fileCreated(START)).isEqualTo(created);
          assertThatThrownBy(() -> probe(user, password + "é", mode).fileCreated(START))
              .isInstanceOf(Refusal.class)
              .hasMessageContaining("refused the login");
        }
      }
    }
  }

  @Test
  void readsEventsOnEitherSideOfThePacketLimit() throws SQLException {
    Position from = Reading.now(endpoint, true);
    long overhead = insert(1) - 1;
    for (long size : List.of(0xFFFFFDL, 0xFFFFFEL, 0xFFFFFFL, 2 * 0xFFFFFFL - 1)) {
      assertThat(insert(size - overhead)).isEqualTo(size);
    }
    try (Reading reading = new Reading(endpoint, from)) {
      reading.toEnd();
      assertThat(reading.calls).filteredOn("insert"::equals).hasSize(5);
    }
  }

  static Stream<Throwable> failures() {
    return Stream.of(
        new IllegalStateException(), new Refusal("no"), new InterruptedException(), new Error());
  }

  @ParameterizedTest
  @MethodSource("failures")
  void stopsAtWhatTheListenerThrowsAndPassesItOnUnchanged(Throwable failure) {
    List<Thread> callers = new ArrayList<>();
    Object listener =
        Proxy.newProxyInstance(
            getClass().getClassLoader(),
            new Class<?>[] {BinlogListener.class},
            (proxy, method, arguments) -> {
              callers.add(Thread.currentThread());
              throw failure;
            });
    try (BinlogReader reader =
        new BinlogReader(
            endpoint,
            uuid,
            START,
            id -> "binary",
            table -> false,
            (BinlogListener) listener,
            read -> {},
            new XaTransactions(false, List.of()))) {
      assertThatThrownBy(reader::run).isSameAs(failure);
    }
    assertThat(callers).containsExactly(Thread.currentThread());
  }

  @Test
  void neverFallsBackToPlainTextWhereTlsIsRequired() {
    try (MySqlServer plain = MySqlServer.start("--tls-version=")) {
      String id = plain.value("SELECT @@server_uuid");
      Endpoint required = Reading.endpoint(plain, "database.ssl.mode", "REQUIRED");
      assertThatThrownBy(() -> new BinlogProbe(required, id).fileCreated(START))
          .isInstanceOf(Refusal.class)
          .hasMessageContainingAll("offers no TLS", "database.ssl.mode=PREFERRED");
      assertThatThrownBy(required::connect)
          .hasMessageContainingAll("offers no TLS", "database.ssl.mode=PREFERRED")
          .matches(failure -> !Failures.isTransient(failure));
      Endpoint preferred = Reading.endpoint(plain, "database.ssl.mode", "PREFERRED");
      try (Reading reading = new Reading(preferred, START)) {
        assertThat(reading.toEnd().position()).isEqualTo(Reading.now(preferred, false));
      }
    }
  }

  /** Returns the size of the row's event. */
  private static long insert(long length) throws SQLException {
    FilePosition at = Reading.ask(endpoint, SourceServer::end);
    server.execute("INSERT INTO d.t (b) VALUES (REPEAT('x', " + length + "))");
    try (Connection connection = server.connect()) {
      return Queries.list(
              connection,
              "SHOW BINLOG EVENTS IN '" + at.file() + "' FROM " + at.offset(),
              row ->
                  row.getString("Event_type").equals("Write_rows")
                      ? row.getLong("End_log_pos") - row.getLong("Pos")
                      : 0L)
          .stream()
          .reduce(0L, Long::sum);
    }
  }

  private static BinlogProbe probe(String user, String password, String mode) {
    return new BinlogProbe(
        Reading.endpoint(
            server,
            "database.user",
            user,
            "database.password",
            password,
            "database.ssl.mode",
            mode),
        uuid);
  }
}
