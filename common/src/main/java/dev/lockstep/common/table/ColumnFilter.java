package dev.lockstep.common.table;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import dev.lockstep.common.Refusal;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The patterns of {@code column.exclude.list}. Each must match the whole of {@code
 * db.table.column}, in any letter case, and covers a table's {@link ShadowTables} too.
 */
public final class ColumnFilter {
  public static final ColumnFilter NONE = new ColumnFilter(List.of());

  private static final Pattern WORD = Pattern.compile("(?U)\\w+");

  private final List<Pattern> patterns;

  @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
  public ColumnFilter(List<String> patterns) {
    this.patterns =
        patterns.stream()
            .map(String::strip)
            .filter(pattern -> !pattern.isEmpty())
            .map(
                pattern ->
                    Pattern.compile(
                        pattern, Pattern.DOTALL | Pattern.CASE_INSENSITIVE | Pattern.UNICODE_CASE))
            .toList();
  }

  @JsonValue
  public List<String> patterns() {
    return patterns.stream().map(Pattern::pattern).toList();
  }

  public boolean isEmpty() {
    return patterns.isEmpty();
  }

  public boolean excludes(TableId table, String column) {
    return patterns.stream().anyMatch(pattern -> matches(pattern, table, column));
  }

  /** Those of a table's columns that are excluded. */
  public List<String> among(TableId table, List<String> columns) {
    return isEmpty()
        ? List.of()
        : columns.stream().filter(column -> excludes(table, column)).toList();
  }

  private static boolean matches(Pattern pattern, TableId table, String column) {
    return ShadowTables.withOriginals(table).stream()
        .anyMatch(name -> pattern.matcher(name.dotted() + '.' + column).matches());
  }

  /**
   * A message for each pattern that matches none of these tables' columns. An empty list stands for
   * columns that are not known.
   */
  public List<String> unmatched(Map<TableId, List<String>> tables) {
    return patterns.stream()
        .filter(
            pattern ->
                tables.entrySet().stream()
                    .noneMatch(
                        table ->
                            (table.getValue().isEmpty() && mayCover(pattern, table.getKey()))
                                || table.getValue().stream()
                                    .anyMatch(column -> matches(pattern, table.getKey(), column))))
        .map(
            pattern ->
                "The pattern '%s' of column.exclude.list matches no column. It must match the whole of db.table.column by the source's names, such as shop\\.users\\.password. Correct it or remove it."
                    .formatted(pattern))
        .toList();
  }

  /**
   * Refuses a new name for a table, under which one of these columns would no longer be excluded.
   */
  public void requireCovered(TableId from, TableId to, List<String> columns) {
    columns.forEach(column -> requireCovered(from, column, to, column));
  }

  /** The same where the table may have had other columns than these, when it was renamed. */
  public void requireSurelyCovered(TableId from, TableId to, List<String> columns) {
    requireCovered(from, to, columns);
    requireCovered(
        from,
        to,
        patterns().stream()
            .flatMap(pattern -> WORD.matcher(pattern).results())
            .map(MatchResult::group)
            .toList());
    if (mayCover(from) && !mayCover(to)) {
      throw uncovered(from.dotted(), to.dotted());
    }
  }

  public void requireCovered(TableId from, String column, TableId to, String newName) {
    if (excludes(from, column) && !excludes(to, newName)) {
      throw uncovered(from.dotted() + '.' + column, to.dotted() + '.' + newName);
    }
  }

  private boolean mayCover(TableId table) {
    return patterns.stream().anyMatch(pattern -> mayCover(pattern, table));
  }

  private static boolean mayCover(Pattern pattern, TableId table) {
    return ShadowTables.withOriginals(table).stream()
        .map(name -> pattern.matcher(name.dotted() + '.'))
        .anyMatch(start -> start.matches() || start.hitEnd());
  }

  private static Refusal uncovered(String from, String to) {
    return new Refusal(
        "The source has renamed %s to %s, which column.exclude.list does not cover. No value has gone out under the new name. Widen the pattern so that it matches both names, as shop\\.users\\.(password|pw) does."
            .formatted(from, to));
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof ColumnFilter that && patterns().equals(that.patterns());
  }

  @Override
  public int hashCode() {
    return patterns().hashCode();
  }

  @Override
  public String toString() {
    return patterns().toString();
  }
}
