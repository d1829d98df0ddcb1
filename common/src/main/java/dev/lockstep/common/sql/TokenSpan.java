package dev.lockstep.common.sql;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;

/**
 * Consecutive tokens of a statement. Indexes count from the span's first token. A test at an index
 * outside the span is false, and a read there throws {@link MalformedSql}.
 */
public final class TokenSpan {
  private final String sql;
  private final List<Token> statement;
  private final int offset;
  private final int size;

  private TokenSpan(String sql, List<Token> statement, int from, int to) {
    this.sql = sql;
    this.statement = statement;
    this.offset = from;
    this.size = to - from;
  }

  /** All tokens that the {@link Lexer} has found in {@code sql}. */
  public static TokenSpan of(String sql, List<Token> tokens) {
    return new TokenSpan(sql, tokens, 0, tokens.size());
  }

  /** For text as SHOW CREATE TABLE prints it. Every versioned comment counts as executed. */
  public static TokenSpan of(String sql) {
    return of(sql, Lexer.tokens(sql, false, true, Integer.MAX_VALUE));
  }

  /** The index of the span's first token in its whole statement. */
  public int offset() {
    return offset;
  }

  public int size() {
    return size;
  }

  public boolean isEmpty() {
    return size == 0;
  }

  public List<Token> tokens() {
    return statement.subList(offset, offset + size);
  }

  public Token get(int index) {
    if (!has(index)) {
      throw new MalformedSql("a clause is incomplete");
    }
    return statement.get(offset + index);
  }

  /** An unquoted word, which is safe to write back into a statement as it is. */
  public String word(int index) {
    if (get(index).kind() != Token.Kind.WORD) {
      throw new MalformedSql("an engine, a character set or a collation is not a plain word");
    }
    return get(index).value();
  }

  /** The keyword or symbol here, in upper case; empty for anything else. */
  public String keyword(int index) {
    String upper = has(index) ? get(index).value().toUpperCase(Locale.ROOT) : "";
    return isAny(index, upper) ? upper : "";
  }

  /**
   * Whether one of these keywords or symbols stands here. A word next to a dot, or after an @, is a
   * name.
   */
  public boolean isAny(int index, String... choices) {
    for (int i = 0; i < choices.length && has(index); i++) {
      if (get(index).is(choices[i])) {
        return get(index).kind() == Token.Kind.SYMBOL || !isPartOfName(offset + index);
      }
    }
    return false;
  }

  /** Whether these keywords or symbols follow each other from here. */
  public boolean at(int index, String... sequence) {
    for (int i = 0; i < sequence.length; i++) {
      if (!isAny(index + i, sequence[i])) {
        return false;
      }
    }
    return true;
  }

  public boolean isName(int index) {
    return has(index) && get(index).isName();
  }

  /** Whether the sequence stands anywhere, inside parentheses too. */
  public boolean contains(String... sequence) {
    return indexes().anyMatch(i -> at(i, sequence));
  }

  public boolean containsAny(String... choices) {
    return indexes().anyMatch(i -> isAny(i, choices));
  }

  /** Where the columns of an expression stand. A unit, a function or a type is none. */
  public IntStream columns() {
    return indexes().filter(i -> ColumnNames.isColumn(this, i));
  }

  /** Whether an expression or a key's part uses this column. */
  public boolean usesColumn(String name) {
    return columns().anyMatch(i -> get(i).value().equalsIgnoreCase(name));
  }

  /** Whether a column, a function or any other word is this name, in any letter case. */
  public boolean mentions(String name) {
    return tokens().stream()
        .anyMatch(token -> token.isName() && token.value().equalsIgnoreCase(name));
  }

  /** Where the sequence first stands outside parentheses, or -1. */
  public int find(String... sequence) {
    return outermost().filter(i -> at(i, sequence)).findFirst().orElse(-1);
  }

  public IntStream indexes() {
    return IntStream.range(0, size);
  }

  /** The indexes outside parentheses, with each outermost opening parenthesis. */
  public IntStream outermost() {
    return IntStream.iterate(0, i -> i < size, this::skip);
  }

  /** The index after the token here, or after the parentheses that open here. */
  public int skip(int index) {
    int depth = 0;
    int next = index;
    do {
      Token token = get(next++);
      depth += token.is("(") ? 1 : token.is(")") ? -1 : 0;
    } while (depth > 0);
    return next;
  }

  /** Bounds past the end stand for the end. */
  public TokenSpan slice(int from, int to) {
    return new TokenSpan(
        sql, statement, offset + Math.min(from, size), offset + Math.min(to, size));
  }

  public TokenSpan from(int index) {
    return slice(index, size);
  }

  /** What the parentheses that open here enclose. */
  public TokenSpan inside(int open) {
    if (!at(open, "(")) {
      throw new MalformedSql("a list in parentheses is missing");
    }
    return slice(open + 1, skip(open) - 1);
  }

  /** The parts between the commas that stand outside parentheses. */
  public List<TokenSpan> items() {
    List<TokenSpan> items = new ArrayList<>();
    int start = 0;
    for (int comma : outermost().filter(i -> at(i, ",")).toArray()) {
      items.add(slice(start, comma));
      start = comma + 1;
    }
    items.add(from(start));
    return items;
  }

  /** With other text in the parentheses that open here. */
  public TokenSpan withInside(int open, String text) {
    return of(slice(0, open + 1) + text + from(skip(open) - 1));
  }

  /** Without the {@code NAME = value} options of these names, at any depth. */
  public TokenSpan withoutOptions(String... names) {
    List<Token> kept = new ArrayList<>(tokens());
    for (String name : names) {
      String[] words = (name + " =").split(" ", -1);
      for (int i = kept.size() - words.length - 1; i >= 0; i--) {
        if (i + words.length < kept.size() && of(sql, kept).at(i, words)) {
          kept.subList(i, i + words.length + 1).clear();
        }
      }
    }
    return of(sql, kept);
  }

  /** The tokens as they were written, on one line and without comments. */
  @Override
  public String toString() {
    StringBuilder text = new StringBuilder();
    for (int i = 0; i < size; i++) {
      Token token = get(i);
      if (i > 0 && get(i - 1).end() < token.start()) {
        text.append(' ');
      }
      text.append(sql, token.start(), token.end());
    }
    return text.toString();
  }

  private boolean has(int index) {
    return index >= 0 && index < size;
  }

  private boolean isPartOfName(int inStatement) {
    Token word = statement.get(inStatement);
    if (inStatement + 2 < statement.size()) {
      Token dot = statement.get(inStatement + 1);
      Token next = statement.get(inStatement + 2);
      if (dot.is(".") && dot.start() == word.end() && next.kind() == Token.Kind.WORD) {
        return next.start() == dot.end();
      }
    }
    // In "DEFAULT 1. REFERENCES" a space follows the dot, which only ends the number.
    return inStatement > 0
        && (statement.get(inStatement - 1).is(".") || statement.get(inStatement - 1).is("@"))
        && statement.get(inStatement - 1).end() == word.start();
  }
}
