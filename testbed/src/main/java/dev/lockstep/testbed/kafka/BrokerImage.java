package dev.lockstep.testbed.kafka;

import dev.lockstep.testbed.process.Ports;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * A broker's settings as Apache Kafka's image takes them.
 *
 * @param ports those of the advertised listeners, which clients must be able to reach
 */
record BrokerImage(Map<String, String> environment, List<Integer> ports) {
  static final String NAME = "apache/kafka:4.4.0";

  static BrokerImage of(String clusterId, Map<String, String> settings) {
    List<Integer> ports =
        Stream.of(settings.getOrDefault("advertised.listeners", "").split(","))
            .map(listener -> Integer.valueOf(listener.substring(listener.lastIndexOf(':') + 1)))
            .toList();
    Map<String, String> environment = new TreeMap<>();
    settings.forEach((key, value) -> environment.put(variable(key), value));
    for (int port : ports) {
      // Docker forwards the loopback port to the container's own interface.
      environment.computeIfPresent(
          variable("listeners"),
          (key, value) -> value.replace(Ports.HOST + ":" + port, ":" + port));
    }
    environment.put("CLUSTER_ID", clusterId);
    // With a SASL listener, the image's start script ends unless this has some value.
    environment.put("KAFKA_OPTS", "-XX:+ExitOnOutOfMemoryError");
    return new BrokerImage(environment, ports);
  }

  private static String variable(String key) {
    return "KAFKA_"
        + key.toUpperCase(Locale.ROOT).replace("_", "__").replace("-", "___").replace('.', '_');
  }
}
