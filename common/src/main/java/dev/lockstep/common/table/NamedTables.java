package dev.lockstep.common.table;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Works out from its patterns alone which tables a filter can ever take from a database. */
public final class NamedTables {
  /** A character that stands for itself. */
  private static final String LITERAL = "(?:[^\\\\.^$|?*+()\\[\\]{}]|\\\\[^A-Za-z0-9])";

  /** {@code orders} or {@code (orders|users)}. */
  private static final String NAMES = "(?:(L++)|\\((?:\\?:)?(L++(?:\\|L++)*+)\\))";

  private static final Pattern NAME = Pattern.compile(LITERAL + "++");

  private NamedTables() {}

  /** Returns null if the filter may also take tables that it does not name. */
  public static @Nullable List<TableId> in(String database, TableFilter filter) {
    if (filter.include().isEmpty()) {
      return null;
    }
    String prefix = database + '.';
    // A bare dot matches any character, which is harmless only where the character is known.
    Pattern naming =
        Pattern.compile(
            ("\\^?(?:L|\\.){" + prefix.codePoints().count() + "}" + NAMES + "\\$?")
                .replace("L", LITERAL));
    List<TableId> tables = new ArrayList<>();
    for (String pattern : filter.include()) {
      Matcher start = Pattern.compile(pattern, Pattern.DOTALL).matcher(prefix);
      if (!start.matches() && !start.hitEnd()) {
        continue;
      }
      Matcher named = naming.matcher(pattern);
      if (!named.matches()) {
        return null;
      }
      NAME.matcher(named.group(named.group(1) == null ? 2 : 1))
          .results()
          .forEach(name -> tables.add(new TableId(database, unescaped(name.group()))));
    }
    return tables.stream().filter(filter::matches).distinct().toList();
  }

  private static String unescaped(String literal) {
    return literal.replaceAll("(?s)\\\\(.)", "$1");
  }
}
