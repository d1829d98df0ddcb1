package dev.lockstep.sink.apply;

import dev.lockstep.common.sequence.Decision;
import dev.lockstep.common.stream.Message;
import dev.lockstep.sink.inbox.Inbox;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Holds the stream before the first unit that is younger than {@code apply.delay.ms}, with the
 * messages that were taken along with it.
 */
final class DelayGate {
  private static final Logger LOG = LoggerFactory.getLogger(DelayGate.class);

  /** A message that the reader has accepted. */
  record Held(Decision decision, Inbox.Item item, List<Inbox.Item> following, long dueAt) {}

  private final long millis;
  private final InstantSource clock;
  private @Nullable Held held;

  DelayGate(long millis, InstantSource clock) {
    this.millis = millis;
    this.clock = clock;
  }

  /** Returns whether the item at this place has to wait. */
  boolean holds(Decision decision, List<Inbox.Item> items, int place) {
    if (millis == 0) {
      return false;
    }
    Inbox.Item item = items.get(place);
    long dueAt = millis + (showsThePresent(decision) ? item.writtenAt() : sourceTime(decision));
    if (dueAt <= clock.millis()) {
      return false;
    }
    if (decision.startsOver()) {
      LOG.warn(
          "The source has begun a new stream, which will replace the target's rows. The new stream"
              + " waits until {}, as apply.delay.ms asks.",
          Instant.ofEpochMilli(dueAt));
    }
    held = new Held(decision, item, items.subList(place + 1, items.size()), dueAt);
    return true;
  }

  /** The source's clock, where a transaction begins or a heartbeat stands; otherwise 0. */
  static long sourceTime(Decision decision) {
    boolean continues =
        decision.message() instanceof Message.Transactional && decision.begins() == null;
    return continues ? 0 : decision.time();
  }

  /**
   * Whether the unit has no time on the source's clock, and concerns the source as it was when the
   * record was written. A run that only continues its stream is not among these: the transactions
   * that follow its start may be long due.
   */
  private static boolean showsThePresent(Decision decision) {
    Message message = decision.message();
    return decision.startsOver()
        || (message instanceof Message.Standalone && !(message instanceof Message.Stalled));
  }

  boolean holding() {
    return held != null;
  }

  /** How long until what is held is due. */
  long millisLeft() {
    return held == null ? 0 : Math.max(0, held.dueAt() - clock.millis());
  }

  @Nullable Held takeIfDue() {
    if (millisLeft() > 0) {
      return null;
    }
    Held due = held;
    held = null;
    return due;
  }
}
