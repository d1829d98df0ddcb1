package dev.lockstep.common.sql;

import java.util.regex.Pattern;

/**
 * Tells the columns in an expression from its keywords, units, functions, types and charsets, many
 * of which are legal names of columns too. A word is a column where the grammar expects an operand.
 * In doubt it counts as one, so that no use of a withheld column is missed.
 */
final class ColumnNames {
  private static final String RESERVED_OPERATORS =
      "AND|OR|XOR|NOT|IN|LIKE|RLIKE|REGEXP|BETWEEN|CASE|WHEN|THEN|ELSE|DIV|MOD|INTERVAL|BINARY|FROM"
          + "|FOR|LEADING|TRAILING|BOTH|BY";

  /** MySQL ends a number such as {@code 1e1} at a letter, so an operator can hide behind one. */
  private static final Pattern BEFORE_OPERAND =
      Pattern.compile("(?i)(\\d\\w*)?(ESCAPE|" + RESERVED_OPERATORS + ")");

  private static final Pattern NEVER_A_NAME =
      Pattern.compile(
          "(?i)\\d+|NULL|TRUE|FALSE|MAXVALUE|PARTITION|LOCALTIME(STAMP)?"
              + "|(CURRENT|UTC)_(DATE|TIME|TIMESTAMP|USER)|"
              + RESERVED_OPERATORS);

  private static final String[] TAKE_A_KEYWORD_FIRST = {
    "EXTRACT", "TIMESTAMPADD", "TIMESTAMPDIFF", "GET_FORMAT"
  };

  private ColumnNames() {}

  static boolean isColumn(TokenSpan span, int at) {
    Token token = span.get(at);
    if (token.kind() != Token.Kind.WORD) {
      return token.isName();
    }
    boolean introducesLiteral =
        at + 1 < span.size() && span.get(at + 1).kind() == Token.Kind.STRING;
    return expectsOperand(span, at)
        && !NEVER_A_NAME.matcher(token.value()).matches()
        && !span.isAny(at + 1, "(", ".")
        && !introducesLiteral;
  }

  private static boolean expectsOperand(TokenSpan span, int at) {
    if (at == 0 || span.at(at - 2, "{")) {
      return true;
    }
    Token before = span.get(at - 1);
    if (before.is("(")) {
      return !span.isAny(at - 2, TAKE_A_KEYWORD_FIRST);
    } else if (before.is(",")) {
      return !isInCallOf(span, at, "CONVERT");
    }
    return before.kind() == Token.Kind.WORD
        ? BEFORE_OPERAND.matcher(before.value()).matches()
        : before.kind() == Token.Kind.SYMBOL && !before.is(")");
  }

  private static boolean isInCallOf(TokenSpan span, int at, String function) {
    int open = at;
    for (int depth = 1; depth > 0 && open > 0; ) {
      open--;
      depth += span.at(open, ")") ? 1 : span.at(open, "(") ? -1 : 0;
    }
    return span.at(open - 1, function);
  }
}
