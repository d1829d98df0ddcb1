package dev.lockstep.common.table;

/** Identifiers as they stand in SQL. */
public final class Names {
  private Names() {}

  /**
   * A constraint's name where its table is spelled another way. A server numbers and renames a
   * generated name only if it begins with its table's, exactly.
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
