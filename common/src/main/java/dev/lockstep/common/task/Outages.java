package dev.lockstep.common.task;

import dev.lockstep.common.stream.Outage;
import java.util.Comparator;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** The outages that a task's threads are waiting out, at most one for each waiter. */
public final class Outages {
  private final Map<Object, Outage> current = new ConcurrentHashMap<>();
  private final AtomicLong retries;

  public Outages(AtomicLong retries) {
    this.retries = retries;
  }

  public @Nullable Outage oldest() {
    return current.values().stream().min(Comparator.comparingLong(Outage::since)).orElse(null);
  }

  /** How long the oldest has lasted; 0 while there is none. */
  public double seconds() {
    Outage oldest = oldest();
    return oldest == null ? 0 : Math.max(0, System.currentTimeMillis() - oldest.since()) / 1000.0;
  }

  /** For when the threads have ended. */
  public void clear() {
    current.clear();
  }

  void retrying(Retries thread, Outage outage) {
    retries.incrementAndGet();
    current.put(thread, outage);
  }

  /** For a wait that is no failure. */
  public void waiting(Object waiter, Outage outage) {
    current.put(waiter, outage);
  }

  public void ended(Object waiter) {
    current.remove(waiter);
  }
}
