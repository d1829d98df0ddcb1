package dev.lockstep.admin.connect;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpServer;
import dev.lockstep.admin.Environment;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

class ConnectApiTest {
  private record Authorized(String header) implements Environment {
    @Override
    public Map<String, String> variables() {
      return Map.of("LOCKSTEP_CONNECT_AUTHORIZATION", header);
    }

    @Override
    public Optional<String> ask(String question) {
      return Optional.empty();
    }

    @Override
    public Optional<String> askSecret(String question) {
      return Optional.empty();
    }
  }

  @Test
  void sendsAWholeAuthorizationAndNamesTheRightThatItLacks() throws IOException {
    List<String> seen = new CopyOnWriteArrayList<>();
    HttpServer worker =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    worker.createContext(
        "/",
        exchange -> {
          seen.add(exchange.getRequestHeaders().getFirst("Authorization"));
          exchange.sendResponseHeaders(403, -1);
          exchange.close();
        });
    worker.start();
    try {
      Selection selection = Selection.ofConnect("localhost:" + worker.getAddress().getPort());
      assertThatThrownBy(() -> ConnectApi.of(selection, new Authorized("Bearer abc")).delete("old"))
          .hasMessageContaining("may not DELETE /connectors/old");
      assertThat(seen).containsExactly("Bearer abc");
      assertThatThrownBy(() -> ConnectApi.of(selection, new Authorized("Bearer a\nbc")))
          .hasMessageContaining("one line")
          .hasMessageNotContaining("Bearer a");
    } finally {
      worker.stop(0);
    }
  }
}
