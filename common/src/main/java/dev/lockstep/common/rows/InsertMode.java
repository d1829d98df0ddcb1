package dev.lockstep.common.rows;

/** What an insert does when a unique key is taken. */
public enum InsertMode {
  /** Fails. */
  INSERT,
  /** Overwrites every written column of the row that is there, its key included. */
  UPSERT,
  /** Deletes the rows that are in the way. */
  REPLACE
}
