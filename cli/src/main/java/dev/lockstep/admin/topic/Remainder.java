package dev.lockstep.admin.topic;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.sequence.CannotResume;
import dev.lockstep.common.sequence.Decision;
import dev.lockstep.common.sequence.SequencerState;
import dev.lockstep.common.sequence.StreamReader;
import dev.lockstep.common.stream.Envelope;
import dev.lockstep.common.stream.Message;
import java.time.InstantSource;
import java.util.Iterator;
import java.util.function.Predicate;

/**
 * What a topic holds beyond a sink's checkpoint. Offsets alone cannot tell whether a sink has
 * finished, since it never moves past a transaction of which only a part has reached Kafka.
 */
public enum Remainder {
  NOTHING,
  /** The first part of a transaction or a chunk, whose rest is not in the topic. */
  HALF_UNIT,
  /** Records that the sink cannot apply, because earlier ones are missing. */
  AFTER_GAP,
  /** Something that the sink has yet to apply, or to refuse. */
  BACKLOG;

  /** A message, with the offset of the record that carries it. */
  record Item(Envelope envelope, long offset) {}

  /**
   * Decides by the sink's own rules, and takes no more items than that needs.
   *
   * @param counts whether the unit that a message ends makes a backlog
   */
  static Remainder of(SequencerState checkpoint, Iterator<Item> rest, Predicate<Message> counts) {
    StreamReader reader = new StreamReader(0, InstantSource.system());
    reader.restartAt(checkpoint);
    try {
      while (rest.hasNext()) {
        Item item = rest.next();
        Decision decision = reader.accept(item.envelope(), item.offset());
        if (decision.rewinds()
            || (decision.completes()
                && reader.checkpointableState() != null
                && counts.test(requireNonNull(decision.message())))) {
          return BACKLOG;
        }
      }
    } catch (CannotResume refusedBySink) {
      return BACKLOG;
    }
    if (reader.inGap()) {
      return AFTER_GAP;
    }
    return reader.checkpointableState() == null ? HALF_UNIT : NOTHING;
  }
}
