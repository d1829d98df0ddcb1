package dev.lockstep.publish.read;

import dev.lockstep.common.sequence.SequencerState;

/**
 * A point between two units, from which reading can go on.
 *
 * @param offset the next offset to read, for which {@code sequencer} holds
 * @param after where the last unit ended. It lies past {@code offset} if the sequencer allowed no
 *     checkpoint there.
 */
public record Bookmark(long offset, SequencerState sequencer, Place after) {
  public static Bookmark at(long offset) {
    return new Bookmark(offset, SequencerState.EMPTY, new Place(offset - 1, 0));
  }
}
