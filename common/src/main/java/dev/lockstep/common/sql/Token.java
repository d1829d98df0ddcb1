package dev.lockstep.common.sql;

/**
 * One unit of a statement.
 *
 * @param value without quotes and with escapes resolved
 * @param start the index of its first character in the statement, an opening quote included
 * @param end the index after its last character
 */
public record Token(Kind kind, String value, int start, int end) {

  /** How a token is written. */
  public enum Kind {
    /** An unquoted name, a keyword or a run of digits. */
    WORD,
    QUOTED_NAME,
    STRING,
    /** Any other single character. */
    SYMBOL
  }

  /** Whether this is the keyword, in any ASCII letter case, or the symbol. Quoted text never is. */
  public boolean is(String keywordOrSymbol) {
    // Java folds some other letters onto ASCII ones (the dotless i, the long s); MySQL does not.
    return (kind == Kind.WORD || kind == Kind.SYMBOL)
        && value.equalsIgnoreCase(keywordOrSymbol)
        && (value.equals(keywordOrSymbol) || value.chars().allMatch(c -> c < 0x80));
  }

  /** Whether this can stand for an identifier. */
  public boolean isName() {
    return kind == Kind.WORD || kind == Kind.QUOTED_NAME;
  }
}
