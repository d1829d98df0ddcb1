package dev.lockstep.sync.disk;

import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * The bytes that may still be written to each topic. There are none before the first grant, and
 * each grant runs out, so the disk stays bounded even while no new one can be made.
 */
final class Allowances {
  /** Kafka makes the {@link SourceGate}s itself, so they can share only what is static. */
  static final Allowances WORKER = new Allowances();

  /** A writer that has not asked again for this long has been stopped. */
  private static final Duration GONE = Duration.ofSeconds(5);

  /** A writer that is being held back. */
  record Hold(String topic, Instant since, Instant lastAsked) {}

  private final Map<String, Long> left = new HashMap<>();
  private final Map<String, Hold> holds = new HashMap<>();
  private final Semaphore ranOut = new Semaphore(0);
  private ToLongFunction<String> granted = topic -> 0;

  /** The topics that were written since the newest reader started; null before the first. */
  private @Nullable Set<String> writtenForNewReader;

  /** Replaces what was left of the last grant. */
  synchronized void grant(ToLongFunction<String> bytesByTopic) {
    granted = bytesByTopic;
    left.clear();
    ranOut.drainPermits();
    notifyAll();
  }

  /**
   * Lets one record through to each topic, whatever its allowance. A sink resumes at its target's
   * checkpoint, which may be the topic's end while its group's offset is far behind. It would then
   * read nothing and commit nothing, and be waited for for ever.
   */
  synchronized void readerStarted() {
    writtenForNewReader = new HashSet<>();
    notifyAll();
  }

  /** Returns false if the topic has no allowance within that time. A record may overdraw it. */
  synchronized boolean take(String topic, int bytes, Duration patience)
      throws InterruptedException {
    long deadline = System.nanoTime() + patience.toNanos();
    while (!mayWrite(topic)) {
      Instant now = Instant.now();
      Hold earlier = holds.get(topic);
      Instant since = earlier != null && isCurrent(earlier) ? earlier.since() : now;
      holds.put(topic, new Hold(topic, since, now));
      long nanos = deadline - System.nanoTime();
      if (nanos <= 0) {
        return false;
      }
      TimeUnit.NANOSECONDS.timedWait(this, nanos);
    }
    holds.remove(topic);
    if (left.merge(topic, (long) -bytes, Long::sum) <= 0) {
      ranOut.release();
    }
    return true;
  }

  private boolean mayWrite(String topic) {
    boolean allowed = left.computeIfAbsent(topic, granted::applyAsLong) > 0;
    boolean firstForReader = writtenForNewReader != null && writtenForNewReader.add(topic);
    return allowed || firstForReader;
  }

  /** Returns early if a writer has used up the last grant. */
  void awaitRunningOut(Duration limit) throws InterruptedException {
    ranOut.tryAcquire(limit.toNanos(), TimeUnit.NANOSECONDS);
  }

  synchronized Optional<Hold> longestHold() {
    return holds.values().stream()
        .filter(Allowances::isCurrent)
        .min(Comparator.comparing(Hold::since));
  }

  private static boolean isCurrent(Hold hold) {
    return hold.lastAsked().plus(GONE).isAfter(Instant.now());
  }
}
