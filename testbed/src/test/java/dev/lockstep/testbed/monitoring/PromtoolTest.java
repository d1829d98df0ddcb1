package dev.lockstep.testbed.monitoring;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.lockstep.testbed.process.Child;
import dev.lockstep.testbed.process.Directories;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIf;
import org.junit.jupiter.api.io.TempDir;

@EnabledIf(
    value = "isInstalled",
    disabledReason = "Found no promtool on the PATH. It comes with Prometheus; .ci/run fetches it.")
class PromtoolTest {
  static boolean isInstalled() {
    return Stream.of(System.getenv("PATH").split(File.pathSeparator))
        .anyMatch(directory -> Files.isExecutable(Path.of(directory, "promtool")));
  }

  @Test
  void theAlertsAreWellFormed() {
    assertThat(promtool("check", Kit.file("alerts.yml"))).contains("SUCCESS");
  }

  @Test
  void eachAlertFiresOnlyWhenItShould() {
    assertThat(promtool("test", Kit.file("alerts-test.yml"))).contains("SUCCESS");
  }

  @Test
  void theDashboardsQueriesAreWellFormed(@TempDir Path directory) throws IOException {
    List<String> queries = Kit.values("dashboard.json", "expr");
    List<Map<String, String>> rules =
        queries.stream()
            .map(query -> Map.of("record", "query" + queries.indexOf(query), "expr", query))
            .toList();
    Path file = directory.resolve("queries.json");
    new ObjectMapper()
        .writeValue(
            file.toFile(), Map.of("groups", List.of(Map.of("name", "all", "rules", rules))));
    assertThat(queries).isNotEmpty();
    assertThat(promtool("check", file)).contains("SUCCESS: " + queries.size() + " rules");
  }

  private static String promtool(String action, Path rules) {
    Child child =
        Child.start(
            "promtool",
            List.of("promtool", action, "rules", rules.toString()),
            Directories.fresh("promtool").resolve("output.log"));
    child.awaitSuccess();
    return child.log();
  }
}
