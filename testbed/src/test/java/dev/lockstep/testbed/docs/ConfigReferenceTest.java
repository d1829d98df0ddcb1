package dev.lockstep.testbed.docs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.publish.config.PublishConfig;
import dev.lockstep.sink.config.SinkConfig;
import dev.lockstep.source.config.SourceConfig;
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

/**
 * Keeps docs/reference/configuration.md equal to the definitions. {@code -Ddocs=write} rewrites it.
 */
class ConfigReferenceTest {
  private static final String INTRODUCTION =
      """
      # Configuration

      <!-- Generated from ConfigDef: mvn -Dquick test -Dtest=ConfigReferenceTest -Ddocs=write -->

      A first config needs only the required keys, `database.password`, and for a sink `topics`, which names exactly one topic. A source and its sinks
      must use the same `value.converter`, and none takes `transforms`. A sink with `value.converter.schemas.enable=false` reads JSON with and without
      schemas. To change between JSON and Avro, give the source a new `topic`, and have new sinks [adopt](../guide/migrate.md#fill-the-target) the targets.

      Connect accepts any key, so Lockstep's validation rejects those that are probably mistakes: a near miss such as `table.exlude.list`, a key of another
      Lockstep connector, or a key of Debezium's that decides where data goes. Any other unknown key gets a warning in the log.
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
            + table(
                "Source and sink",
                "These keys mean the same on both.",
                source.values().stream().filter(shared))
            + table(
                "Source",
                "Its `connector.class` is `dev.lockstep.source.LockstepSourceConnector`.",
                source.values().stream().filter(shared.negate()))
            + table(
                "Sink",
                "Its `connector.class` is `dev.lockstep.sink.LockstepSinkConnector`.",
                sink.values().stream().filter(shared.negate()))
            + table(
                "Publisher",
                "Its `connector.class` is `dev.lockstep.publish.LockstepPublishConnector`.",
                PublishConfig.definition().configKeys().values().stream());
    Path page = Directories.project().resolve("docs/reference/configuration.md");
    if ("write".equals(System.getProperty("docs"))) {
      Files.writeString(page, reference);
    }
    assertThat(Files.readString(page)).isEqualTo(reference);
  }

  private static String table(String title, String introduction, Stream<ConfigDef.ConfigKey> keys) {
    return "\n## %s\n\n%s\n\n| key | default | meaning |\n|---|---|---|\n"
            .formatted(title, introduction)
        + keys.filter(key -> !key.internalConfig)
            .map(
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
