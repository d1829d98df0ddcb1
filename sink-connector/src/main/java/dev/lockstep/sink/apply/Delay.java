package dev.lockstep.sink.apply;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.sequence.Decision;
import dev.lockstep.common.stream.Message;
import dev.lockstep.sink.inbox.Inbox;
import java.time.InstantSource;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Holds the stream before the first transaction that is younger than {@code apply.delay.ms}, with
 * the messages that were taken along with it.
 */
final class Delay {
  /** A message that the sequencer has accepted. */
  record Held(Decision decision, Inbox.Item item, List<Inbox.Item> following, long dueAt) {}

  private final long millis;
  private final InstantSource clock;
  private @Nullable Held held;

  Delay(long millis, InstantSource clock) {
    this.millis = millis;
    this.clock = clock;
  }

  /** Returns whether the item at this place has to wait. */
  boolean holds(Decision decision, List<Inbox.Item> items, int place) {
    long time =
        decision.message() instanceof Message.Transactional part && part.txn() != null
            ? part.time()
            : decision.message() instanceof Message.Heartbeat beat ? beat.time() : 0;
    if (millis == 0 || time + millis <= clock.millis()) {
      return false;
    }
    held =
        new Held(decision, items.get(place), items.subList(place + 1, items.size()), time + millis);
    return true;
  }

  boolean holding() {
    return held != null;
  }

  /** When the source committed what is held. */
  long heldTime() {
    return requireNonNull(held).dueAt() - millis;
  }

  /** How long until what is held is due. */
  long millisLeft() {
    return held == null ? 0 : Math.max(0, held.dueAt() - clock.millis());
  }

  Held release() {
    Held due = requireNonNull(held);
    held = null;
    return due;
  }
}
