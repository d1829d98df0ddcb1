package dev.lockstep.common.table;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.kafka.common.config.ConfigException;

/**
 * What the source's databases and tables are called on a target.
 *
 * @param names the target's name by the source's; a database that is not listed keeps its name
 * @param tables the target's name by the source's, which wins over {@code names}
 * @param target how the target spells names, those of tables too
 */
public record DatabaseRename(
    Map<String, String> names, Map<TableId, TableId> tables, NameCase target) {
  private static final String NAME = "\\s*(`(?:[^`]|``)+`|[^.:`]*[^.:`\\s])\\s*";
  private static final Pattern TABLE = Pattern.compile(NAME + "\\." + NAME);
  private static final Pattern TABLE_PAIR = Pattern.compile("(" + TABLE + "):(" + TABLE + ")");

  /** A source that reads as a table or a pattern, unless backticks say that it is a database. */
  private static final Pattern AMBIGUOUS = Pattern.compile("[.*]");

  private static final Pattern QUOTED = Pattern.compile("([`'\"]).*\\1");

  public DatabaseRename {
    names = Map.copyOf(names);
    tables = Map.copyOf(tables);
  }

  public DatabaseRename(Map<String, String> names, NameCase target) {
    this(names, Map.of(), target);
  }

  /** With the entries of {@code table.rename}, such as {@code shop.users:crm.people}. */
  public DatabaseRename withTables(List<String> pairs) {
    Map<TableId, TableId> renamed = new HashMap<>();
    for (String pair : pairs.stream().filter(pair -> !pair.isBlank()).distinct().toList()) {
      Matcher sides = TABLE_PAIR.matcher(pair);
      if (!sides.matches()) {
        throw new ConfigException(
            "'%s' is not a table rename. Write db.table:db.table, as in shop.users:crm.people."
                .formatted(pair.strip()));
      }
      TableId from = new TableId(unquoted(sides.group(2)), unquoted(sides.group(3)));
      TableId to = new TableId(unquoted(sides.group(5)), unquoted(sides.group(6)));
      if (renamed.containsValue(to) || renamed.put(from, to) != null) {
        throw new ConfigException(
            "'%s' uses a name that another table rename uses too. Keep one of them."
                .formatted(pair.strip()));
      }
    }
    return new DatabaseRename(names, renamed, target);
  }

  public DatabaseRename(Map<String, String> names) {
    this(names, NameCase.KEPT);
  }

  /** Reads entries such as {@code shop:shop_copy}. */
  public static DatabaseRename parse(List<String> pairs) {
    Map<String, String> targets = new HashMap<>();
    Map<String, String> sources = new HashMap<>();
    for (String pair : pairs) {
      if (pair.isBlank()) {
        continue;
      }
      String[] sides = pair.split(":", -1);
      if (sides.length != 2 || sides[0].isBlank() || sides[1].isBlank()) {
        throw new ConfigException(
            "'%s' is not a database rename. Write source:target, as in shop:shop_copy."
                .formatted(pair.strip()));
      }
      String source = sides[0].strip();
      String target = sides[1].strip();
      if (isQuotedDatabase(source)) {
        source = unquoted(source);
        target = unquoted(target);
      }
      String otherTarget = targets.put(source, target);
      if (otherTarget != null && !otherTarget.equals(target)) {
        throw new ConfigException(
            "Database '%s' is renamed to both '%s' and '%s'. Keep one of them."
                .formatted(source, otherTarget, target));
      }
      String otherSource = sources.put(target, source);
      if (otherSource != null && !otherSource.equals(source)) {
        throw new ConfigException(
            "Databases '%s' and '%s' are both renamed to '%s'. Give each its own name."
                .formatted(otherSource, source, target));
      }
    }
    return new DatabaseRename(targets);
  }

  /** Why some of these entries, which {@link #parse} accepts, would not do what they seem to. */
  public static List<String> mistakes(List<String> pairs) {
    List<String> mistakes = new ArrayList<>();
    for (String pair : pairs) {
      List<String> sides = Stream.of(pair.split(":", -1)).map(String::strip).toList();
      String source = sides.get(0);
      if (isQuotedDatabase(source)) {
        continue;
      }
      if (sides.stream().anyMatch(QUOTED.asMatchPredicate())) {
        mistakes.add(
            "In '%s' the quotes would be part of the name. Leave them out."
                .formatted(pair.strip()));
      } else if (AMBIGUOUS.matcher(source).find()) {
        mistakes.add(
            "'%s' looks like a table or a pattern, and only a whole database can be renamed, as in shop:shop_copy. If a database has this very name, write %s:%s."
                .formatted(source, Names.quote(source), sides.get(1)));
      }
    }
    return mistakes;
  }

  private static boolean isQuotedDatabase(String source) {
    return !unquoted(source).equals(source) && AMBIGUOUS.matcher(source).find();
  }

  private static String unquoted(String name) {
    return name.matches("`.+`") ? name.substring(1, name.length() - 1).replace("``", "`") : name;
  }

  /** The renamed databases that are not among these. */
  public List<String> absentFrom(List<String> databases) {
    return names.keySet().stream().filter(name -> !databases.contains(name)).sorted().toList();
  }

  /** Whether {@code table.rename} gives a table a name in this database of the target. */
  public boolean movesTablesInto(String database) {
    return tables.values().stream().anyMatch(to -> target.fold(to.database()).equals(database));
  }

  public String apply(String database) {
    return target.fold(names.getOrDefault(database, database));
  }

  public TableId apply(TableId table) {
    if (tables.containsKey(table)) {
      return target.fold(tables.get(table));
    }
    return new TableId(apply(table.database()), target.fold(table.name()));
  }

  /** One rename, as {@link #parse} reads it. */
  public static String entry(String source, String target) {
    return (AMBIGUOUS.matcher(source).find() ? Names.quote(source) : source) + ":" + target;
  }
}
