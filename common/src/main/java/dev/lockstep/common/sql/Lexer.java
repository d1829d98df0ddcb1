package dev.lockstep.common.sql;

import dev.lockstep.common.sql.Token.Kind;
import java.util.ArrayList;
import java.util.List;

/** Splits a statement into the tokens that a server would act on. */
public final class Lexer {
  private static final int VERSION_DIGITS = 5;
  private static final int FIRST_WITH_SIX_DIGIT_VERSIONS = 80034;

  private final String sql;
  private final boolean ansiQuotes;
  private final boolean backslashEscapes;
  private final int serverVersion;
  private final List<Token> tokens = new ArrayList<>();
  private int at;
  private int executedCommentStart = -1;

  private Lexer(String sql, boolean ansiQuotes, boolean backslashEscapes, int serverVersion) {
    this.sql = sql;
    this.ansiQuotes = ansiQuotes;
    this.backslashEscapes = backslashEscapes;
    this.serverVersion = serverVersion;
  }

  /**
   * The tokens outside comments, and those inside the versioned comments that the server executes.
   *
   * @param ansiQuotes whether {@code sql_mode} has ANSI_QUOTES
   * @param backslashEscapes whether {@code sql_mode} lacks NO_BACKSLASH_ESCAPES
   * @param serverVersion 80402 for 8.4.2
   * @throws MalformedSql if a quote or a comment is never closed
   */
  public static List<Token> tokens(
      String sql, boolean ansiQuotes, boolean backslashEscapes, int serverVersion) {
    return new Lexer(sql, ansiQuotes, backslashEscapes, serverVersion).run();
  }

  private List<Token> run() {
    while (at < sql.length()) {
      char c = sql.charAt(at);
      if (isSpace(c)) {
        at++;
      } else if (c == '#' || startsDashComment()) {
        int lineEnd = sql.indexOf('\n', at);
        at = lineEnd < 0 ? sql.length() : lineEnd;
      } else if (sql.startsWith("/*!", at)) {
        versionedComment();
      } else if (sql.startsWith("/*", at)) {
        skipComment(false);
      } else if (executedCommentStart >= 0 && sql.startsWith("*/", at)) {
        executedCommentStart = -1;
        at += 2;
      } else if (c == '`' || (c == '"' && ansiQuotes)) {
        quoted(Kind.QUOTED_NAME, c);
      } else if (c == '\'' || c == '"') {
        quoted(Kind.STRING, c);
      } else {
        unquoted();
      }
    }
    if (executedCommentStart >= 0) {
      throw unterminated("comment", executedCommentStart);
    }
    return List.copyOf(tokens);
  }

  private boolean startsDashComment() {
    return sql.startsWith("--", at) && (peek(at + 2) <= ' ' || peek(at + 2) == 0x7f);
  }

  private void versionedComment() {
    int first = at + 3;
    int digits = 0;
    while (peek(first + digits) >= '0' && peek(first + digits) <= '9') {
      digits++;
    }
    if (digits < VERSION_DIGITS) {
      digits = 0;
    } else if (digits != VERSION_DIGITS + 1
        || !isSpace(peek(first + digits))
        || serverVersion < FIRST_WITH_SIX_DIGIT_VERSIONS) {
      digits = VERSION_DIGITS;
    }
    if (digits > 0 && Integer.parseInt(sql, first, first + digits, 10) > serverVersion) {
      skipComment(true);
    } else {
      executedCommentStart = at;
      at = first + digits;
    }
  }

  /** Only a comment meant for a later version may hold another, one level deep. */
  private void skipComment(boolean mayNest) {
    int start = at;
    at += 2;
    while (!sql.startsWith("*/", at)) {
      if (at >= sql.length()) {
        throw unterminated("comment", start);
      } else if (mayNest && sql.startsWith("/*", at)) {
        skipComment(false);
      } else {
        at++;
      }
    }
    at += 2;
  }

  private void quoted(Kind kind, char quote) {
    int start = at++;
    StringBuilder value = new StringBuilder();
    while (at < sql.length()) {
      char c = sql.charAt(at++);
      if (c == '\\' && kind == Kind.STRING && backslashEscapes) {
        value.append(unescape(peek(at++)));
      } else if (c != quote) {
        value.append(c);
      } else if (peek(at) == quote) {
        value.append(quote);
        at++;
      } else {
        tokens.add(new Token(kind, value.toString(), start, at));
        return;
      }
    }
    throw unterminated(kind == Kind.STRING ? "string" : "quoted name", start);
  }

  private static String unescape(char c) {
    return switch (c) {
      case '0' -> "\0";
      case 'b' -> "\b";
      case 'n' -> "\n";
      case 'r' -> "\r";
      case 't' -> "\t";
      case 'Z' -> "\032";
      case '%', '_' -> "\\" + c;
      default -> String.valueOf(c);
    };
  }

  private void unquoted() {
    int start = at;
    boolean word = isWordPart(sql.charAt(at++));
    while (word && isWordPart(peek(at))) {
      at++;
    }
    tokens.add(new Token(word ? Kind.WORD : Kind.SYMBOL, sql.substring(start, at), start, at));
  }

  private char peek(int index) {
    return index < sql.length() ? sql.charAt(index) : '\0';
  }

  private static boolean isSpace(char c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
  }

  private static boolean isWordPart(char c) {
    return c >= 0x80 || c == '_' || c == '$' || Character.isLetterOrDigit(c);
  }

  private static MalformedSql unterminated(String what, int start) {
    return new MalformedSql(
        "Cannot read an SQL statement: the %s that opens at character %d is never closed."
            .formatted(what, start + 1));
  }
}
