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

/** Keeps docs/configuration.md equal to the definitions. {@code -Ddocs=write} rewrites it. */
class ConfigReferenceTest {
  private static final String INTRODUCTION =
      """
      # Configuration

      <!-- Generated from ConfigDef: mvn -Dquick test -Dtest=ConfigReferenceTest -Ddocs=write -->

      A first config needs only the keys marked required, `database.password`, and for a sink `topics`, which names
      exactly one topic. Source and sink must use the same `value.converter`, and neither takes `transforms`. A sink whose `JsonConverter` has
      `value.converter.schemas.enable=false` reads JSON with and without schemas, so use that where the source's setting has changed. To change
      between JSON and Avro, give the source a new `topic`, and have new sinks [adopt](migrating.md) their targets.

      Connect accepts any key, so Lockstep checks the ones that it does not know:

      | key | validation |
      |---|---|
      | a near miss of a key below, such as `table.exlude.list` or `TABLE_EXCLUDE_LIST` | rejects it, and names the key |
      | a key of another Lockstep connector | rejects it |
      | a key of Debezium or a JDBC connector that decides what goes where, such as `message.key.columns` or `table.name.format` | rejects it, unless its value is what Lockstep does anyway, as `snapshot.mode=initial` is |
      | Connect's own keys, such as [`topic.creation.*`](deployment.md#the-topic), and `kafka.*` | leaves them to Connect and Kafka |
      | any other | accepts it; the log has a warning |

      Validation also rejects an empty `stop.before.*`, and a `database.rename` that names a table. A config that is already
      stored starts with any of these, and logs a warning. A standalone worker validates its files at every start.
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
            + table("Source and sink", source.values().stream().filter(shared))
            + table(
                "`dev.lockstep.source.LockstepSourceConnector`",
                source.values().stream().filter(shared.negate()))
            + table(
                "`dev.lockstep.sink.LockstepSinkConnector`",
                sink.values().stream().filter(shared.negate()))
            + table(
                "`dev.lockstep.publish.LockstepPublishConnector`",
                PublishConfig.definition().configKeys().values().stream());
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
