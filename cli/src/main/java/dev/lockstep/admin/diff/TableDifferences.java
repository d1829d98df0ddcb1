package dev.lockstep.admin.diff;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How a target's table differs from the source's. The component names are part of the JSON output.
 *
 * @param unsettled how many rows changed too often to be compared
 * @param withheld the columns that were left out because the target lacks them
 * @param rows the first rows that differ; rows without a key are only counted
 * @param error why the table could not be compared
 */
public record TableDifferences(
    String sink,
    String database,
    String table,
    long missing,
    long extra,
    long changed,
    long unsettled,
    List<String> withheld,
    List<Difference> rows,
    @Nullable String error) {
  public record Difference(How kind, String key) {}

  public enum How {
    MISSING,
    EXTRA,
    CHANGED
  }

  public boolean differs() {
    return missing + extra + changed > 0;
  }

  public boolean fullyCompared() {
    return error == null && unsettled == 0;
  }
}
