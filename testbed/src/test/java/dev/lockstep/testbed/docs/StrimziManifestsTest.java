package dev.lockstep.testbed.docs;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import dev.lockstep.testbed.process.Directories;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** No test has Kubernetes, so this keeps the manifests in step with the files that tests do run. */
class StrimziManifestsTest {
  private static final ObjectMapper YAML_OR_JSON = new YAMLMapper();

  @ParameterizedTest
  @ValueSource(strings = {"source", "sink", "publish"})
  void aConnectorHasTheShippedClassAndKeysAndItsClusterHasItsPlugin(String name)
      throws IOException {
    JsonNode shipped = read(name + ".json").path("config");
    JsonNode connector = read("strimzi/" + name + ".yaml");
    JsonNode cluster = read("strimzi/connect.yaml");

    assertThat(connector.at("/spec/class")).isEqualTo(shipped.path("connector.class"));
    List<String> keys = new ArrayList<>(List.of("connector.class"));
    connector.at("/spec/config").fieldNames().forEachRemaining(keys::add);
    assertThat(shipped.fieldNames()).toIterable().hasSameElementsAs(keys);
    assertThat(connector.findValue("strimzi.io/cluster")).isEqualTo(cluster.at("/metadata/name"));
    assertThat(cluster.findValuesAsText("url"))
        .anyMatch(url -> url.contains("/lockstep-" + name + "-connector-"));
  }

  private static JsonNode read(String file) throws IOException {
    return YAML_OR_JSON.readTree(Directories.project().resolve("config/" + file).toFile());
  }
}
