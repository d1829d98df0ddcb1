package dev.lockstep.testbed.monitoring;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import dev.lockstep.testbed.process.Directories;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** The files in {@code config/monitoring}. */
final class Kit {
  private static final ObjectMapper YAML_OR_JSON = new YAMLMapper();

  private Kit() {}

  static Path file(String name) {
    return Directories.project().resolve("config/monitoring").resolve(name);
  }

  /** The text of each field of this name, at any depth. */
  static List<String> values(String file, String field) throws IOException {
    return YAML_OR_JSON.readTree(file(file).toFile()).findValuesAsText(field);
  }
}
