package dev.lockstep.testbed.monitoring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.Connector;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.process.Directories;
import java.io.IOException;
import java.nio.file.Files;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * The tables of docs/reference/metrics.md. {@link KitTest} holds the alerts and the dashboard to
 * them, and {@link #assertScraped} holds a real worker to them.
 */
public final class MetricsPage {
  private static final Pattern TABLE =
      Pattern.compile("(?m)^## (\\w+)\\n(?:(?!## ).*\\n)*?\\| attribute \\|.*\\n((?:\\|.*\\n)+)");
  private static final Pattern NAME = Pattern.compile("`([a-z-]+)`");

  /** The series that come from Connect's MBeans, with their labels. */
  static final Map<String, Set<String>> FROM_CONNECT =
      Map.of(
          "lockstep_connector", Set.of("connector", "class"),
          "kafka_connect_connector_task_status", Set.of("connector", "task", "status"));

  private MetricsPage() {}

  /** The first column of each table of attributes, by its heading, which is the MBean's type. */
  public static Map<String, List<String>> attributes() throws IOException {
    return TABLE
        .matcher(Files.readString(Directories.project().resolve("docs/reference/metrics.md")))
        .results()
        .collect(
            Collectors.toMap(
                table -> table.group(1).toLowerCase(Locale.ROOT), table -> names(table.group(2))));
  }

  private static List<String> names(String rows) {
    return rows.lines()
        .flatMap(row -> NAME.matcher(row.substring(0, row.indexOf('|', 1))).results())
        .map(name -> name.group(1))
        .toList();
  }

  /** The series of one connector of this type, with their labels. */
  static Map<String, Set<String>> series(String type) throws IOException {
    Map<String, Set<String>> series = new HashMap<>(FROM_CONNECT);
    for (String attribute : attributes().get(type)) {
      series.put("lockstep_" + type + "_" + attribute.replace('-', '_'), Set.of("connector"));
    }
    return series;
  }

  /**
   * Asserts that a connector which runs on {@link Shared#worker} shows just what its table says: to
   * the exporter, and among Connect's plugin metrics.
   */
  public static void assertScraped(String type, Connector connector) throws IOException {
    List<Exporter.Sample> samples = Shared.exporter().scrape(connector.name());
    Map<String, Set<String>> scraped =
        samples.stream()
            .collect(Collectors.toMap(Exporter.Sample::name, sample -> sample.labels().keySet()));
    assertThat(scraped).containsExactlyInAnyOrderEntriesOf(series(type));
    assertThat(samples)
        .allMatch(
            sample -> sample.type().equals(sample.name().endsWith("_total") ? "counter" : "gauge"))
        .anyMatch(sample -> "running".equals(sample.labels().get("status")));

    List<String> attributes = attributes().get(type);
    String plugins = "kafka.connect:type=plugins,connector=%s,task=0".formatted(connector.name());
    assertThat(Shared.worker().jmx().beans(plugins).values())
        .singleElement()
        .satisfies(bean -> assertThat(bean).containsOnlyKeys(attributes));
  }
}
