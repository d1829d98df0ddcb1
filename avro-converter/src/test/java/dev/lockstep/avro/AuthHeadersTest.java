package dev.lockstep.avro;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.Headers;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class AuthHeadersTest {
  private static final String PREFIXED = "schema.registry.basic.auth.user.info";

  @Test
  void takesUserInfoUnderConfluentsOtherName() throws IOException {
    assertThat(sent(Map.of(PREFIXED, "a:b")).get("Authorization")).containsExactly("Basic YTpi");
  }

  @Test
  void prefersTheShortNameOrAToken() throws IOException {
    assertThat(sent(Map.of(PREFIXED, "x:y", "basic.auth.user.info", "a:b")).get("Authorization"))
        .containsExactly("Basic YTpi");
    Headers headers = sent(Map.of(PREFIXED, "x:y", "bearer.auth.token", "t"));
    assertThat(headers.get("Authorization")).containsExactly("Bearer t");
    assertThat(headers.get("target-sr-cluster")).isNull();
  }

  @Test
  void sendsTheClusterAndThePoolWithTheToken() throws IOException {
    Headers headers =
        sent(
            Map.of(
                "bearer.auth.token", "t",
                "bearer.auth.logical.cluster", "lsrc-1",
                "bearer.auth.identity.pool.id", " pool-2 "));

    assertThat(headers.get("target-sr-cluster")).containsExactly("lsrc-1");
    assertThat(headers.get("Confluent-Identity-Pool-Id")).containsExactly("pool-2");
  }

  private static Headers sent(Map<String, String> settings) throws IOException {
    try (FakeRegistry registry = new FakeRegistry(List.of("\"int\""))) {
      registry.converter(settings).toConnectData("t", new byte[] {0, 0, 0, 0, 1, 2});
      return registry.requests.get(0);
    }
  }
}
