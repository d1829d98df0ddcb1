package dev.lockstep.testbed.upgrade;

import dev.lockstep.testbed.process.Directories;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/**
 * A folder with the servers, topics and offsets that a release left behind in one scenario.
 *
 * @param release its commit, since two releases may have the same version number
 */
record Fixture(String release, String scenario) {
  static final String SOURCE = "source.sql";
  static final String TARGET = "target.sql";
  static final String RECORDS = "records.jsonl";
  static final String REQUESTS = "requests.jsonl";
  static final String OFFSET = "offset.json";
  static final String PUBLISHER_OFFSET = "publisher-offset.json";
  static final String HISTORY = "history.jsonl";
  static final String EVENTS = "events.jsonl";

  private static final Path ROOT =
      Directories.project().resolve("testbed/src/test/resources/upgrade");

  /** The releases of which this scenario was recorded. */
  static List<String> releasesWith(String scenario) throws IOException {
    try (Stream<Path> releases = Files.list(ROOT)) {
      return releases
          .filter(release -> Files.isDirectory(release.resolve(scenario)))
          .map(release -> release.getFileName().toString())
          .toList();
    }
  }

  /** Topics and connectors are named after it, and the stored hash of a shape depends on it. */
  String database() {
    return scenario + "_" + release;
  }

  private Path folder() {
    return ROOT.resolve(release).resolve(scenario);
  }

  String read(String file) throws IOException {
    return Files.readString(folder().resolve(file));
  }

  List<String> lines(String file) throws IOException {
    return read(file).lines().filter(line -> !line.isEmpty()).toList();
  }

  void write(String file, List<String> lines) throws IOException {
    Files.write(Files.createDirectories(folder()).resolve(file), lines);
  }
}
