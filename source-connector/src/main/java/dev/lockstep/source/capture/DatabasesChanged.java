package dev.lockstep.source.capture;

import dev.lockstep.common.table.DatabaseList;

/**
 * Ends a run just before a statement that makes or unmakes a state database. A run has one scope,
 * which its first record tells the sinks, so the next run goes on with the new list.
 */
public final class DatabasesChanged extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final transient DatabaseList databases;

  DatabasesChanged(DatabaseList databases) {
    super("The source now captures " + databases);
    this.databases = databases;
  }

  public DatabaseList databases() {
    return databases;
  }
}
