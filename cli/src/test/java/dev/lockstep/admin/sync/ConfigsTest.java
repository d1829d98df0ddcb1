package dev.lockstep.admin.sync;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConfigsTest {
  private static final Server FROM = PlannerFixture.server("db1");
  private static final Server TO = PlannerFixture.server("db2");

  private static Configs configs(Map<String, String> settings) {
    SyncOptions options = new SyncOptions(FROM, List.of(), List.of(TO), settings, false, List.of());
    return Configs.typed(options, Map.of(), new KeptSecrets());
  }

  @ParameterizedTest
  @CsvSource({"source, source.json", "target-1, sink.json"})
  void areTunedAsTheShippedFilesAre(String name, String file) throws IOException {
    Map<String, String> shipped = new HashMap<>();
    new ObjectMapper()
        .readTree(Path.of("..", "config", file).toFile())
        .path("config")
        .forEachEntry((key, value) -> shipped.put(key, value.asText()));
    shipped.keySet().removeIf(key -> key.matches("(database|kafka)\\..*|topics?"));

    assertThat(configs(Map.of()).stored(name, FROM)).containsAllEntriesOf(shipped);
  }

  @ParameterizedTest
  @CsvSource({
    "checksum.interval.ms, true, false",
    "column.exclude.list, true, false",
    "producer.override.acks, true, false",
    "row.filter, false, true",
    "errors.tolerance, false, true",
    "max.connections, true, true",
    "kafka.security.protocol, true, true"
  })
  void aKeyWithoutWhoGoesToTheConnectorsThatKnowIt(String key, boolean source, boolean sink) {
    Configs configs = configs(Map.of(key, "x"));

    assertThat(configs.stored("source", FROM).containsKey(key)).isEqualTo(source);
    assertThat(configs.stored("target-1", TO).containsKey(key)).isEqualTo(sink);
  }

  @Test
  void theMostSpecificSettingWinsAndAnEmptyOneRemovesItsKey() {
    String key = "max.connections";
    Configs configs =
        configs(
            Map.of(key, "3", "sink/" + key, "4", "target-2/" + key, "5", "target-3/" + key, ""));

    assertThat(configs.stored("source", FROM)).containsEntry(key, "3");
    assertThat(configs.stored("target-1", TO)).containsEntry(key, "4");
    assertThat(configs.stored("target-2", TO)).containsEntry(key, "5");
    assertThat(configs.stored("target-3", TO)).doesNotContainKey(key);
  }

  @Test
  void storesNoSecretAndKeepsAGivenPlaceholder() {
    Configs configs =
        configs(
            Map.of(
                "database.ssl.keystore.password", "store-secret",
                "source/database.password", "${file:/run/db:password}"));

    assertThat(configs.stored("target-1", TO))
        .containsEntry("database.password", "${kept:user@db2:3306}")
        .doesNotContainValue("store-secret");
    assertThat(configs.stored("source", FROM))
        .containsEntry("database.password", "${file:/run/db:password}");
    assertThat(configs.local("source", FROM))
        .containsEntry("database.password", "secret-of-db1")
        .containsEntry("database.ssl.keystore.password", "store-secret");
  }

  @ParameterizedTest
  @CsvSource({
    "target1/row.filter, 'WHO is source, sink'",
    "force, Say whose force",
    "sink/topics, --set topic=NAME",
    "database.include.list, --from"
  })
  void refusesASettingThatCannotBeMeant(String entry, String message) {
    assertThatThrownBy(() -> configs(Map.of(entry, "x"))).hasMessageContaining(message);
  }
}
