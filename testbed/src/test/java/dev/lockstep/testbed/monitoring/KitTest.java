package dev.lockstep.testbed.monitoring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.process.Directories;
import java.io.IOException;
import java.nio.file.Files;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The alerts, the dashboard and the docs use only what {@link MetricsPage} shows to be scraped. */
class KitTest {
  private static final String SERIES = "\\b((?:lockstep|kafka_connect)_\\w+)";

  @ParameterizedTest
  @ValueSource(
      strings = {
        "config/monitoring/alerts.yml",
        "config/monitoring/alerts-test.yml",
        "config/monitoring/dashboard.json",
        "docs/reference/metrics.md"
      })
  void namesOnlySeriesThatAreScraped(String file) throws IOException {
    Set<String> scraped = new HashSet<>();
    for (String type : MetricsPage.attributes().keySet()) {
      scraped.addAll(MetricsPage.series(type).keySet());
    }
    String text = Files.readString(Directories.project().resolve(file));
    assertThat(found(SERIES, text.replace("lockstep_TYPE_ATTRIBUTE", "")))
        .isNotEmpty()
        .isSubsetOf(scraped);
  }

  @ParameterizedTest
  @ValueSource(strings = {"alerts.yml", "dashboard.json"})
  void namesOnlyLabelsThatAreScraped(String file) throws IOException {
    Set<String> scraped = new HashSet<>(Set.of("job", "instance"));
    MetricsPage.FROM_CONNECT.values().forEach(scraped::addAll);
    String text = Files.readString(Kit.file(file));
    assertThat(
            Stream.of(
                    "\\w\\{(\\w+)[=!]",
                    "\\b(?:on|by) \\(([\\w, ]+)\\)",
                    "\\{\\{ ?(?:\\$labels\\.)?(\\w+) ?}}")
                .flatMap(use -> found(use, text).stream())
                .flatMap(labels -> Stream.of(labels.split(", "))))
        .isNotEmpty()
        .isSubsetOf(scraped);
  }

  @Test
  void eachAlertIsTestedAndDocumented() throws IOException {
    List<String> alerts = Kit.values("alerts.yml", "alert");
    assertThat(found("alertname=\"(\\w+)\"", Files.readString(Kit.file("alerts-test.yml"))))
        .hasSameElementsAs(alerts);
    String page = Files.readString(Directories.project().resolve("docs/reference/metrics.md"));
    assertThat(found("\\| `(Lockstep\\w+)` \\|", page)).hasSameElementsAs(alerts);
  }

  private static List<String> found(String pattern, String text) {
    return Pattern.compile(pattern).matcher(text).results().map(match -> match.group(1)).toList();
  }
}
