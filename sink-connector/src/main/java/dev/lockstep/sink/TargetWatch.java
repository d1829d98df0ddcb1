package dev.lockstep.sink;

import dev.lockstep.common.stream.Wait;
import dev.lockstep.common.task.Waits;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Turns what each probe sees on the target, such as a statement that waits for a lock, into one of
 * the task's {@link Waits}. A wait that comes back while the checkpoint stands still is the same
 * wait: MySQL's lock timeout has only caused a retry. It belongs to one thread.
 */
final class TargetWatch {
  private static final Logger LOG = LoggerFactory.getLogger(TargetWatch.class);
  private static final Duration REMINDER = Duration.ofMinutes(1);

  /** Longer than it takes a statement that timed out on a lock to be seen waiting again. */
  private static final Duration RETRY = Duration.ofSeconds(20);

  private final InstantSource clock;
  private final Waits waits;
  private @Nullable Wait current;
  private long checkpoint;
  private Instant lastSeen = Instant.EPOCH;
  private Instant lastLogged = Instant.EPOCH;

  TargetWatch(Waits waits, InstantSource clock) {
    this.waits = waits;
    this.clock = clock;
  }

  void observe(@Nullable Wait seen, long checkpointOffset) {
    Instant now = clock.instant();
    Wait before = current;
    boolean continues = checkpointOffset == checkpoint && now.isBefore(lastSeen.plus(RETRY));
    checkpoint = checkpointOffset;
    if (seen == null) {
      if (before != null && !continues) {
        LOG.info("No longer waiting for {}", before.what());
        current = null;
        waits.ended(this);
      }
      return;
    }
    Wait wait = before != null && continues ? new Wait(seen.what(), before.since()) : seen;
    current = wait;
    waits.waiting(this, wait);
    lastSeen = now;
    if (before == null
        || !before.what().equals(wait.what())
        || now.isAfter(lastLogged.plus(REMINDER))) {
      LOG.warn("Waiting since {} for {}", wait.since(), wait.what());
      lastLogged = now;
    }
  }
}
