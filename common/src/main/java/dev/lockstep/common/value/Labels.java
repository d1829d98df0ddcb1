package dev.lockstep.common.value;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** The members of an ENUM or SET as information_schema lists them: {@code ('a','it''s')}. */
final class Labels {
  private Labels() {}

  static String print(List<String> labels) {
    return labels.stream()
        .map(label -> "'" + label.replace("\\", "\\\\").replace("'", "''") + "'")
        .collect(Collectors.joining(",", "(", ")"));
  }

  /** Parses what stands between the parentheses. A label printed as x'..' keeps its digits. */
  static List<String> parse(String list) {
    List<String> labels = new ArrayList<>();
    StringBuilder label = new StringBuilder();
    boolean quoted = false;
    int at = 0;
    while (at < list.length()) {
      char c = list.charAt(at++);
      if (!quoted && c == ',') {
        labels.add(label.toString());
        label.setLength(0);
      } else if (c == '\'' && quoted && list.startsWith("'", at)) {
        label.append(list.charAt(at++));
      } else if (c == '\'') {
        quoted = !quoted;
      } else if (c == '\\' && at < list.length()) {
        label.append(unescape(list.charAt(at++)));
      } else {
        label.append(c);
      }
    }
    labels.add(label.toString());
    return List.copyOf(labels);
  }

  private static char unescape(char escaped) {
    return switch (escaped) {
      case '0' -> '\0';
      case 'n' -> '\n';
      case 'r' -> '\r';
      default -> escaped;
    };
  }
}
