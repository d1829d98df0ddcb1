package dev.lockstep.source.snapshot;

import dev.lockstep.common.TableRefusal;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;

/** Why a table cannot be read for now, and the delay before the next attempt. */
record Stall(String why, Duration retryDelay, boolean setsAside) {
  private static final Duration BRIEF = Duration.ofSeconds(30);

  /** For a failure whose retry would hold the stream for a long time again. */
  private static final Duration LONG = Duration.ofHours(1);

  static final Stall LOCKED =
      new Stall(
          "another session holds or waits for an exclusive metadata lock on it, as DDL and LOCK"
              + " TABLES do; SHOW PROCESSLIST on the source shows which",
          Duration.ofSeconds(15));

  static final Stall NO_TABLESPACE = brief("its tablespace is discarded; run IMPORT TABLESPACE");

  static final Stall KEEPS_CHANGING =
      new Stall(
          "DDL on it, or on a table that cascades to it, comes faster than its definition can be"
              + " read; it goes on once the DDL pauses",
          Duration.ofSeconds(1));

  static final Stall WORKER_SILENT =
      brief(
          "the server keeps ending its reads because it hears nothing from the Connect worker for"
              + " seconds; look for long pauses of the worker or of the network");

  static final Stall OUTRUN =
      brief(
          "rows are inserted faster than they can be read; it goes on, and ends once the inserts"
              + " slow down");

  Stall(String why, Duration retryDelay) {
    this(why, retryDelay, false);
  }

  /** Whether a try a moment later may succeed, and costs little if it does not. */
  boolean retriable() {
    return !retryDelay.equals(LONG);
  }

  static Stall unreadable(TableRefusal refusal) {
    return new Stall(refusal.reason().replaceFirst("\\.$", ""), BRIEF, true);
  }

  static Stall brief(String why) {
    return new Stall(why, BRIEF);
  }

  static Stall heldTooLong(boolean keyed) {
    return new Stall(
        keyed
            ? "foreign key cascades keep reaching it, so it must be read in one piece, which held"
                + " the stream for more than hold.max.ms; raise that setting"
            : "reading it in one piece held the stream for more than hold.max.ms; give it a primary"
                + " key or raise that setting",
        LONG);
  }

  static Stall noSpool(Path directory, IOException failure) {
    return new Stall(
        "it is read in one piece, and its rows cannot be written to %s on the Connect worker (%s); make room there or set the worker's java.io.tmpdir, then restart the task"
            .formatted(directory, failure),
        LONG);
  }
}
