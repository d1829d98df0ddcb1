package dev.lockstep.admin;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchException;

import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.junit.jupiter.api.Test;

/** Each of these clients fails while it is built, before it connects to anything. */
class FailureTest {
  private static final String OAUTH = "org.apache.kafka.common.security.oauthbearer.";
  private static final String HANDLER = "sasl.login.callback.handler.class";

  private static String failureOf(String loginModule, Map<String, String> more) {
    Map<String, Object> config = new HashMap<>(more);
    config.put("bootstrap.servers", "127.0.0.1:1");
    config.put("security.protocol", "SASL_PLAINTEXT");
    config.put("sasl.mechanism", "OAUTHBEARER");
    config.put(
        "sasl.jaas.config", loginModule + " required clientId=\"a\" clientSecret=\"hunter2\";");
    String message = Failure.of(catchException(() -> Admin.create(config).close())).getMessage();
    assertThat(message).doesNotContain("hunter2");
    return message;
  }

  @Test
  void kafkasOwnOauthLoginLacksOnlyTheAllowedUrl() {
    Map<String, String> login =
        Map.of(
            HANDLER,
            OAUTH + "OAuthBearerLoginCallbackHandler",
            "sasl.oauthbearer.token.endpoint.url",
            "http://127.0.0.1:1/token");

    assertThat(failureOf(OAUTH + "OAuthBearerLoginModule", login))
        .contains("JAVA_OPTS", "-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls=");
  }

  @Test
  void namesAMissingClassAndWhereItsJarGoes() {
    assertThat(failureOf(OAUTH + "OAuthBearerLoginModule", Map.of(HANDLER, "com.example.Handler")))
        .contains("com.example.Handler", "lib directory");
    assertThat(failureOf("com.example.Login", Map.of()))
        .contains("com.example.Login", "lib directory");
  }
}
