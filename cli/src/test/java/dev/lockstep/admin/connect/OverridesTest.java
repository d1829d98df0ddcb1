package dev.lockstep.admin.connect;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.admin.Configs;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class OverridesTest {
  @TempDir Path directory;

  private static String resolved(Configs configs, String value) throws Exception {
    return configs.sink("sink", Map.of("key", value)).cluster().sinks().get(0).setting("key", "");
  }

  @Test
  void fillsThePlaceholdersOfEachProvider() throws Exception {
    Configs configs = new Configs(directory);
    configs.variables.put("A", "$1\\");
    Path file = Files.writeString(directory.resolve("secrets"), "b=two");
    Files.writeString(directory.resolve("c"), "three");

    String value =
        "${env:A} ${file:%1$s:b} ${dir:%2$s:c} ${directory:%2$s:c}".formatted(file, directory);

    assertThat(resolved(configs, value)).isEqualTo("$1\\ two three three");
    assertThat(configs.questions).isEmpty();
  }

  @Test
  void leavesASecretThatLooksLikeAPlaceholder() throws Exception {
    Configs configs = new Configs(directory);
    configs.variables.putAll(Map.of("A", "${env:B}", "B", "other"));

    assertThat(resolved(configs, "${env:A}")).isEqualTo("${env:B}");
    assertThat(configs.questions).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"${env:UNSET}", "${vault:a:b}", "${file:%s/none:a}", "${dir:%s:none}"})
  void asksForWhatOnlyTheWorkerHas(String placeholder) throws Exception {
    Configs configs = new Configs(directory);

    assertThat(resolved(configs, placeholder.formatted(directory))).isEqualTo("typed");
    assertThat(configs.questions).singleElement().asString().endsWith("} of sink 'sink'");
  }
}
