package dev.lockstep.testbed.compare;

import dev.lockstep.testbed.server.MySqlServer;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;

/** Whether a target database equals a source database: tables, definitions, and rows by bytes. */
public record Comparison(int tables, long rows, List<String> differences) {
  private static final int MOST_DIFFERENCES = 20;

  /** Neither database may change meanwhile. */
  public static Comparison of(
      MySqlServer source, String sourceDatabase, MySqlServer target, String targetDatabase) {
    return of(source, sourceDatabase, target, targetDatabase, table -> true);
  }

  /** Looks, on both sides, only at the tables whose names pass the filter. */
  public static Comparison of(
      MySqlServer source,
      String sourceDatabase,
      MySqlServer target,
      String targetDatabase,
      Predicate<String> filter) {
    return of(source, sourceDatabase, target, targetDatabase, filter, true);
  }

  /** Unless {@code virtualToo}, the values of virtual columns are not read. */
  public static Comparison of(
      MySqlServer source,
      String sourceDatabase,
      MySqlServer target,
      String targetDatabase,
      Predicate<String> filter,
      boolean virtualToo) {
    List<String> sourceTables = source.tables(sourceDatabase).stream().filter(filter).toList();
    List<String> targetTables = target.tables(targetDatabase).stream().filter(filter).toList();
    List<String> differences = new ArrayList<>(unshared("table ", sourceTables, targetTables));
    long rows = 0;
    try (Side from = new Side(source, sourceDatabase);
        Side to = new Side(target, targetDatabase)) {
      Definitions fromDefinitions = new Definitions(from);
      Definitions toDefinitions = new Definitions(to);
      for (String table : sourceTables.stream().filter(targetTables::contains).toList()) {
        List<String> found =
            unshared(table + ": ", fromDefinitions.of(table), toDefinitions.of(table));
        if (found.isEmpty()) {
          Rows comparison = new Rows(table, from.columns(table, virtualToo));
          found = comparison.differences(from, to);
          rows += comparison.sourceRows();
        }
        differences.addAll(found);
      }
    } catch (SQLException e) {
      throw new IllegalStateException("Could not compare " + sourceDatabase, e);
    }
    return new Comparison(
        sourceTables.size(), rows, differences.stream().limit(MOST_DIFFERENCES).toList());
  }

  private static List<String> unshared(
      String prefix, Collection<String> source, Collection<String> target) {
    Set<String> all = new TreeSet<>(source);
    all.addAll(target);
    return all.stream()
        .filter(item -> source.contains(item) != target.contains(item))
        .map(
            item ->
                prefix + item + " is only on the " + (source.contains(item) ? "source" : "target"))
        .toList();
  }

  public boolean isEqual() {
    return differences.isEmpty();
  }

  /** Throws with the first differences, if there are any. */
  public Comparison requireEqual() {
    if (!isEqual()) {
      throw new AssertionError("The target differs:\n  " + String.join("\n  ", differences));
    }
    return this;
  }
}
