package dev.lockstep.testbed.binlog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.mysql.Failures;
import dev.lockstep.common.mysql.Problem;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.mysql.ServerChecks;
import dev.lockstep.common.position.FilePosition;
import dev.lockstep.source.binlog.BinlogProbe;
import dev.lockstep.testbed.server.MySqlServer;
import java.nio.file.Path;
import java.sql.Connection;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TlsIT {
  private static final String TRUST_STORE = "database.ssl.truststore.location";
  private static final String PASSWORD = "päß wörd-密码";

  private static Certificates certificates;
  private static MySqlServer server;

  @BeforeAll
  static void start(@TempDir Path directory) throws Exception {
    certificates = new Certificates(directory);
    server =
        MySqlServer.start(
            "--tls-version=TLSv1.3",
            "--ssl-ca=" + certificates.certificatePem("ca"),
            "--ssl-cert=" + certificates.certificatePem("server"),
            "--ssl-key=" + certificates.keyPem("server"));
    server.execute(
        "CREATE USER plain IDENTIFIED WITH caching_sha2_password BY '" + PASSWORD + "'",
        "CREATE USER certified IDENTIFIED BY '" + PASSWORD + "' REQUIRE SUBJECT '/CN=client'",
        "GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO plain, certified");
  }

  @AfterAll
  static void stop() {
    server.close();
  }

  @ParameterizedTest
  @CsvSource({
    "disabled, stranger, JKS, ''",
    "Preferred, stranger, JKS, TLSv1.3",
    "REQUIRED, stranger, JKS, TLSv1.3",
    "verify_ca, ca, JKS, TLSv1.3",
    "VERIFY_IDENTITY, ca, PKCS12, TLSv1.3"
  })
  void securesQueriesAndTheBinlogAlike(String mode, String trusted, String type, String protocol)
      throws Exception {
    // This empties the server's cache, so that the password itself has to travel.
    server.execute("FLUSH PRIVILEGES");
    Endpoint endpoint = endpoint(mode, TRUST_STORE, certificates.trustStore(trusted, type));
    try (Connection connection = endpoint.connect()) {
      assertThat(
              Queries.list(connection, "SHOW STATUS LIKE 'Ssl_version'", row -> row.getString(2)))
          .containsExactly(protocol);
    }
    try (Reading reading = new Reading(endpoint, Reading.now(endpoint, true))) {
      server.freshDatabase();
      reading.toEnd();
      assertThat(reading.calls).containsExactly("begin", "CREATE", "commit");
      assertThat(
              server.value(
                  "SELECT CONNECTION_TYPE FROM performance_schema.threads WHERE PROCESSLIST_COMMAND"
                      + " LIKE 'Binlog Dump%' ORDER BY THREAD_ID DESC"))
          .isEqualTo(protocol.isEmpty() ? "TCP/IP" : "SSL/TLS");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"JKS", "PKCS12"})
  void presentsAClientCertificate(String type) throws Exception {
    Endpoint endpoint = certified(certificates.keyStore("client", type));
    try (Reading reading = new Reading(endpoint, Reading.now(endpoint, true))) {
      assertThat(reading.toEnd().position()).isEqualTo(Reading.now(endpoint, true));
    }
  }

  @Test
  void refusesAnAccountThatLacksItsCertificate() {
    assertRefused(certified(""), "database.password", "database.ssl.keystore.location");
  }

  @ParameterizedTest
  @ValueSource(strings = {"VERIFY_CA", "VERIFY_IDENTITY"})
  void refusesAWrongCa(String mode) throws Exception {
    Endpoint endpoint = endpoint(mode, TRUST_STORE, certificates.trustStore("stranger", "JKS"));
    assertRefused(endpoint, "database.ssl.mode", TRUST_STORE);
    assertRefused(endpoint(mode), "database.ssl.mode", TRUST_STORE);
  }

  @Test
  void refusesAWrongHostNameOnlyWhenVerifyingIdentity() throws Exception {
    String[] settings = {
      TRUST_STORE, certificates.trustStore("ca", "JKS"), "database.hostname", "localhost"
    };
    assertRefused(
        endpoint("VERIFY_IDENTITY", settings), "database.ssl.mode", "must name localhost");
    assertThat(ServerChecks.check(endpoint("VERIFY_CA", settings), connection -> List.of()))
        .isEmpty();
  }

  @Test
  void namesAStoreThatCannotBeRead() throws Exception {
    String store = certificates.trustStore("ca", "PKCS12");
    Endpoint wrongPassword =
        endpoint("VERIFY_CA", TRUST_STORE, store, "database.ssl.truststore.password", "wrong");
    assertRefused(wrongPassword, TRUST_STORE, store);
    assertRefused(endpoint("VERIFY_CA", TRUST_STORE, store + ".gone"), TRUST_STORE, ".gone");
  }

  private static void assertRefused(Endpoint endpoint, String key, String words) {
    List<Problem> problems = ServerChecks.check(endpoint, connection -> List.of());
    assertThat(problems).extracting(Problem::key).containsExactly(key);
    assertThat(problems.get(0).message()).contains(words).doesNotContain(PASSWORD);
    assertThatThrownBy(endpoint::connect).matches(e -> !Failures.isTransient(e), "lasting");
    String uuid = server.value("SELECT @@server_uuid");
    assertThatThrownBy(
            () -> new BinlogProbe(endpoint, uuid).fileCreated(new FilePosition("binlog.000001", 4)))
        .isInstanceOf(Refusal.class)
        .hasMessageContaining(words);
  }

  private static Endpoint certified(String keyStore) {
    return endpoint(
        "REQUIRED", "database.user", "certified", "database.ssl.keystore.location", keyStore);
  }

  private static Endpoint endpoint(String mode, String... settings) {
    Stream<String> usual =
        Stream.of(
            "database.user",
            "plain",
            "database.password",
            PASSWORD,
            "database.ssl.mode",
            mode,
            "database.ssl.truststore.password",
            Certificates.PASSWORD,
            "database.ssl.keystore.password",
            Certificates.PASSWORD);
    return Reading.endpoint(
        server, Stream.concat(usual, Stream.of(settings)).toArray(String[]::new));
  }
}
