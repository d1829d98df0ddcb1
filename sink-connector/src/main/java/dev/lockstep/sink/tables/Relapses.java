package dev.lockstep.sink.tables;

import org.jspecify.annotations.Nullable;

/**
 * Counts the passes that have found a table wrong, until two in a row are clean: one clean pass
 * follows every repair. The components' names are part of the format.
 *
 * @param counted whether the pass under way is among them
 */
record Relapses(int passes, boolean counted, boolean cleanSince) {
  private static final int SUSPICIOUS = 3;

  static Relapses afterMismatch(@Nullable Relapses before) {
    return before == null
        ? new Relapses(1, true, false)
        : new Relapses(before.passes + (before.counted ? 0 : 1), true, false);
  }

  Relapses atNewPass() {
    return new Relapses(passes, false, cleanSince);
  }

  @Nullable Relapses afterCleanPass() {
    return cleanSince ? null : new Relapses(passes, false, true);
  }

  @Nullable String warning() {
    return passes < SUSPICIOUS
        ? null
        : "It has differed in %d checksum passes in a row, so something else writes to it. displaced_rows has what repairs have taken away. Stop that writer, or this sink with lockstep release --abandon-backlog."
            .formatted(passes);
  }
}
