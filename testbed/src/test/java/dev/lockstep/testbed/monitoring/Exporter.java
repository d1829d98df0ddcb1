package dev.lockstep.testbed.monitoring;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.testbed.process.Directories;
import dev.lockstep.testbed.process.Ports;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Prometheus's JMX exporter with the shipped rules, as an agent in one worker. */
public final class Exporter {
  private static final Pattern TYPE = Pattern.compile("(?m)^# TYPE (\\S+) (\\w+)$");
  private static final Pattern SAMPLE = Pattern.compile("(?m)^(\\w+)\\{(.*)} \\S+$");
  private static final Pattern LABEL = Pattern.compile("(\\w+)=\"([^\"]*)\"");

  public record Sample(String name, String type, Map<String, String> labels) {}

  private final String address = Ports.HOST + ":" + Ports.free();

  public String agentFlag() {
    return "-javaagent:%s=%s:%s"
        .formatted(
            Directories.project().resolve("testbed/target/jmx_prometheus_javaagent.jar"),
            address,
            Kit.file("jmx-exporter.yml"));
  }

  /** What a scrape gives for one connector. */
  public List<Sample> scrape(String connector) throws IOException {
    String page;
    try (InputStream in = URI.create("http://" + address + "/metrics").toURL().openStream()) {
      page = new String(in.readAllBytes(), UTF_8);
    }
    Map<String, String> types = new HashMap<>();
    TYPE.matcher(page).results().forEach(type -> types.put(type.group(1), type.group(2)));
    return SAMPLE
        .matcher(page)
        .results()
        .map(line -> new Sample(line.group(1), types.get(line.group(1)), labels(line.group(2))))
        .filter(sample -> connector.equals(sample.labels().get("connector")))
        .toList();
  }

  private static Map<String, String> labels(String text) {
    return LABEL
        .matcher(text)
        .results()
        .collect(Collectors.toMap(label -> label.group(1), label -> label.group(2)));
  }
}
