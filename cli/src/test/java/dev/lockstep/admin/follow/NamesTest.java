package dev.lockstep.admin.follow;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.config.Predecessor;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class NamesTest {
  @Test
  void aMoveBackHasThePlainNamesAgain() throws InterruptedException {
    ReverseName.Taken none = name -> false;
    assertThat(ReverseName.ofSink("shop-sink", none)).isEqualTo("shop-sink-reverse");
    assertThat(ReverseName.ofSink("shop-sink-reverse-2", none)).isEqualTo("shop-sink");
    assertThat(ReverseName.ofTopic("shop", none)).isEqualTo("shop.reverse");
    assertThat(ReverseName.ofTopic("shop.reverse-1767225600000", none)).isEqualTo("shop");
    assertThat(
            ReverseName.ofSource(
                "shop-source", "shop-sink-reverse-source", "shop-sink-reverse", none))
        .isEqualTo("shop-sink-reverse-source");
    assertThat(ReverseName.ofSource("shop-sink-reverse-source", "shop-source", "shop-sink", none))
        .isEqualTo("shop-source");
  }

  @Test
  void aNameInUseGetsANumberAndNoSecondSuffix() throws InterruptedException {
    Set<String> taken = Set.of("shop", "shop.reverse", "shop.reverse-2");
    assertThat(ReverseName.ofTopic("shop.reverse", taken::contains)).isEqualTo("shop.reverse-3");
    Set<String> sources = Set.of("source", "target-1-source", "target-1-reverse-source");
    assertThat(
            ReverseName.ofSource(
                "target-1-reverse-source", "source", "target-1", sources::contains))
        .isEqualTo("target-1-reverse-2-source");
  }

  @Test
  void aTopicWhoseNameIsUsedAgainIsNotFinished() {
    Map<String, Map<String, String>> configs =
        Map.of(
            "second",
            source("shop.reverse", "shop", 1),
            "third",
            source("shop", "shop.reverse", 2));
    assertThat(Standby.successorOf("shop.reverse", configs)).contains("third");
    assertThat(Standby.successorOf("shop", configs)).isEmpty();
  }

  private static Map<String, String> source(String topic, String before, int moves) {
    Map<String, String> config =
        new HashMap<>(new Predecessor("", before, "", moves, "", false, "", "").settings());
    config.putAll(Map.of("connector.class", "LockstepSource", "topic", topic));
    return config;
  }
}
