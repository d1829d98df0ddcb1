package dev.lockstep.sink.memory;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** A cursor over one SQL statement. It knows no escapes and no comments. */
final class Tokens {
  private static final Pattern TOKEN = Pattern.compile("`[^`]*`|'[^']*'|-?\\w+|<>|\\S");
  private static final Pattern NUMBER = Pattern.compile("-?\\d+");

  private final String sql;
  private final List<String> tokens;
  private int next;

  Tokens(String sql) {
    this.sql = sql;
    tokens = TOKEN.matcher(sql).results().map(MatchResult::group).toList();
  }

  boolean at(String word) {
    return next < tokens.size() && tokens.get(next).equalsIgnoreCase(word);
  }

  /** Whether the statement ends here, or the present item of a list does. */
  boolean atEndOfItem() {
    return next == tokens.size() || at(",") || at(")");
  }

  /** Passes these words if they all come next. */
  boolean take(String... words) {
    int start = next;
    for (String word : words) {
      if (!at(word)) {
        next = start;
        return false;
      }
      next++;
    }
    return true;
  }

  void expect(String... words) {
    if (!take(words)) {
      throw unknown();
    }
  }

  void expectEnd() {
    if (next < tokens.size()) {
      throw unknown();
    }
  }

  String name() {
    return tokens.get(next++).replace("`", "");
  }

  /** Reads items with commas between them. */
  <T> List<T> list(Supplier<T> item) {
    List<T> items = new ArrayList<>();
    do {
      items.add(item.get());
    } while (take(","));
    return items;
  }

  <T> List<T> inParentheses(Supplier<T> item) {
    expect("(");
    List<T> items = list(item);
    expect(")");
    return items;
  }

  boolean atLiteral() {
    return NUMBER.matcher(tokens.get(next)).matches();
  }

  /** A number, a string or NULL. A JSON document stands for itself by the hash of its SQL. */
  Object literal() {
    if (take("NULL")) {
      return null;
    } else if (take("JSON_OBJECT")) {
      int start = next;
      while (!take(")")) {
        next++;
      }
      return "{\"v\": " + tokens.subList(start, next).hashCode() + "}";
    }
    return atLiteral() ? (Object) Long.valueOf(name()) : name().replace("'", "");
  }

  AssertionError unknown() {
    return new AssertionError(
        "The server in memory does not understand token %d of: %s".formatted(next + 1, sql));
  }
}
