package dev.lockstep.common.table;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.kafka.common.config.ConfigException;

/**
 * What the source's databases and tables are called on a target, by {@code database.rename} and
 * {@code table.rename}.
 *
 * @param databases the target's name by the source's; one that is not listed keeps its name
 * @param tables the target's name by the source's, which wins over {@code databases}
 * @param target how the target spells names
 */
public record RenameRules(
    Map<String, String> databases, Map<TableId, TableId> tables, NameCase target) {
  public static final RenameRules NONE = new RenameRules(Map.of(), Map.of(), NameCase.KEPT);

  private static final String NAME = "\\s*(`(?:[^`]|``)+`|[^.:`]*[^.:`\\s])\\s*";
  private static final Pattern TABLE_PAIR =
      Pattern.compile(NAME + "\\." + NAME + ":" + NAME + "\\." + NAME);

  /** A source that reads as a table or a pattern, unless backticks say that it is a database. */
  private static final Pattern AMBIGUOUS = Pattern.compile("[.*]");

  private static final Pattern QUOTED = Pattern.compile("([`'\"]).*\\1");

  /** Reads entries such as {@code shop:shop_copy} and {@code shop.users:crm.people}. */
  public static RenameRules parse(List<String> databases, List<String> tables) {
    return new RenameRules(
        oneToOne(databases, RenameRules::databasePair),
        oneToOne(tables, RenameRules::tablePair),
        NameCase.KEPT);
  }

  private static <T> Map<T, T> oneToOne(
      List<String> entries, Function<String, Map.Entry<T, T>> reader) {
    Map<T, T> renamed = new HashMap<>();
    for (String entry : entries.stream().map(String::strip).filter(e -> !e.isEmpty()).toList()) {
      Map.Entry<T, T> pair = reader.apply(entry);
      boolean used = renamed.containsKey(pair.getKey()) || renamed.containsValue(pair.getValue());
      if (used && !renamed.entrySet().contains(pair)) {
        throw new ConfigException(
            "'%s' uses a name that another rename uses too. Keep one of them.".formatted(entry));
      }
      renamed.put(pair.getKey(), pair.getValue());
    }
    return Map.copyOf(renamed);
  }

  private static Map.Entry<String, String> databasePair(String entry) {
    List<String> sides = Stream.of(entry.split(":", -1)).map(String::strip).toList();
    if (sides.size() != 2 || sides.contains("")) {
      throw new ConfigException(
          "'%s' is not a database rename. Write source:target, as in shop:shop_copy."
              .formatted(entry));
    }
    String source = sides.get(0);
    boolean ambiguous = AMBIGUOUS.matcher(source).find();
    if (ambiguous && !unquoted(source).equals(source)) {
      return Map.entry(unquoted(source), unquoted(sides.get(1)));
    } else if (sides.stream().anyMatch(QUOTED.asMatchPredicate())) {
      throw new ConfigException(
          "In '%s' the quotes would be part of the name. Leave them out.".formatted(entry));
    } else if (ambiguous) {
      throw new ConfigException(
          "'%s' looks like a table or a pattern, and database.rename takes whole databases, as in shop:shop_copy. Use table.rename for a table. If a database has this very name, write %s."
              .formatted(source, entry(source, sides.get(1))));
    }
    return Map.entry(source, sides.get(1));
  }

  private static Map.Entry<TableId, TableId> tablePair(String entry) {
    Matcher names = TABLE_PAIR.matcher(entry);
    if (!names.matches()) {
      throw new ConfigException(
          "'%s' is not a table rename. Write db.table:db.table, as in shop.users:crm.people."
              .formatted(entry));
    }
    return Map.entry(
        new TableId(unquoted(names.group(1)), unquoted(names.group(2))),
        new TableId(unquoted(names.group(3)), unquoted(names.group(4))));
  }

  private static String unquoted(String name) {
    return name.matches("`.+`") ? name.substring(1, name.length() - 1).replace("``", "`") : name;
  }

  /** One entry of {@code database.rename}. */
  public static String entry(String source, String target) {
    return (AMBIGUOUS.matcher(source).find() ? Names.quote(source) : source) + ":" + target;
  }

  /** These rules for a target that spells names in this way. */
  public RenameRules on(NameCase spelling) {
    return new RenameRules(databases, tables, spelling);
  }

  /** The renamed databases that are not among these. */
  public List<String> absentFrom(DatabaseList present) {
    return databases.keySet().stream().filter(name -> !present.includes(name)).sorted().toList();
  }

  /** Whether {@code table.rename} gives a table a name in this database of the target. */
  public boolean movesTablesInto(String database) {
    return tables.values().stream().anyMatch(to -> target.fold(to.database()).equals(database));
  }

  public String apply(String database) {
    return target.fold(databases.getOrDefault(database, database));
  }

  public TableId apply(TableId table) {
    if (tables.containsKey(table)) {
      return target.fold(tables.get(table));
    }
    return new TableId(apply(table.database()), target.fold(table.name()));
  }
}
