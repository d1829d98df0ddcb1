package dev.lockstep.testbed.docs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.sink.SinkConfig;
import dev.lockstep.source.SourceConfig;
import dev.lockstep.testbed.process.Directories;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.config.ConfigDef;
import org.junit.jupiter.api.Test;

/** Keeps docs/configuration.md equal to the definitions. {@code -Ddocs=write} rewrites it. */
class ConfigReferenceTest {
  private static final String INTRODUCTION =
      """
      # Configuration

      <!-- Generated from ConfigDef: mvn -Dquick test -Dtest=ConfigReferenceTest -Ddocs=write -->

      A first config needs only the keys marked required, `database.password`, and for a sink `topics`, which names
      exactly one topic. Both connectors must use the same `value.converter`, and neither takes `transforms`.
      """;

  @Test
  void theReferenceIsWhatTheDefinitionsSay() throws IOException {
    Map<String, ConfigDef.ConfigKey> source = SourceConfig.definition().configKeys();
    Map<String, ConfigDef.ConfigKey> sink = SinkConfig.definition().configKeys();
    Predicate<ConfigDef.ConfigKey> shared =
        key ->
            Stream.of(source, sink)
                .map(keys -> keys.get(key.name))
                .allMatch(same -> same != null && same.documentation.equals(key.documentation));
    String reference =
        INTRODUCTION
            + table("Both connectors", source.values().stream().filter(shared))
            + table(
                "`dev.lockstep.source.LockstepSourceConnector`",
                source.values().stream().filter(shared.negate()))
            + table(
                "`dev.lockstep.sink.LockstepSinkConnector`",
                sink.values().stream().filter(shared.negate()));
    Path page = Directories.project().resolve("docs/configuration.md");
    if ("write".equals(System.getProperty("docs"))) {
      Files.writeString(page, reference);
    }
    assertThat(Files.readString(page)).isEqualTo(reference);
  }

  private static String table(String title, Stream<ConfigDef.ConfigKey> keys) {
    return "\n## %s\n\n| key | default | meaning |\n|---|---|---|\n".formatted(title)
        + keys.map(
                key ->
                    "| `%s` | %s | %s |\n".formatted(key.name, defaultOf(key), key.documentation))
            .collect(Collectors.joining());
  }

  private static String defaultOf(ConfigDef.ConfigKey key) {
    if (!key.hasDefault()) {
      return "required";
    }
    String text =
        key.defaultValue == null ? "" : ConfigDef.convertToString(key.defaultValue, key.type);
    return text.isEmpty() || key.type == ConfigDef.Type.PASSWORD ? "none" : "`" + text + "`";
  }
}
