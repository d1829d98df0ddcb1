package dev.lockstep.admin.status;

import java.time.Instant;

/** An answer is kept for a minute, so that an unreachable server does not delay every report. */
record Kept<T>(T answer, Instant time) {
  boolean isOld() {
    return Instant.now().isAfter(time.plusSeconds(60));
  }
}
