package dev.lockstep.common.schema;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.sql.Lexer;
import dev.lockstep.common.sql.Token;
import java.util.ArrayList;
import java.util.List;

/** A run of tokens of a definition. Versioned comments are unwrapped and other comments gone. */
public final class Fragment {
  private final String source;
  private final List<Token> tokens;

  private Fragment(String source, List<Token> tokens) {
    this.source = source;
    this.tokens = tokens;
  }

  public static Fragment of(String sql) {
    return new Fragment(sql, Lexer.tokens(sql, false, true, Integer.MAX_VALUE));
  }

  public List<Token> tokens() {
    return tokens;
  }

  public int size() {
    return tokens.size();
  }

  public Token get(int index) {
    if (index < 0 || index >= size()) {
      throw new Refusal("a clause is incomplete");
    }
    return tokens.get(index);
  }

  /** An unquoted word, which is safe to write back into a statement as it is. */
  String word(int index) {
    if (get(index).kind() != Token.Kind.WORD) {
      throw new Refusal("an engine, a character set or a collation is not a plain word");
    }
    return get(index).value();
  }

  /** Whether these keywords or symbols stand in a row from this index on. */
  public boolean at(int index, String... words) {
    for (int i = 0; i < words.length; i++) {
      if (index + i < 0 || index + i >= size() || !get(index + i).is(words[i])) {
        return false;
      }
    }
    return true;
  }

  /** Where these keywords or symbols first stand outside parentheses, or -1. */
  public int find(String... words) {
    for (int i = 0; i < size(); i = skip(i)) {
      if (at(i, words)) {
        return i;
      }
    }
    return -1;
  }

  /** The index after the token here, or after the parentheses that open here. */
  int skip(int index) {
    int depth = 0;
    int next = index;
    do {
      Token token = get(next++);
      depth += token.is("(") ? 1 : token.is(")") ? -1 : 0;
    } while (depth > 0);
    return next;
  }

  Fragment slice(int from, int to) {
    return new Fragment(source, tokens.subList(from, to));
  }

  public Fragment from(int index) {
    return slice(index, size());
  }

  /** What the parentheses that open here enclose. */
  public Fragment inside(int open) {
    if (!at(open, "(")) {
      throw new Refusal("a list in parentheses is missing");
    }
    return slice(open + 1, skip(open) - 1);
  }

  /** The parts between the commas that stand outside parentheses. */
  public List<Fragment> items() {
    List<Fragment> items = new ArrayList<>();
    int start = 0;
    for (int i = 0; i < size(); i = skip(i)) {
      if (at(i, ",")) {
        items.add(slice(start, i));
        start = i + 1;
      }
    }
    items.add(from(start));
    return items;
  }

  /** With other text in the parentheses that open here. */
  public Fragment withInside(int open, String text) {
    return of(slice(0, open + 1) + text + from(skip(open) - 1));
  }

  /** Without the {@code NAME = value} options of these names, at any depth. */
  Fragment withoutOptions(String... names) {
    List<Token> kept = new ArrayList<>(tokens);
    for (String name : names) {
      String[] words = (name + " =").split(" ", -1);
      Fragment view = new Fragment(source, kept);
      for (int i = kept.size() - words.length - 1; i >= 0; i--) {
        if (view.at(i, words)) {
          kept.subList(i, i + words.length + 1).clear();
        }
      }
    }
    return new Fragment(source, kept);
  }

  /** Whether a token is this name, in any letter case. */
  public boolean mentions(String name) {
    return tokens.stream().anyMatch(t -> t.isName() && t.value().equalsIgnoreCase(name));
  }

  /** The tokens as they were written, on one line. */
  @Override
  public String toString() {
    StringBuilder text = new StringBuilder();
    for (int i = 0; i < size(); i++) {
      Token token = get(i);
      if (i > 0 && get(i - 1).end() < token.start()) {
        text.append(' ');
      }
      text.append(source, token.start(), token.end());
    }
    return text.toString();
  }
}
