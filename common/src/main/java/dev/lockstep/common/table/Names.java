package dev.lockstep.common.table;

/** Identifiers as they stand in SQL. */
public final class Names {
  private Names() {}

  /**
   * A constraint's name when its table is called {@code to} instead of {@code from}. MySQL numbers
   * and renames a generated name only if it begins with exactly its table's name.
   */
  public static String respelled(String constraint, TableId from, TableId to) {
    return constraint.startsWith(from.name() + "_ibfk_")
            || constraint.startsWith(from.name() + "_chk_")
        ? to.name() + constraint.substring(from.name().length())
        : constraint;
  }

  public static String quote(String identifier) {
    return '`' + identifier.replace("`", "``") + '`';
  }
}
