package dev.lockstep.common.table;

/**
 * Whether a server tells databases and tables apart by letter case. One that does not logs rows
 * under names in lower case, so that is the one spelling that Lockstep uses for it.
 */
public enum NameCase {
  KEPT,
  IGNORED;

  public static NameCase of(int lowerCaseTableNames) {
    return lowerCaseTableNames == 0 ? KEPT : IGNORED;
  }

  /** Letter by letter, as MySQL does it: a final sigma is a sigma, and İ becomes one letter. */
  public String fold(String name) {
    if (this == KEPT) {
      return name;
    }
    StringBuilder lower = new StringBuilder();
    name.codePoints().map(Character::toLowerCase).forEach(lower::appendCodePoint);
    return lower.toString();
  }

  public TableId fold(TableId table) {
    return new TableId(fold(table.database()), fold(table.name()));
  }
}
