package dev.lockstep.common.task;

import dev.lockstep.common.stream.Wait;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Comparator;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * All that a task is waiting for, at most one {@link Wait} for each waiter. The oldest is what the
 * metric {@code waiting-seconds} and {@code lockstep status} show. Any thread may call it.
 */
public final class Waits {
  private final Map<Object, Wait> current = new ConcurrentHashMap<>();
  private final AtomicLong retries;
  private final InstantSource clock;

  public Waits(AtomicLong retries, InstantSource clock) {
    this.retries = retries;
    this.clock = clock;
  }

  public @Nullable Wait oldest() {
    return current.values().stream().min(Comparator.comparing(Wait::since)).orElse(null);
  }

  /** How long the oldest wait has lasted; 0 while there is none. */
  public double seconds() {
    Wait oldest = oldest();
    return oldest == null
        ? 0
        : Math.max(0, Duration.between(oldest.since(), clock.instant()).toMillis()) / 1000.0;
  }

  public void waiting(Object waiter, Wait wait) {
    current.put(waiter, wait);
  }

  void retrying(Retries waiter, Wait wait) {
    retries.incrementAndGet();
    waiting(waiter, wait);
  }

  public void ended(Object waiter) {
    current.remove(waiter);
  }

  /** Ends every wait, once the threads that were waiting have ended. */
  public void clear() {
    current.clear();
  }
}
