package dev.lockstep.common.table;

/** A table's name, spelled as its server stores it. */
public record TableId(String database, String name) implements Comparable<TableId> {

  /** The form that include and exclude patterns are matched against. */
  public String dotted() {
    return database + '.' + name;
  }

  @Override
  public int compareTo(TableId other) {
    int order = database.compareTo(other.database);
    return order != 0 ? order : name.compareTo(other.name);
  }

  /** The quoted, qualified name, for SQL and for messages. */
  @Override
  public String toString() {
    return Names.quote(database) + '.' + Names.quote(name);
  }
}
