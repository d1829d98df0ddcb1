package dev.lockstep.common.table;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;
import org.jspecify.annotations.Nullable;

/**
 * Which tables are in scope. A pattern must match the whole of {@code db.table}, letter case
 * included. It travels in the stream as JSON, so its properties' names are part of the format.
 */
public final class TableFilter {
  /** Accepts a list setting whose entries are all regular expressions. */
  public static final ConfigDef.Validator PATTERNS =
      ConfigDef.LambdaValidator.with(TableFilter::validate, () -> "regular expressions");

  private final DatabaseList databases;
  private final List<Pattern> include;
  private final List<Pattern> exclude;
  private final ColumnFilter columns;

  public TableFilter(List<String> databases, List<String> include, List<String> exclude) {
    this(databases, include, exclude, null);
  }

  /** As the other constructor, for databases by their exact names. */
  public TableFilter(
      List<String> databases,
      List<String> include,
      List<String> exclude,
      @Nullable ColumnFilter columns) {
    this(DatabaseList.named(entries(databases)), include, exclude, columns);
  }

  /**
   * Entries are trimmed, and empty ones dropped.
   *
   * @param databases empty for any database
   * @param include empty for all tables
   * @param exclude wins over {@code include}, and covers a table's {@link ShadowTables} too
   * @param columns those that a source keeps out of its stream
   */
  public TableFilter(
      DatabaseList databases,
      List<String> include,
      List<String> exclude,
      @Nullable ColumnFilter columns) {
    this.columns = Objects.requireNonNullElse(columns, ColumnFilter.NONE);
    this.databases = databases;
    this.include = compile(include);
    this.exclude = compile(exclude);
  }

  /** A version that knows no wildcards refuses their field, and so cannot take one for a name. */
  record StoredWildcards(List<String> patterns, List<String> stateDatabases) {}

  @JsonCreator
  static TableFilter stored(
      @JsonProperty(value = "databases", required = true) List<String> names,
      @JsonProperty(value = "include", required = true) List<String> include,
      @JsonProperty(value = "exclude", required = true) List<String> exclude,
      @JsonProperty("columns") @JsonInclude(JsonInclude.Include.NON_NULL)
          @Nullable ColumnFilter columns,
      @JsonProperty("wildcards") @JsonInclude(JsonInclude.Include.NON_NULL)
          @Nullable StoredWildcards wildcards) {
    DatabaseList databases =
        wildcards == null
            ? DatabaseList.named(entries(names))
            : new DatabaseList(entries(names), wildcards.patterns, wildcards.stateDatabases);
    return new TableFilter(databases, include, exclude, columns);
  }

  /** This filter for other databases. */
  public TableFilter in(DatabaseList others) {
    return new TableFilter(others, include(), exclude(), columns);
  }

  public DatabaseList databases() {
    return databases;
  }

  @JsonProperty("databases")
  List<String> storedNames() {
    return databases.names();
  }

  @JsonProperty("wildcards")
  @JsonInclude(JsonInclude.Include.NON_NULL)
  @Nullable StoredWildcards storedWildcards() {
    return databases.wildcards().isEmpty()
        ? null
        : new StoredWildcards(databases.wildcards(), databases.stateDatabases());
  }

  @JsonProperty
  public List<String> include() {
    return include.stream().map(Pattern::pattern).toList();
  }

  @JsonProperty
  public List<String> exclude() {
    return exclude.stream().map(Pattern::pattern).toList();
  }

  @JsonProperty("columns")
  @JsonInclude(JsonInclude.Include.NON_NULL)
  @Nullable ColumnFilter storedColumns() {
    return columns.isEmpty() ? null : columns;
  }

  public ColumnFilter excludedColumns() {
    return columns;
  }

  public boolean matches(TableId table) {
    return (databases.isEmpty() || databases.includes(table.database()))
        && (include.isEmpty() || include.stream().anyMatch(pattern -> matches(pattern, table)))
        && (exclude.isEmpty()
            || ShadowTables.withOriginals(table).stream().noneMatch(this::isExcluded));
  }

  /** Whether a wildcard takes the database, and no pattern such as {@code db\..*} excludes it. */
  public boolean takesByWildcard(String database) {
    return databases.isWildcardMatch(database)
        && databases.includes(database)
        && !exclude().contains(patternOfAllIn(database));
  }

  private boolean isExcluded(TableId table) {
    return exclude.stream().anyMatch(pattern -> matches(pattern, table));
  }

  private static boolean matches(Pattern pattern, TableId table) {
    return pattern.matcher(table.dotted()).matches();
  }

  /** The include patterns that match none of these tables. */
  public List<String> unmatched(Collection<TableId> tables) {
    return include.stream()
        .filter(pattern -> tables.stream().noneMatch(table -> matches(pattern, table)))
        .map(Pattern::pattern)
        .toList();
  }

  /** Whether only letter case keeps the pattern from matching one of these tables. */
  public static boolean missesByCase(String pattern, Collection<TableId> tables) {
    Pattern exact = Pattern.compile(pattern, Pattern.DOTALL);
    Pattern loose = Pattern.compile("(?iu)" + pattern, Pattern.DOTALL);
    return tables.stream().anyMatch(table -> matches(loose, table) && !matches(exact, table));
  }

  private static List<String> entries(List<?> typed) {
    return typed.stream().map(each -> each.toString().strip()).filter(e -> !e.isEmpty()).toList();
  }

  /** A table's name may hold a line break, which {@code .*} must not leave out of scope. */
  private static List<Pattern> compile(List<?> patterns) {
    return entries(patterns).stream().map(each -> Pattern.compile(each, Pattern.DOTALL)).toList();
  }

  private static void validate(String key, @Nullable Object value) {
    try {
      if (value instanceof List<?> patterns) {
        compile(patterns);
      }
    } catch (PatternSyntaxException e) {
      throw new ConfigException(
          key,
          e.getPattern(),
          e.getDescription() + ". Write a regular expression for db.table, as in shop\\..*");
    }
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof TableFilter that
        && databases.equals(that.databases)
        && include().equals(that.include())
        && exclude().equals(that.exclude())
        && columns.equals(that.columns);
  }

  @Override
  public int hashCode() {
    return Objects.hash(databases, include(), exclude(), columns);
  }

  @Override
  public String toString() {
    return "databases " + databases + ", include " + include + ", exclude " + exclude;
  }

  /** The entry of a list setting that matches this table alone. */
  public static String patternOf(TableId table) {
    return escaped(table.dotted());
  }

  /** The entry of a list setting that matches every table of this database. */
  public static String patternOfAllIn(String database) {
    return escaped(database) + "\\..*";
  }

  /** A pattern that matches this text alone, and that a list setting does not split. */
  public static String escaped(String name) {
    return name.replaceAll("[^\\w\\P{ASCII}]", "\\\\$0").replace("\\,", "\\x2c");
  }
}
