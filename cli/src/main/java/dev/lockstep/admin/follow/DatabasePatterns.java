package dev.lockstep.admin.follow;

import dev.lockstep.common.table.TableFilter;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Rewrites a regular expression that begins with a database, such as {@code shop\.users\..*}, for
 * databases that have other names now.
 *
 * @param renamed the new name of each such database
 * @param flags those with which the setting's patterns are compiled
 */
record DatabasePatterns(Map<String, String> renamed, int flags) {
  private static final Pattern FLAGS = Pattern.compile("^\\(\\?[a-zA-Z-]+\\)");

  /** One element of a pattern: a quotation, an escape, a character class or a character. */
  private static final Pattern ELEMENT =
      Pattern.compile("(?s)\\\\Q.*?(?:\\\\E|$)|\\\\.|\\[(?:\\\\.|[^]\\\\])++]|.");

  private static final Set<String> DOTS = Set.of("\\.", "[.]", ".");

  String apply(String pattern) {
    Matcher leading = FLAGS.matcher(pattern);
    String prefix = leading.find() ? leading.group() : "";
    List<String> alternatives = new ArrayList<>();
    int from = prefix.length();
    for (int bar : outermost(pattern, Set.of("|"))) {
      alternatives.add(alternative(prefix, pattern.substring(from, bar)));
      from = bar + 1;
    }
    alternatives.add(alternative(prefix, pattern.substring(from)));
    return prefix + String.join("|", alternatives);
  }

  /** Whether the pattern spells a former name in a place where {@link #apply} leaves it. */
  boolean misses(String pattern) {
    return apply(pattern).equals(pattern)
        && renamed.keySet().stream()
            .anyMatch(name -> pattern.matches("(?is)\\W*" + Pattern.quote(name) + "\\W.*"));
  }

  private String alternative(String prefix, String pattern) {
    List<Integer> ends = new ArrayList<>(outermost(pattern, DOTS));
    ends.add(pattern.length());
    for (int end : ends) {
      Predicate<String> head =
          Pattern.compile(prefix + pattern.substring(0, end), flags).asMatchPredicate();
      if (Stream.concat(renamed.keySet().stream(), renamed.values().stream()).anyMatch(head)) {
        String rest = pattern.substring(end);
        return database(pattern.substring(0, end), head, !rest.startsWith(".")) + rest;
      }
    }
    return pattern;
  }

  /**
   * A pattern that matches each new name exactly if {@code head} matches the former one.
   *
   * @param whole false if a bare dot follows, so that {@code shop.*} takes {@code shop_eu} too
   */
  private String database(String head, Predicate<String> matches, boolean whole) {
    List<String> gained = new ArrayList<>();
    List<String> lost = new ArrayList<>();
    for (Map.Entry<String, String> names : new TreeMap<>(renamed).entrySet()) {
      String from = names.getKey();
      String to = TableFilter.escaped(names.getValue());
      if (whole && matches.test(from) && head.equalsIgnoreCase(TableFilter.escaped(from))) {
        return to;
      } else if (matches.test(from) != matches.test(names.getValue())) {
        (matches.test(from) ? gained : lost).add(to + "(?=\\.|$)");
      }
    }
    if (gained.isEmpty() && lost.isEmpty()) {
      return head;
    }
    gained.add(lost.isEmpty() ? head : "(?!%s)%s".formatted(String.join("|", lost), head));
    return "(?:" + String.join("|", gained) + ")";
  }

  /** Where these elements stand outside all groups. */
  private static List<Integer> outermost(String pattern, Set<String> wanted) {
    List<Integer> places = new ArrayList<>();
    int depth = 0;
    for (MatchResult element : ELEMENT.matcher(pattern).results().toList()) {
      if (element.group().equals("(")) {
        depth++;
      } else if (element.group().equals(")")) {
        depth--;
      } else if (depth == 0 && wanted.contains(element.group())) {
        places.add(element.start());
      }
    }
    return places;
  }
}
