package dev.lockstep.testbed.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.api.Test;

class BrokerImageTest {
  private static final String CLIENTS =
      "PLAINTEXT://127.0.0.1:10001,SASL_PLAINTEXT://127.0.0.1:10002";

  private final BrokerImage image =
      BrokerImage.of(
          "id",
          Map.of(
              "listeners",
              CLIENTS + ",CONTROLLER://127.0.0.1:10003",
              "advertised.listeners",
              CLIENTS,
              "listener.name.sasl_plaintext.plain.sasl.jaas.config",
              "user_a",
              "listener.name.x.scram-sha-256.sasl.jaas.config",
              "b"));

  @Test
  void tellsUnderscoresAndDashesFromDots() {
    assertThat(image.environment())
        .containsEntry("KAFKA_LISTENER_NAME_SASL__PLAINTEXT_PLAIN_SASL_JAAS_CONFIG", "user_a")
        .containsEntry("KAFKA_LISTENER_NAME_X_SCRAM___SHA___256_SASL_JAAS_CONFIG", "b");
  }

  @Test
  void publishesEveryAdvertisedListenerButNotTheController() {
    assertThat(image.ports()).containsExactly(10001, 10002);
    assertThat(image.environment())
        .containsEntry("KAFKA_ADVERTISED_LISTENERS", CLIENTS)
        .containsEntry(
            "KAFKA_LISTENERS",
            "PLAINTEXT://:10001,SASL_PLAINTEXT://:10002,CONTROLLER://127.0.0.1:10003");
  }

  @Test
  void setsWhatTheStartScriptRequires() {
    assertThat(image.environment()).containsEntry("CLUSTER_ID", "id");
    assertThat(image.environment().get("KAFKA_OPTS")).isNotBlank();
  }
}
