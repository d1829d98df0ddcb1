package dev.lockstep.testbed.upgrade;

import dev.lockstep.testbed.process.Directories;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * The files that a release left in the middle of a copy. A placeholder of the same length stands in
 * them for the pipeline's database, after which its topic and connectors are named too.
 */
record Fixture(String version, String database) {
  static final Path ROOT = Directories.project().resolve("testbed/src/test/resources/upgrade");
  static final String RECORDS = "records.jsonl";
  static final String OFFSET = "offset.json";
  static final String SOURCE = "source.sql";
  static final String TARGET = "target.sql";
  private static final String PLACEHOLDER = "dbXXXX";

  String read(String file) throws IOException {
    return Files.readString(ROOT.resolve(version).resolve(file)).replace(PLACEHOLDER, database);
  }

  void write(String file, String text) throws IOException {
    Files.writeString(
        Files.createDirectories(ROOT.resolve(version)).resolve(file),
        text.replace(database, PLACEHOLDER) + "\n");
  }
}
