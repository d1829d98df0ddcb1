package dev.lockstep.common.table;

/** Identifiers as they stand in SQL. */
public final class Names {
  private Names() {}

  /**
   * A constraint's name when its table is called {@code to} instead of {@code from}. MySQL numbers
   * and renames a generated name only if it begins with exactly its table's name. A name that looks
   * generated for {@code to} trades places with it, so that no two constraints get one name.
   */
  public static String respelled(String constraint, TableId from, TableId to) {
    if (isGeneratedFor(from, constraint)) {
      return to.name() + constraint.substring(from.name().length());
    }
    return isGeneratedFor(to, constraint) && !from.name().equalsIgnoreCase(to.name())
        ? from.name() + constraint.substring(to.name().length())
        : constraint;
  }

  /** Whether MySQL takes this for a name that it has given to a check or a foreign key. */
  private static boolean isGeneratedFor(TableId table, String constraint) {
    return constraint.startsWith(table.name() + "_ibfk_")
        || constraint.startsWith(table.name() + "_chk_");
  }

  public static String quote(String identifier) {
    return '`' + identifier.replace("`", "``") + '`';
  }
}
