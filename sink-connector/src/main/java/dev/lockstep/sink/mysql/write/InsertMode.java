package dev.lockstep.sink.mysql.write;

import dev.lockstep.common.table.Layout;

/** What an insert does when a unique key is taken. */
public enum InsertMode {
  /** Fails. */
  INSERT,
  /** Updates every written column of the row that is there, its key included. */
  UPSERT,
  /** Deletes the rows that are in the way, which fires no cascade. */
  REPLACE,
  /**
   * Leaves the new row out. It also stores a type's empty value where a NOT NULL column gets NULL.
   */
  IGNORE,
  /** As {@link #UPSERT}, and it stores empty values as {@link #IGNORE} does. */
  UPSERT_IGNORE;

  /**
   * The mode that overwrites a row whatever it holds. MySQL skips an update whose only change is to
   * an equal JSON document that prints differently, such as 1 to 1.0.
   */
  public static InsertMode overwriting(Layout layout) {
    return layout.hasJson() ? REPLACE : UPSERT;
  }
}
