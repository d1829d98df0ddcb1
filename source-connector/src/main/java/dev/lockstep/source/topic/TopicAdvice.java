package dev.lockstep.source.topic;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Builds log text that explains a topic's settings, and the commands that change them. */
record TopicAdvice(String bootstrapServers, String topic) {

  String retention(long millis, long bytes) {
    if (millis < 0 && bytes < 0) {
      return "Topic '%s' keeps its records for ever, so a sink can replay all that it holds."
          .formatted(topic);
    }
    return "Topic '%s' keeps records %s (retention.ms) and %s (retention.bytes). A sink can replay, or stay stopped, only within that."
        .formatted(
            topic,
            millis < 0 ? "of any age" : "for " + duration(millis),
            bytes < 0 ? "up to any size" : "up to " + bytes + " bytes");
  }

  private static String duration(long millis) {
    for (TimeUnit unit : List.of(TimeUnit.DAYS, TimeUnit.HOURS, TimeUnit.MINUTES)) {
      if (millis >= unit.toMillis(2)) {
        return BigDecimal.valueOf(millis)
                .divide(BigDecimal.valueOf(unit.toMillis(1)), 1, RoundingMode.DOWN)
                .stripTrailingZeros()
                .toPlainString()
            + ' '
            + unit.name().toLowerCase(Locale.ROOT);
      }
    }
    return millis + " ms";
  }

  String alterSettings(Map<String, String> settings) {
    String list =
        settings.entrySet().stream()
            .map(
                e ->
                    (e.getValue().contains(",") ? "%s=[%s]" : "%s=%s")
                        .formatted(e.getKey(), e.getValue()))
            .collect(Collectors.joining(","));
    return "kafka-configs.sh --bootstrap-server %s --alter --topic %s --add-config '%s'"
        .formatted(bootstrapServers, topic, list);
  }

  String addPartitions(int partitions) {
    return "kafka-topics.sh --bootstrap-server %s --alter --topic %s --partitions %d"
        .formatted(bootstrapServers, topic, partitions);
  }

  /** Keeps the replicas that partition 0 has, as far as it can. */
  String reassign(List<Integer> replicas, List<Integer> brokers, int wanted) {
    if (brokers.size() < wanted) {
      return "kafka-reassign-partitions.sh, once the cluster has %d brokers".formatted(wanted);
    }
    return "echo '{\"version\":1,\"partitions\":[{\"topic\":\"%s\",\"partition\":0,\"replicas\":%s}]}' > replicas.json && kafka-reassign-partitions.sh --bootstrap-server %s --execute --reassignment-json-file replicas.json"
        .formatted(
            topic,
            Stream.concat(replicas.stream(), brokers.stream()).distinct().limit(wanted).toList(),
            bootstrapServers);
  }
}
