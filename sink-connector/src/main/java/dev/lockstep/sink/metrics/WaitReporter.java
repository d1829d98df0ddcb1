package dev.lockstep.sink.metrics;

import dev.lockstep.common.state.Wait;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tells the log and the metric what the sink waits for, and since when. */
public final class WaitReporter {
  private static final Logger LOG = LoggerFactory.getLogger(WaitReporter.class);
  private static final Duration REMINDER = Duration.ofMinutes(1);

  /** Longer than it takes a statement that timed out on a lock to be seen waiting again. */
  private static final Duration RETRY = Duration.ofSeconds(20);

  private final InstantSource clock;
  private volatile @Nullable Wait current;
  private long checkpoint;
  private Instant lastSeen = Instant.EPOCH;
  private Instant lastLogged = Instant.EPOCH;

  WaitReporter(InstantSource clock) {
    this.clock = clock;
  }

  /**
   * Takes the result of the latest probe of the target, always from the same thread. A wait that
   * comes back while the checkpoint stands still is the same wait: MySQL's lock timeout has only
   * caused a retry.
   */
  public void observe(@Nullable Wait seen, long checkpointOffset) {
    Instant now = clock.instant();
    Wait before = current;
    boolean continues = checkpointOffset == checkpoint && now.isBefore(lastSeen.plus(RETRY));
    checkpoint = checkpointOffset;
    if (seen == null) {
      if (before != null && !continues) {
        LOG.info("No longer waiting for {}", before.what());
        current = null;
      }
      return;
    }
    Wait wait = before != null && continues ? new Wait(seen.what(), before.since()) : seen;
    current = wait;
    lastSeen = now;
    if (before == null
        || !before.what().equals(wait.what())
        || now.isAfter(lastLogged.plus(REMINDER))) {
      LOG.warn("Waiting since {} for {}", wait.since(), wait.what());
      lastLogged = now;
    }
  }

  /** 0 while there is no wait. */
  double seconds() {
    Wait wait = current;
    return wait == null ? 0 : Duration.between(wait.since(), clock.instant()).toMillis() / 1000.0;
  }
}
