package dev.lockstep.testbed.demo;

import dev.lockstep.testbed.server.MySqlServer;
import java.nio.file.Path;
import java.util.List;

/** Loads a user's SQL files into the source. */
final class Dump {
  private static final String DEFAULT_DATABASE = "demo";

  private Dump() {}

  /** Returns the databases that have tables afterwards. */
  static List<String> load(MySqlServer source, List<Path> files) {
    for (Path file : files) {
      System.out.println("Loading " + file);
      source.execute("CREATE DATABASE IF NOT EXISTS " + DEFAULT_DATABASE);
      try {
        source.script(DEFAULT_DATABASE, file);
      } catch (IllegalStateException e) {
        throw new IllegalStateException(
            "Could not load %s. Files run in the order given, so name the schema first.\n%s"
                .formatted(file, e.getMessage()),
            e);
      }
    }
    List<String> databases =
        source.column(
            """
            SELECT DISTINCT table_schema FROM information_schema.tables
            WHERE table_type = 'BASE TABLE'
              AND table_schema NOT IN ('mysql', 'sys', 'performance_schema') ORDER BY 1
            """);
    if (databases.isEmpty()) {
      throw new IllegalStateException("The files created no table, so there is nothing to copy.");
    }
    return databases;
  }
}
