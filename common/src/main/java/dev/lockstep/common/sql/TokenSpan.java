package dev.lockstep.common.sql;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;

/** A run of a statement's tokens. Every index counts from the statement's first token. */
public record TokenSpan(List<Token> tokens, int from, int to) {

  public boolean isEmpty() {
    return from >= to;
  }

  public TokenSpan startingAt(int index) {
    return new TokenSpan(tokens, Math.min(index, to), to);
  }

  /** Whether one of these keywords or symbols stands here. A word next to a dot is a name. */
  public boolean is(int index, String... choices) {
    if (index < from || index >= to) {
      return false;
    }
    Token token = tokens.get(index);
    for (String choice : choices) {
      if (token.is(choice)) {
        return token.kind() == Token.Kind.SYMBOL || !isPartOfDottedName(index);
      }
    }
    return false;
  }

  private boolean isPartOfDottedName(int index) {
    Token word = tokens.get(index);
    if (index + 2 < tokens.size()) {
      Token dot = tokens.get(index + 1);
      Token next = tokens.get(index + 2);
      if (dot.is(".") && dot.start() == word.end() && next.kind() == Token.Kind.WORD) {
        return next.start() == dot.end();
      }
    }
    // The dot of "DEFAULT 1. REFERENCES" ends a number.
    return index > 0
        && tokens.get(index - 1).is(".")
        && tokens.get(index - 1).end() == word.start();
  }

  /** The upper-case keyword or symbol here; empty for anything else. */
  public String keyword(int index) {
    if (index < from || index >= to) {
      return "";
    }
    String upper = tokens.get(index).value().toUpperCase(Locale.ROOT);
    return is(index, upper) ? upper : "";
  }

  public boolean isName(int index) {
    return index >= from && index < to && tokens.get(index).isName();
  }

  /** Whether these keywords or symbols follow each other from here. */
  public boolean reads(int index, String... sequence) {
    return IntStream.range(0, sequence.length).allMatch(i -> is(index + i, sequence[i]));
  }

  public boolean startsWith(String... sequence) {
    return reads(from, sequence);
  }

  public boolean contains(String... sequence) {
    return indexes().anyMatch(i -> reads(i, sequence));
  }

  public boolean containsAny(String... choices) {
    return indexes().anyMatch(i -> is(i, choices));
  }

  public IntStream indexes() {
    return IntStream.range(from, to);
  }

  /** The indexes outside parentheses, with each outermost opening parenthesis. */
  public IntStream outermost() {
    return IntStream.iterate(from, i -> i < to, i -> is(i, "(") ? inside(i).to + 1 : i + 1);
  }

  /** What the parenthesis that opens here encloses. */
  public TokenSpan inside(int opening) {
    int depth = 0;
    for (int i = opening; i < to; i++) {
      if (is(i, "(")) {
        depth++;
      } else if (is(i, ")") && --depth == 0) {
        return new TokenSpan(tokens, opening + 1, i);
      }
    }
    throw new MalformedSql();
  }

  /** The parts between the outermost commas. */
  public List<TokenSpan> items() {
    List<TokenSpan> items = new ArrayList<>();
    int start = from;
    for (int comma : outermost().filter(i -> is(i, ",")).toArray()) {
      items.add(new TokenSpan(tokens, start, comma));
      start = comma + 1;
    }
    items.add(new TokenSpan(tokens, start, to));
    return items;
  }
}
