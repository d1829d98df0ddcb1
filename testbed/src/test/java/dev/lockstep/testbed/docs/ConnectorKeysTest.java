package dev.lockstep.testbed.docs;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.lockstep.common.config.UnknownKeys;
import dev.lockstep.common.mysql.Problem;
import dev.lockstep.publish.config.PublishConfig;
import dev.lockstep.sink.config.SinkConfig;
import dev.lockstep.source.config.SourceConfig;
import dev.lockstep.testbed.process.Directories;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.ConfigDef;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** {@link UnknownKeys} against both connectors' definitions, which only this module has. */
class ConnectorKeysTest {
  private static final ConfigDef SOURCE = SourceConfig.definition();
  private static final ConfigDef SINK = SinkConfig.definition();

  @Test
  void eachConnectorRejectsTheKeysOfTheOther() {
    SOURCE.names().stream()
        .filter(key -> !SINK.names().contains(key) && !SOURCE.configKeys().get(key).internalConfig)
        .forEach(
            key -> assertThat(advice(SINK, key, "1")).contains(key + " is a key of the source"));
    SINK.names().stream()
        .filter(key -> !SOURCE.names().contains(key) && !SINK.configKeys().get(key).internalConfig)
        .forEach(
            key -> assertThat(advice(SOURCE, key, "1")).contains(key + " is a key of the sink"));
  }

  @ParameterizedTest
  @CsvSource({
    "table.exlude.list, table.exclude.list",
    "table.inlcude.list, table.include.list",
    "Table.Exclude.List, table.exclude.list",
    "TABLE_EXCLUDE_LIST, table.exclude.list",
    "table-exclude-list, table.exclude.list",
    "tableExcludeList, table.exclude.list",
    "'table.exclude.list ', table.exclude.list",
    "exclude.table.list, table.exclude.list",
    "tables.exclude, table.exclude.list",
    "retry.timeout.seconds, retry.timeout.ms",
    "froce, force",
    "Kafka.security.protocol, kafka.security.protocol",
    "kafak.security.protocol, kafka.security.protocol",
    "table.whitelist, table.include.list",
    "table.blacklist, table.exclude.list",
    "connection.url, database.hostname",
    "connection.password, database.password",
    "database.ssl.truststore, database.ssl.truststore.location",
    "database.exclude.list, Leave them out",
    "table.name.format, database.rename",
    "column.exlude.list, column.exclude.list",
    "column.whitelist, no such setting",
    "column.mask.with.12.chars, no such setting",
    "column.mask.hash.SHA-256.with.salt.abc, no such setting",
    "fields.whitelist, no such setting",
    "snapshot.mode, first.copy=on_request",
    "delete.enabled, no such setting"
  })
  void rejectsAKeyThatWouldBeIgnoredAndNamesOurs(String key, String expected) {
    for (ConfigDef definition : List.of(SOURCE, SINK)) {
      assertThat(advice(definition, key, "secret")).contains(expected).doesNotContain("secret");
    }
  }

  @ParameterizedTest
  @CsvSource({
    "snapshot.mode, ' Initial '",
    "delete.enabled, true",
    "pk.mode, record_key",
    "database.server.id, 5",
    "poll.interval.ms, 10",
    "schema.history.internal.kafka.topic, history",
    "source, billing"
  })
  void onlyWarnsOfAKeyThatChangesNothing(String key, String value) {
    assertThat(UnknownKeys.in(Map.of(key, value), SOURCE))
        .isEqualTo(new UnknownKeys(List.of(), List.of(key)));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "name",
        "connector.class",
        "connector.plugin.version",
        "tasks.max",
        "tasks.max.enforce",
        "key.converter",
        "value.converter.schema.registry.url",
        "header.converter.plugin.version",
        "transforms",
        "predicates.p.type",
        "config.action.reload",
        "errors.retry.timeout",
        "errors.deadletterqueue.topic.name",
        "producer.override.acks",
        "consumer.override.group.id",
        "admin.override.sasl.mechanism",
        "topic.creation.groups",
        "exactly.once.support",
        "transaction.boundary.interval.ms",
        "offsets.storage.topic",
        "topics",
        "topics.regex",
        "kafka.bootstrap.server"
      })
  void passesOverTheKeysOfConnectAndKafka(String key) {
    for (ConfigDef definition : List.of(SOURCE, SINK)) {
      assertKnown(Map.of(key, "x"), definition);
    }
  }

  @Test
  void aKeyOfAnotherProductIsOursOnceItIsDefined() {
    ConfigDef later =
        SinkConfig.definition()
            .define("fields.whitelist", ConfigDef.Type.LIST, ConfigDef.Importance.LOW, "");
    assertKnown(Map.of("fields.whitelist", "a"), later);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "source",
        "sink",
        "publish",
        "compose/shop-source",
        "compose/shop-sink-a",
        "compose/shop-sink-b"
      })
  void theShippedConfigsHaveNoUnknownKey(String name) throws IOException {
    JsonNode file =
        new ObjectMapper()
            .readTree(Directories.project().resolve("config/" + name + ".json").toFile());
    Map<String, String> config = new HashMap<>();
    (file.has("config") ? file.get("config") : file)
        .forEachEntry((key, value) -> config.put(key, value.asText()));
    assertKnown(
        config,
        name.equals("publish")
            ? PublishConfig.definition()
            : name.contains("source") ? SOURCE : SINK);
  }

  private static void assertKnown(Map<String, String> config, ConfigDef definition) {
    assertThat(UnknownKeys.in(config, definition)).isEqualTo(new UnknownKeys(List.of(), List.of()));
  }

  private static String advice(ConfigDef definition, String key, String value) {
    List<Problem> mistakes = UnknownKeys.in(Map.of(key, value), definition).mistakes();
    assertThat(mistakes).extracting(Problem::key).containsExactly(key);
    return mistakes.get(0).message();
  }
}
