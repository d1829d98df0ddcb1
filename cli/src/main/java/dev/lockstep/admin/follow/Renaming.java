package dev.lockstep.admin.follow;

import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.connect.Role;
import dev.lockstep.common.config.Settings;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.shape.Doubts;
import dev.lockstep.common.sql.Token;
import dev.lockstep.common.sql.TokenSpan;
import dev.lockstep.common.table.ColumnId;
import dev.lockstep.common.table.DatabaseList;
import dev.lockstep.common.table.NameCase;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.table.RenameRules;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.wire.StoredDoubts;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Translates a connector's config and doubts to a primary whose databases have other names. The
 * connector then withholds what it withheld, and a sink writes to the same tables.
 *
 * @param databases the new primary's name of each database that has another one there
 */
record Renaming(Map<String, String> databases) {
  static final Renaming NONE = new Renaming(Map.of());
  static final String DATABASES = "database.include.list";
  static final String DATABASE_RENAME = "database.rename";

  private static final int ANY_CASE =
      Pattern.DOTALL | Pattern.CASE_INSENSITIVE | Pattern.UNICODE_CASE;

  /** A setting of patterns, and the names that they are matched against. */
  private record Patterns(String key, int flags, Function<ColumnId, String> name) {}

  static Renaming parse(String entries) {
    return new Renaming(RenameRules.parse(entries(entries), List.of()).databases());
  }

  /** As the value of {@code database.rename}. */
  String text() {
    return new TreeMap<>(databases)
        .entrySet().stream()
            .filter(names -> !names.getKey().equals(names.getValue()))
            .map(names -> RenameRules.entry(names.getKey(), names.getValue()))
            .collect(Collectors.joining(","));
  }

  RenameRules rules() {
    return new RenameRules(databases, Map.of(), NameCase.KEPT);
  }

  Renaming inverse() {
    Map<String, String> inverse = new TreeMap<>();
    databases.forEach((from, to) -> inverse.put(to, from));
    return new Renaming(inverse);
  }

  Renaming then(Renaming later) {
    Map<String, String> both = new TreeMap<>(later.databases);
    both.keySet().removeAll(databases.values());
    databases.forEach((from, to) -> both.put(from, later.rules().apply(to)));
    both.entrySet().removeIf(names -> names.getKey().equals(names.getValue()));
    return new Renaming(both);
  }

  Map<String, String> config(Role role, Map<String, String> before) {
    Map<String, String> config = new TreeMap<>(before);
    if (databases.isEmpty()) {
      return config;
    }
    for (Patterns list : patterns(role)) {
      DatabasePatterns patterns = new DatabasePatterns(databases, list.flags());
      config.computeIfPresent(
          list.key(),
          (key, value) -> String.join(",", entries(value).stream().map(patterns::apply).toList()));
    }
    if (role == Role.SINK) {
      config.put(
          DATABASE_RENAME, inverse().then(parse(before.getOrDefault(DATABASE_RENAME, ""))).text());
      config.computeIfPresent(Settings.TABLE_RENAME, (key, value) -> tableRenames(value));
      config.computeIfPresent(Settings.ROW_FILTER, (key, value) -> rowFilter(value));
    }
    return config;
  }

  private static List<Patterns> patterns(Role role) {
    int tables = role == Role.PUBLISHER ? ANY_CASE : Pattern.DOTALL;
    List<Patterns> lists = new ArrayList<>();
    for (String kind : List.of(".include.list", ".exclude.list")) {
      lists.add(new Patterns("table" + kind, tables, column -> column.table().dotted()));
      lists.add(
          new Patterns(
              "column" + kind, ANY_CASE, column -> column.table().dotted() + "." + column.name()));
      if (role == Role.PUBLISHER) {
        lists.add(new Patterns("database" + kind, ANY_CASE, column -> column.table().database()));
      }
    }
    return lists;
  }

  private String tableRenames(String entries) {
    return new TreeMap<>(RenameRules.parse(List.of(), entries(entries)).tables())
        .entrySet().stream()
            .map(names -> rules().apply(names.getKey()) + ":" + names.getValue())
            .collect(Collectors.joining(","));
  }

  /** Each entry begins with its database. */
  private String rowFilter(String filter) {
    StringBuilder text = new StringBuilder(filter);
    TokenSpan tokens = TokenSpan.of(filter);
    for (int i = tokens.size() - 1; i >= 0; i--) {
      Token token = tokens.get(i);
      if ((i == 0 || tokens.at(i - 1, ";")) && databases.containsKey(token.value())) {
        text.replace(token.start(), token.end(), Names.quote(rules().apply(token.value())));
      }
    }
    return text.toString();
  }

  String columnPattern(String pattern) {
    return databases.isEmpty() ? pattern : new DatabasePatterns(databases, ANY_CASE).apply(pattern);
  }

  /** Takes and gives doubts as {@link StoredDoubts} writes them. */
  String doubts(@Nullable String stored) {
    Doubts doubts = StoredDoubts.read(stored);
    return StoredDoubts.write(doubts == null ? null : doubts.renamed(rules(), this::columnPattern));
  }

  /**
   * Tries the connector's translated patterns on each column of the new primary, and says why they
   * would not choose what they chose.
   */
  Optional<String> obstacle(Connector connector, Connection primary) throws SQLException {
    if (databases.isEmpty()) {
      return Optional.empty();
    }
    List<ColumnId> columns = columns(primary);
    Map<String, String> config = connector.storedConfig();
    for (Patterns list : patterns(connector.role())) {
      for (String pattern : entries(config.getOrDefault(list.key(), ""))) {
        if (!translates(list, pattern, columns)) {
          return Optional.of(
              "the pattern '%s' of its %s cannot be translated to the new side's names (%s), so have it begin with its database and a dot"
                  .formatted(pattern, list.key(), text()));
        }
      }
    }
    return Optional.empty();
  }

  private boolean translates(Patterns list, String pattern, List<ColumnId> columns) {
    DatabasePatterns patterns = new DatabasePatterns(databases, list.flags());
    if (pattern.contains("${") || patterns.misses(pattern)) {
      return false;
    }
    Predicate<String> before = Pattern.compile(pattern, list.flags()).asMatchPredicate();
    Predicate<String> after =
        Pattern.compile(patterns.apply(pattern), list.flags()).asMatchPredicate();
    RenameRules back = inverse().rules();
    return columns.stream()
        .allMatch(
            column ->
                after.test(list.name().apply(column))
                    == before.test(
                        list.name()
                            .apply(new ColumnId(back.apply(column.table()), column.name()))));
  }

  /** A database that has kept a former name on the new primary is not the one that has moved. */
  private List<ColumnId> columns(Connection primary) throws SQLException {
    return Queries.list(
            primary,
            "SELECT TABLE_SCHEMA, TABLE_NAME, COLUMN_NAME FROM information_schema.COLUMNS",
            row -> new ColumnId(new TableId(row.getString(1), row.getString(2)), row.getString(3)))
        .stream()
        .filter(column -> !DatabaseList.isMySqlOwn(column.table().database()))
        .filter(
            column ->
                databases.containsValue(column.table().database())
                    || !databases.containsKey(column.table().database()))
        .toList();
  }

  static List<String> entries(String list) {
    return Settings.entries(List.of(list.split(",", -1)));
  }
}
