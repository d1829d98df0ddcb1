package dev.lockstep.common.table;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The patterns of {@code column.exclude.list} and {@code column.include.list}. Each must match the
 * whole of {@code db.table.column}, in any letter case, and covers a table's {@link ShadowTables}
 * too. The include list restricts only the tables that it names, and the exclude list wins over it.
 */
public final class ColumnFilter {
  public static final ColumnFilter NONE = new ColumnFilter(List.of(), List.of());

  private static final Pattern WORD = Pattern.compile("(?U)\\w+");

  private final List<Pattern> exclude;
  private final List<Pattern> include;
  private final Map<TableId, Boolean> restricted = new ConcurrentHashMap<>();

  public ColumnFilter(List<String> exclude, List<String> include) {
    this.exclude = compile(exclude);
    this.include = compile(include);
  }

  @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
  static ColumnFilter read(JsonNode json) {
    return json.isArray()
        ? new ColumnFilter(texts(json), List.of())
        : new ColumnFilter(texts(json.required("exclude")), texts(json.required("include")));
  }

  private static List<String> texts(JsonNode array) {
    return Stream.iterate(0, i -> i < array.size(), i -> i + 1)
        .map(i -> array.required(i).asText())
        .toList();
  }

  /** A filter without an include list is written as the array of its exclude patterns. */
  @JsonValue
  Object written() {
    return include.isEmpty() ? exclude() : new Lists(exclude(), include());
  }

  private record Lists(List<String> exclude, List<String> include) {}

  private static List<Pattern> compile(List<String> patterns) {
    int flags = Pattern.DOTALL | Pattern.CASE_INSENSITIVE | Pattern.UNICODE_CASE;
    return patterns.stream()
        .map(String::strip)
        .filter(pattern -> !pattern.isEmpty())
        .map(pattern -> Pattern.compile(pattern, flags))
        .toList();
  }

  public List<String> exclude() {
    return exclude.stream().map(Pattern::pattern).toList();
  }

  public List<String> include() {
    return include.stream().map(Pattern::pattern).toList();
  }

  public boolean isEmpty() {
    return exclude.isEmpty() && include.isEmpty();
  }

  /** This filter with more exclude patterns. */
  public ColumnFilter excluding(List<String> patterns) {
    return patterns.isEmpty()
        ? this
        : new ColumnFilter(
            Stream.concat(exclude().stream(), patterns.stream()).toList(), include());
  }

  public boolean excludes(TableId table, String column) {
    return anyMatches(exclude, table, column)
        || (restricts(table) && !anyMatches(include, table, column));
  }

  /** Those of a table's columns that are excluded. */
  public List<String> among(TableId table, List<String> columns) {
    return isEmpty()
        ? List.of()
        : columns.stream().filter(column -> excludes(table, column)).toList();
  }

  /**
   * Whether the include list names the table. A regular expression cannot be cut into a table's
   * part and a column's, so each word of a pattern is tried as the column. The answer thus does not
   * depend on which columns the table has today.
   */
  public boolean restricts(TableId table) {
    return !include.isEmpty() && restricted.computeIfAbsent(table, this::isNamed);
  }

  private boolean isNamed(TableId table) {
    return include.stream().anyMatch(pattern -> spelledIn(pattern, table).findAny().isPresent());
  }

  /** The columns of a table that the exclude list spells out, whether or not the table has them. */
  public List<String> spelledFor(TableId table) {
    return exclude.stream().flatMap(pattern -> spelledIn(pattern, table)).toList();
  }

  private static Stream<String> spelledIn(Pattern pattern, TableId table) {
    return WORD.matcher(pattern.pattern() + " x")
        .results()
        .map(MatchResult::group)
        .filter(word -> matches(pattern, table, word));
  }

  /** The include patterns that match the column. */
  public List<String> including(ColumnId column) {
    return include.stream()
        .filter(pattern -> matches(pattern, column.table(), column.name()))
        .map(Pattern::pattern)
        .toList();
  }

  /** Whether an include pattern matches one of these columns. */
  public boolean includesAny(TableId table, List<String> columns) {
    return columns.stream().anyMatch(column -> anyMatches(include, table, column));
  }

  /**
   * Whether a pattern matches a column of these tables. An empty list stands for columns that are
   * not known, which the pattern may match if it can match a name that begins with the table's.
   */
  public static boolean matchesAny(String text, Map<TableId, List<String>> tables) {
    Pattern pattern = compile(List.of(text)).get(0);
    return tables.entrySet().stream()
        .anyMatch(
            table ->
                table.getValue().isEmpty()
                    ? mayMatch(pattern, table.getKey())
                    : table.getValue().stream()
                        .anyMatch(column -> matches(pattern, table.getKey(), column)));
  }

  private static boolean mayMatch(Pattern pattern, TableId table) {
    return ShadowTables.withOriginals(table).stream()
        .map(name -> pattern.matcher(name.dotted() + '.'))
        .anyMatch(start -> start.matches() || start.hitEnd());
  }

  private static boolean anyMatches(List<Pattern> patterns, TableId table, String column) {
    return patterns.stream().anyMatch(pattern -> matches(pattern, table, column));
  }

  private static boolean matches(Pattern pattern, TableId table, String column) {
    return ShadowTables.withOriginals(table).stream()
        .anyMatch(name -> pattern.matcher(name.dotted() + '.' + column).matches());
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof ColumnFilter that
        && exclude().equals(that.exclude())
        && include().equals(that.include());
  }

  @Override
  public int hashCode() {
    return Objects.hash(exclude(), include());
  }

  @Override
  public String toString() {
    return "exclude " + exclude + ", include " + include;
  }
}
