package dev.lockstep.testbed.deployment;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Publisher;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.kafka.ConnectWorker;
import dev.lockstep.testbed.process.Child;
import dev.lockstep.testbed.process.Directories;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The zips, unpacked outside the checkout. */
class PackagesIT {
  private static final List<String> PLUGINS =
      List.of("source-connector", "sink-connector", "publish-connector", "avro-converter");
  private static final String VERSION = System.getProperty("lockstep.version");

  @TempDir static Path plugins;

  @BeforeAll
  static void unzipPlugins() throws IOException {
    for (String module : PLUGINS) {
      unzip(module, plugins);
    }
  }

  /** With each file's permissions, as {@code unzip} does. */
  private static void unzip(String module, Path into) throws IOException {
    Path file =
        Directories.project()
            .resolve("%s/target/lockstep-%s-%s.zip".formatted(module, module, VERSION));
    try (FileSystem zip =
            FileSystems.newFileSystem(file, Map.of("enablePosixFileAttributes", true));
        Stream<Path> entries = Files.walk(zip.getPath(""))) {
      for (Path entry : entries.filter(Files::isRegularFile).toList()) {
        Path to = into.resolve(entry.toString());
        Files.createDirectories(to.getParent());
        Files.copy(entry, to);
        Files.setPosixFilePermissions(to, Files.getPosixFilePermissions(entry));
      }
    }
  }

  @Test
  void theCommandRunsFromItsArchiveAndAccountsForEveryLibrary(@TempDir Path directory)
      throws IOException {
    unzip("cli", directory);
    Path home = directory.resolve("lockstep-cli-" + VERSION);
    Path link = Files.createSymbolicLink(directory.resolve("link"), home.resolve("bin/lockstep"));
    Child command =
        Child.start("lockstep", List.of(link.toString(), "--version"), directory.resolve("out"));
    command.awaitSuccess();
    assertThat(command.log()).contains("lockstep " + VERSION);
    assertThat(accountedLibraries(home)).contains("picocli", "jose4j");
  }

  @ParameterizedTest
  @FieldSource("PLUGINS")
  void hasAManifestWithItsNameAndVersion(String module) throws IOException {
    JsonNode manifest =
        new ObjectMapper()
            .readTree(plugins.resolve("lockstep-" + module + "/manifest.json").toFile());
    assertThat(manifest.path("name").asText()).isEqualTo("lockstep-" + module);
    assertThat(manifest.path("version").asText()).isEqualTo(VERSION);
    assertThat(manifest.path("component_types")).isNotEmpty();
  }

  /** The package's jars, each of which must be ours or in its NOTICE. */
  private static List<String> accountedLibraries(Path home) throws IOException {
    assertThat(home.resolve("LICENSE")).content().contains("Apache License");
    String notice = Files.readString(home.resolve("NOTICE"));
    List<String> libraries;
    try (Stream<Path> jars = Files.list(home.resolve("lib"))) {
      libraries = jars.map(jar -> jar.getFileName().toString().replaceAll("-\\d.*", "")).toList();
    }
    assertThat(libraries)
        .filteredOn(name -> !name.startsWith("lockstep-"))
        .isNotEmpty()
        .allSatisfy(name -> assertThat(notice).contains(name));
    return libraries;
  }

  @ParameterizedTest
  @FieldSource("PLUGINS")
  void accountsForEveryLibraryAndHoldsNoneOfTheWorkers(String module) throws IOException {
    Path home = plugins.resolve("lockstep-" + module);
    List<String> libraries = accountedLibraries(home);
    assertThat(libraries)
        .noneMatch(name -> name.matches("kafka.*|connect-.*|.*(slf4j|log4j|logback).*"));
    assertThat(libraries.contains("lockstep-common")).isEqualTo(!module.equals("avro-converter"));
    if (module.equals("avro-converter") || module.equals("publish-connector")) {
      assertThat(libraries).doesNotContain("mysql-connector-j");
      assertThat(home.resolve("licenses/avro/META-INF/NOTICE")).isNotEmptyFile();
    } else {
      assertThat(home.resolve("licenses/mysql-connector-j/LICENSE"))
          .content()
          .contains("Universal FOSS Exception");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"standalone", "distributed"})
  void runTheMainJobOnAStockWorker(String mode) {
    Map<String, String> settings = new HashMap<>(Shared.registry().converterConfig());
    settings.put("plugin.path", plugins.toString());
    try (ConnectWorker worker =
            mode.equals("standalone")
                ? ConnectWorker.standalone(Shared.kafka(), settings)
                : ConnectWorker.start(Shared.kafka(), settings);
        Pipeline pipeline = Pipeline.on(Shared.source(), Shared.target(), Shared.kafka(), worker)) {
      assertThat(worker.client().request("GET", "/", null).path("version").asText())
          .startsWith(System.getProperty("worker.version", ""));
      assertThat(worker.client().request("GET", "/connector-plugins?connectorsOnly=false", null))
          .filteredOn(plugin -> plugin.path("class").asText().startsWith("dev.lockstep."))
          .extracting(
              plugin -> plugin.path("type").asText() + " " + plugin.path("version").asText())
          .containsExactlyInAnyOrder(
              "source " + VERSION, "source " + VERSION, "sink " + VERSION, "converter " + VERSION);

      pipeline
          .sourceConfig("value.converter", null)
          .sinkConfig("value.converter", null)
          .sql(
              "CREATE TABLE t (id INT PRIMARY KEY, v TEXT)",
              "INSERT INTO t VALUES (1, 'é'), (2, 'b')")
          .start()
          .awaitVerified();
      worker.restart();
      if (mode.equals("standalone")) {
        // Such a worker keeps offsets, but not the connectors that came over REST.
        Stream.of(pipeline.sourceConnector(), pipeline.sink().connector())
            .forEach(connector -> worker.client().create(connector.name(), connector.config()));
      }
      pipeline
          .sql(
              "ALTER TABLE t ADD n INT",
              "SET binlog_transaction_compression = ON",
              "UPDATE t SET n = id",
              "DELETE FROM t WHERE id = 2")
          .awaitEqual();
      Publisher publisher =
          Publisher.of(pipeline, "pub")
              .set("input.schema.registry.url", Shared.registry().url())
              .set("value.converter", "org.apache.kafka.connect.json.JsonConverter");
      assertThat(publisher.start().await("t", 6).get(2)).hasToString("u {id:1,v:é,n:1}");
    }
  }
}
