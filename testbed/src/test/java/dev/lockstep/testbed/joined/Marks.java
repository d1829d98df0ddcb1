package dev.lockstep.testbed.joined;

import java.util.List;
import java.util.regex.Pattern;

/**
 * Values that can be recognized wherever they turn up. Each carries the era in which the source got
 * it, since a sink that begins to withhold something cannot take back what its binlog has logged.
 */
final class Marks {
  static final String SECRET = "SECRET";
  static final String OTHER_TENANT = "OTHER";

  private static final Pattern MARK = Pattern.compile("(SECRET|OTHER)-(\\d+);");

  private int era = 1;

  String of(String kind) {
    return kind + "-" + era + ";";
  }

  /** Begins an era, and gives its number. */
  int nextEra() {
    return ++era;
  }

  /** The marks of a kind in the text that are of this era or a later one. */
  static List<String> find(String kind, int since, String text) {
    return MARK.matcher(text)
        .results()
        .filter(mark -> mark.group(1).equals(kind) && Integer.parseInt(mark.group(2)) >= since)
        .map(mark -> mark.group())
        .distinct()
        .toList();
  }
}
