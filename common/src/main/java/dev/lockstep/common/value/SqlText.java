package dev.lockstep.common.value;

/** A statement being written, for a session whose charset is utf8mb4 with backslash escapes on. */
public interface SqlText {
  /**
   * Values of more bytes or characters than this are sent in session variables, not in the
   * statement.
   */
  int LARGE = 256 * 1024;

  /** Appends SQL as it is. */
  SqlText append(String sql);

  SqlText append(long number);

  /** Appends an expression for this utf8mb4 string. */
  SqlText string(String value);

  /** Appends an expression for this binary string. */
  SqlText bytes(byte[] value);

  /**
   * Appends an expression for these bytes as text, even if the character set does not assign them.
   */
  SqlText unchecked(byte[] value, Collation collation);
}
