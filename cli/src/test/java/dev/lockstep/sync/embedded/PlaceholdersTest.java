package dev.lockstep.sync.embedded;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.apache.kafka.common.config.ConfigTransformer;
import org.junit.jupiter.api.Test;

class PlaceholdersTest {
  private static String filled(String value) {
    return new ConfigTransformer(Map.of(Placeholders.PROVIDER, new Placeholders()))
        .transform(Map.of("key", value))
        .data()
        .get("key");
  }

  @Test
  void anyNameCanStandForAnyValue() {
    String password = "$1\\ ${sync:other} é";
    assertThat(filled(Placeholders.define("o}dd@[::1]:3306", password))).isEqualTo(password);
    assertThat(filled(Placeholders.define("empty", ""))).isEmpty();
  }

  @Test
  void anUndefinedOneStaysAsItIs() {
    assertThat(filled(Placeholders.of("undefined"))).isEqualTo("${sync:undefined}");
  }
}
