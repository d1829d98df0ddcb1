package dev.lockstep.common.mysql;

import java.util.List;

/**
 * What a preflight check found.
 *
 * @param key the config key that it belongs to
 * @param explanation what is wrong and what to do, in words that lead up to the statements
 * @param statements the SQL that mends it, in order, for the server that was checked
 */
public record Problem(String key, String explanation, List<String> statements, Kind kind) {
  /** What a program can do about a problem. */
  public enum Kind {
    /** The server has not answered, which may pass. */
    UNREACHABLE,
    /** Another password may help. */
    LOGIN_REFUSED,
    /** The account that was checked may run the statements, and they need no restart. */
    FIXABLE,
    /** It takes another account, a changed config, or a person's judgement. */
    OTHER
  }

  public Problem(String key, String explanation, String... statements) {
    this(key, explanation, List.of(statements), Kind.OTHER);
  }

  public Problem as(Kind other) {
    return new Problem(key, explanation, statements, other);
  }

  /** The explanation with its statements. */
  public String message() {
    return statements.isEmpty() ? explanation : explanation + " " + String.join(" ", statements);
  }
}
