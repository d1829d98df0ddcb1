package dev.lockstep.testbed.demo;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.table.Names;
import dev.lockstep.testbed.server.MySqlServer;
import dev.lockstep.testbed.workload.Workload;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/** Loads a user's SQL files into the source. */
final class Dump {
  private static final String DEFAULT_DATABASE = "demo";
  private static final String TOUCH =
      "UPDATE IGNORE %s.%s SET %s = NOW() WHERE RAND() < 0.01 LIMIT 10";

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
    if (!databases.contains(DEFAULT_DATABASE)) {
      // No target gets a database without tables, and the way back of a cut-over would need it.
      source.execute("DROP DATABASE IF EXISTS " + DEFAULT_DATABASE);
    }
    return databases;
  }

  /**
   * Keeps touching random rows of the tables that have an {@code ON UPDATE CURRENT_TIMESTAMP}
   * column, which is the one write that suits any schema. A trigger might refuse it, so tables with
   * an update trigger are left alone.
   */
  static Workload touchRows(MySqlServer source) {
    List<String> updates =
        source
            .query(
                """
                SELECT table_schema AS db, table_name AS tab, column_name AS col
                FROM information_schema.columns JOIN information_schema.tables
                  USING (table_schema, table_name)
                WHERE engine = 'InnoDB' AND extra LIKE '%on update%'
                  AND table_schema NOT IN ('mysql', 'sys')
                  AND (table_schema, table_name) NOT IN (
                    SELECT event_object_schema, event_object_table
                    FROM information_schema.triggers WHERE event_manipulation = 'UPDATE')
                """)
            .stream()
            .map(row -> row.values().stream().map(name -> Names.quote(requireNonNull(name))))
            .map(names -> TOUCH.formatted(names.toArray()))
            .toList();
    return Workload.of(
        source,
        3,
        Duration.ofMillis(50),
        random -> updates.isEmpty() ? "DO 0" : updates.get(random.nextInt(updates.size())));
  }
}
