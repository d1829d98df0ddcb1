package dev.lockstep.publish.config;

import dev.lockstep.common.config.Settings;
import java.util.Collection;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** One of Debezium's pairs of lists. A pattern matches a whole name, in any letter case. */
public final class NameFilter {
  private final List<Pattern> include;
  private final List<Pattern> exclude;

  NameFilter(List<String> include, List<String> exclude) {
    this.include = compile(include);
    this.exclude = compile(exclude);
  }

  private static List<Pattern> compile(List<String> patterns) {
    int flags = Pattern.DOTALL | Pattern.CASE_INSENSITIVE | Pattern.UNICODE_CASE;
    return Settings.entries(patterns).stream().map(each -> Pattern.compile(each, flags)).toList();
  }

  public boolean matches(String name) {
    return (include.isEmpty() || anyMatches(include, name)) && !anyMatches(exclude, name);
  }

  /** The patterns of both lists that match none of these names. */
  public List<String> unmatched(Collection<String> names) {
    return Stream.concat(include.stream(), exclude.stream())
        .filter(pattern -> names.stream().noneMatch(pattern.asMatchPredicate()))
        .map(Pattern::pattern)
        .toList();
  }

  private static boolean anyMatches(List<Pattern> patterns, String name) {
    return patterns.stream().anyMatch(pattern -> pattern.matcher(name).matches());
  }

  @Override
  public String toString() {
    return include + "-" + exclude;
  }
}
