package dev.lockstep.testbed.avro;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsParameters;
import com.sun.net.httpserver.HttpsServer;
import dev.lockstep.avro.AvroConverter;
import dev.lockstep.testbed.binlog.Certificates;
import java.io.File;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.TrustManagerFactory;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.errors.RetriableException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Access to a registry, through a front end that demands a client certificate and gives scripted
 * answers.
 */
class RegistryAccessIT {
  private static final String SSL = "schema.registry.ssl.";
  private static final byte[] RECORD = {0, 0, 0, 1, 2, 2, 'x'};
  private static final Queue<Integer> statuses = new ConcurrentLinkedQueue<>();
  private static final Queue<String> requests = new ConcurrentLinkedQueue<>();

  private static Certificates certificates;
  private static HttpsServer server;

  private final Map<String, String> config = new HashMap<>();

  @BeforeAll
  static void start(@TempDir Path directory) throws Exception {
    certificates = new Certificates(directory);
    server = HttpsServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.setHttpsConfigurator(
        new HttpsConfigurator(serverContext()) {
          @Override
          public void configure(HttpsParameters connection) {
            SSLParameters parameters = getSSLContext().getDefaultSSLParameters();
            parameters.setNeedClientAuth(true);
            connection.setSSLParameters(parameters);
          }
        });
    server.createContext(
        "/",
        exchange -> {
          exchange.getRequestBody().readAllBytes();
          requests.add(
              exchange.getRequestURI()
                  + " "
                  + exchange.getRequestHeaders().getFirst("Authorization"));
          int status =
              exchange.getRequestURI().getPath().startsWith("/down/")
                  ? 503
                  : Objects.requireNonNullElse(statuses.poll(), 200);
          byte[] body = (status == 200 ? "{\"id\":258}" : "{\"message\":\"no\"}").getBytes(UTF_8);
          exchange.sendResponseHeaders(status, body.length);
          exchange.getResponseBody().write(body);
          exchange.close();
        });
    server.start();
  }

  private static SSLContext serverContext() throws Exception {
    char[] password = Certificates.PASSWORD.toCharArray();
    KeyManagerFactory keys = KeyManagerFactory.getInstance("PKIX");
    keys.init(
        KeyStore.getInstance(new File(certificates.keyStore("server", "PKCS12")), password),
        password);
    TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
    trust.init(KeyStore.getInstance(new File(certificates.trustStore("ca", "PKCS12")), password));
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(keys.getKeyManagers(), trust.getTrustManagers(), null);
    return context;
  }

  @AfterAll
  static void stop() {
    server.stop(0);
  }

  @BeforeEach
  void configure() throws Exception {
    statuses.clear();
    requests.clear();
    config.put("schema.registry.url", url("127.0.0.1") + "/");
    config.put("schema.registry.retry.timeout.ms", "60000");
    config.put(SSL + "truststore.location", certificates.certificatePem("ca").toString());
    config.put(SSL + "truststore.type", "pem");
    config.put(SSL + "keystore.location", certificates.keyStore("client", "JKS"));
    config.put(SSL + "keystore.password", Certificates.PASSWORD);
  }

  @Test
  void sendsBasicOrBearerCredentials() {
    config.put("basic.auth.user.info", "me:pw");
    assertThat(write()).isEqualTo(RECORD);
    config.put("bearer.auth.token", "token");
    assertThatThrownBy(this::write).hasMessageContaining("not both");
    config.remove("basic.auth.user.info");
    assertThat(write()).isEqualTo(RECORD);
    assertThat(requests)
        .containsExactly(
            "/subjects/t-value/versions Basic bWU6cHc=", "/subjects/t-value/versions Bearer token");
  }

  @Test
  void retriesWhatMayPass() {
    statuses.addAll(List.of(503, 429, 500));
    assertThat(write()).isEqualTo(RECORD);
    assertThat(requests).hasSize(4);
  }

  @Test
  void triesTheNextUrl() {
    config.put("schema.registry.url", url("127.0.0.1") + "/down, " + url("127.0.0.1") + ",");
    config.put("schema.registry.retry.timeout.ms", "0");
    assertThat(write()).isEqualTo(RECORD);
  }

  @Test
  void failsForGoodWhenItsPatienceEnds() {
    config.put("schema.registry.url", url("127.0.0.1") + "/down");
    config.put("schema.registry.retry.timeout.ms", "200");
    assertThatThrownBy(this::write)
        .isNotInstanceOf(RetriableException.class)
        .hasMessageContainingAll("answered 503", "retry.timeout.ms");
  }

  @Test
  void doesNotRetryWrongCredentials() {
    config.put("basic.auth.user.info", "me:hunter2");
    statuses.add(401);
    assertThatThrownBy(this::write)
        .hasMessageContainingAll("401", "basic.auth.user.info")
        .hasMessageNotContaining("hunter2");
    assertThat(requests).hasSize(1);
  }

  @Test
  void refusesCredentialsInTheUrlWithoutRepeatingThem() {
    config.put("schema.registry.url", url("me:hunter2@127.0.0.1"));
    assertThatThrownBy(this::write)
        .hasMessageContaining("basic.auth.user.info")
        .hasMessageNotContaining("hunter2");
  }

  @Test
  void refusesAWrongHostName() {
    config.put("schema.registry.url", url("localhost"));
    assertThatThrownBy(this::write).hasMessageContaining("certificate of the schema registry");
  }

  @Test
  void refusesAWrongCa() throws Exception {
    config.put(SSL + "truststore.location", certificates.certificatePem("stranger").toString());
    assertThatThrownBy(this::write).hasMessageContaining("truststore.location");
    assertThat(requests).isEmpty();
  }

  private static String url(String host) {
    return "https://" + host + ":" + server.getAddress().getPort();
  }

  private byte[] write() {
    AvroConverter converter = new AvroConverter();
    converter.configure(config, false);
    return converter.fromConnectData("t", Schema.STRING_SCHEMA, "x");
  }
}
