package dev.lockstep.common.table;

/** Identifiers as they stand in SQL. */
public final class Names {
  private Names() {}

  public static String quote(String identifier) {
    return '`' + identifier.replace("`", "``") + '`';
  }
}
