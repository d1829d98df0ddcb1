package dev.lockstep.common.ddl;

import org.jspecify.annotations.Nullable;

/**
 * The session settings that a QUERY event carries. Collations are the server's ids, and 0 or null
 * stands for a setting that the server left out because the statement did not use it.
 */
public record SessionSettings(
    long sqlMode,
    int clientCollation,
    int connectionCollation,
    int serverCollation,
    int databaseCollation,
    int defaultCollationForUtf8mb4,
    @Nullable String timeZone,
    long timestampSeconds,
    int microseconds,
    boolean foreignKeyChecks,
    int autoIncrementIncrement,
    int autoIncrementOffset,
    int lcTimeNames,
    @Nullable Boolean explicitDefaultsForTimestamp,
    boolean usedTemporaryTable) {

  private static final long ANSI_QUOTES = 1L << 2;
  public static final long NO_BACKSLASH_ESCAPES = 1L << 20;

  public boolean ansiQuotes() {
    return (sqlMode & ANSI_QUOTES) != 0;
  }

  public boolean backslashEscapes() {
    return (sqlMode & NO_BACKSLASH_ESCAPES) == 0;
  }
}
