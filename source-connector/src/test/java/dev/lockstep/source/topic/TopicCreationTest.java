package dev.lockstep.source.topic;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.NewTopic;
import org.junit.jupiter.api.Test;

class TopicCreationTest {
  private static final Map<String, String> UNCOMPACTED = Map.of("cleanup.policy", "delete");

  private static TopicCreation creation(String... settings) {
    Map<String, String> config = new HashMap<>();
    for (String setting : settings) {
      config.put(TopicCreation.PREFIX + setting.split("=")[0], setting.split("=")[1]);
    }
    return new TopicCreation(config, "shop");
  }

  @Test
  void withoutKeysATopicHasOnePartitionAndTheBrokersReplicas() {
    NewTopic stream = creation().stream();

    assertThat(stream.numPartitions()).isEqualTo(1);
    assertThat(stream.replicationFactor()).isEqualTo((short) -1);
    assertThat(stream.configs()).isEqualTo(UNCOMPACTED);
  }

  @Test
  void theFirstGroupThatMatchesWinsAndInheritsOnlyTheNumbers() {
    TopicCreation creation =
        creation(
            "groups=not, first , second,",
            "default.replication.factor= 3 ",
            "default.partitions=4",
            "default.segment.ms=9",
            "not.include=.*",
            "not.exclude=x, shop.*",
            "first.include=sho, s.op",
            "first.retention.ms=-1",
            "second.include=.*",
            "second.replication.factor=2",
            "second.retention.ms=5");

    assertThat(creation.stream())
        .isEqualTo(
            new NewTopic("shop", 4, (short) 3)
                .configs(Map.of("cleanup.policy", "delete", "retention.ms", "-1")));
    assertThat(creation.requests())
        .isEqualTo(
            new NewTopic("shop.requests", 1, (short) 2)
                .configs(Map.of("cleanup.policy", "delete", "retention.ms", "5")));
  }

  @Test
  void requestsShareOnlyTheStreamsDurability() {
    assertThat(
            creation("default.retention.ms=-1", "default.min.insync.replicas=2")
                .requests()
                .configs())
        .containsOnlyKeys("cleanup.policy", "min.insync.replicas");
  }

  @Test
  void compactionIsReportedAndNeverApplied() {
    TopicCreation creation = creation("default.cleanup.policy=compact,delete");

    assertThat(creation.problems()).hasSize(1);
    assertThat(creation.stream().configs()).isEqualTo(UNCOMPACTED);
  }

  @Test
  void recordsFitTheSmallerOfTheTopicsAndTheProducersLimit() {
    assertThat(SizeLimits.of(1_048_588, Map.of()).maxRecordBytes()).isEqualTo(900_000);
    assertThat(SizeLimits.of(100_000, Map.of()).maxRecordBytes()).isBetween(80_000, 96_000);
    assertThat(
            SizeLimits.of(1_048_588, Map.of("producer.override.max.request.size", " 100000"))
                .maxRecordBytes())
        .isBetween(80_000, 96_000);
  }

  @Test
  void adviceNamesTheRetentionAndKeepsThePresentReplicas() {
    TopicAdvice advice = new TopicAdvice("b:9092", "shop");

    assertThat(advice.retention(604_800_000, -1)).contains("for 7 days", "any size");
    assertThat(advice.retention(5_400_000, 1000)).contains("for 90 minutes", "1000 bytes");
    assertThat(advice.retention(-1, -1)).contains("for ever");
    assertThat(advice.reassign(List.of(3), List.of(1, 2, 3), 2)).contains("\"replicas\":[3, 1]");
  }
}
