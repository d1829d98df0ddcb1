package dev.lockstep.publish.offset;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.common.wire.Json;
import dev.lockstep.publish.tables.TableHistory;
import java.io.IOException;
import java.io.InputStream;
import java.util.Map;
import org.junit.jupiter.api.Test;

class GoldenOffsetTest {
  @Test
  void aStoredOffsetOpensWhole() throws IOException {
    Map<String, ?> stored = Map.of("v", 1L, "state", golden("offset.json"));

    assertThat(PublishOffset.decode(stored).encode().get("state")).isEqualTo(stored.get("state"));
  }

  @Test
  void aStoredTableOpensWhole() throws IOException {
    String stored = golden("history.json");

    assertThat(Json.write(Json.read(stored, TableHistory.Entry.class))).isEqualTo(stored);
  }

  @Test
  void aLaterVersionAsksForAnUpgrade() {
    assertThatThrownBy(() -> PublishOffset.decode(Map.of("v", 2L, "state", "{}")))
        .hasMessageContaining("upgrade");
  }

  private static String golden(String name) throws IOException {
    try (InputStream in = GoldenOffsetTest.class.getResourceAsStream("/golden/v1/" + name)) {
      return new String(in.readAllBytes(), UTF_8).strip();
    }
  }
}
