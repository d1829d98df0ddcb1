package dev.lockstep.common.mysql;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The name in a grant on databases.
 *
 * @param wildcards whether % and _ are wildcards, as they are unless {@code partial_revokes} is on
 */
public record DatabasePattern(String text, boolean wildcards) {
  /** No name has this character, so it can stand for text that only a grant's % covers. */
  static final char ANY_TEXT = '\0';

  private static final Pattern BEFORE_WILDCARD = Pattern.compile("(?s)(?:[^\\\\%_]|\\\\.)*+");

  public static String escaped(String database) {
    return database.replaceAll("[\\\\%_]", "\\\\$0");
  }

  /** The database that the text names if its wildcards are read as themselves. */
  public String literal() {
    return wildcards ? text.replaceAll("\\\\(.)", "$1") : text;
  }

  /** The later a pattern's first wildcard comes, the more specific it is. */
  public int specificity() {
    Matcher literal = BEFORE_WILDCARD.matcher(text);
    return wildcards && literal.lookingAt() && literal.end() < text.length()
        ? literal.end()
        : Integer.MAX_VALUE;
  }

  public boolean covers(String database) {
    if (!wildcards) {
      return text.equals(database);
    }
    StringBuilder regex = new StringBuilder();
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      if (c == '%') {
        regex.append(".*");
      } else if (c == '_') {
        regex.append("[^" + ANY_TEXT + "]");
      } else {
        boolean escape = c == '\\' && i + 1 < text.length();
        regex.append(Pattern.quote(String.valueOf(escape ? text.charAt(++i) : c)));
      }
    }
    return Pattern.compile(regex.toString(), Pattern.DOTALL).matcher(database).matches();
  }
}
