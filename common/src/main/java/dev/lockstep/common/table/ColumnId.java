package dev.lockstep.common.table;

/** A column of a table. Its components' names are part of the format. */
public record ColumnId(TableId table, String name) {
  /** The entry of a list setting that matches this column alone. */
  public String pattern() {
    return TableFilter.patternOf(table) + "\\." + TableFilter.escaped(name);
  }

  @Override
  public String toString() {
    return table + "." + Names.quote(name);
  }
}
