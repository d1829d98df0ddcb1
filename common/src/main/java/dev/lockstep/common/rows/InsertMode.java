package dev.lockstep.common.rows;

/** What an insert does when a unique key is taken. */
public enum InsertMode {
  /** Fails. */
  INSERT,
  /**
   * Overwrites every written column of the row that is there, its key included. In a table with a
   * JSON column this is a REPLACE that fires no cascade, because MySQL skips an update whose only
   * change is to an equal document that prints differently, such as 1 to 1.0.
   */
  UPSERT,
  /** Deletes the rows that are in the way. */
  REPLACE,
  /**
   * Leaves the new row out. It also stores a type's empty value where a NOT NULL column gets NULL.
   */
  IGNORE
}
