package dev.lockstep.publish.read;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.position.Position;
import dev.lockstep.common.sequence.CannotResume;
import dev.lockstep.common.sequence.Decision;
import dev.lockstep.common.sequence.SequencerState;
import dev.lockstep.common.sequence.StreamReader;
import dev.lockstep.common.stream.Envelope;
import dev.lockstep.common.stream.Message;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Gives the messages that the {@link StreamReader} accepts, but those of a unit only once it is
 * known to be whole: a published event cannot be rolled back.
 *
 * <p>A unit waits in memory. One that outgrows it is read twice: first only to see it end, then
 * from the bookmark again, to be handed on as it comes. That is sound because the sequencer decides
 * the same way each time it reads the same records from the same state.
 */
public final class WholeUnits {
  /** What {@link #peek} gives. */
  public sealed interface Item {}

  /** A message of a whole unit, or a layout, which belongs to none. */
  public record Part(Place place, Message.Content message) implements Item {}

  /** Follows a unit's last message. */
  public record End(Bookmark bookmark, Position position) implements Item {}

  private final StreamCursor cursor;
  private final long maxHeldBytes;
  private final long gapWaitMillis;
  private final InstantSource clock;
  private final Deque<Item> ready = new ArrayDeque<>();
  private final List<Part> held = new ArrayList<>();
  private final StreamReader reader;
  private Bookmark bookmark;

  /** Where the open unit began. */
  private @Nullable Place opened;

  private long openBytes;

  /** Where a unit begins that is being read for the second time. */
  private @Nullable Place knownWhole;

  public WholeUnits(
      StreamCursor cursor,
      Bookmark from,
      long maxHeldBytes,
      long gapWaitMillis,
      InstantSource clock) {
    this.cursor = cursor;
    this.bookmark = from;
    this.maxHeldBytes = maxHeldBytes;
    this.gapWaitMillis = gapWaitMillis;
    this.clock = clock;
    this.reader = new StreamReader(gapWaitMillis, clock);
    readFromBookmark();
  }

  /** A second reader from the last unit's end, on a cursor of its own. */
  public WholeUnits fork(StreamCursor other) {
    return new WholeUnits(other, bookmark, maxHeldBytes, gapWaitMillis, clock);
  }

  /** The next item, or null if more must be {@linkplain #read read}. */
  public @Nullable Item peek() {
    return ready.peek();
  }

  public void remove() {
    ready.remove();
  }

  /** Reads one record. Returns false if none came in that time. */
  public boolean read(Duration wait) {
    StreamCursor.Entry entry = cursor.next(wait);
    if (entry != null) {
      int count = entry.envelopes().size();
      for (int i = 0; i < count; i++) {
        long next = i == count - 1 ? entry.offset() + 1 : entry.offset();
        if (!accept(entry.envelopes().get(i), new Place(entry.offset(), i), next)) {
          readFromBookmark();
          break;
        }
      }
    }
    // What was whole before a gap is handed on first.
    if (ready.isEmpty()) {
      reader.requireNoLastingGap();
    }
    return entry != null;
  }

  /** Returns false if the topic must be read again from the bookmark. */
  private boolean accept(Envelope envelope, Place place, long next) {
    Decision decision = decide(envelope, place.offset());
    if (decision.rewinds()) {
      return false;
    } else if (decision.abandons()) {
      closeUnit();
    }
    boolean isNew = place.isAfter(bookmark.after());
    Message.Content message = decision.message();
    if (message instanceof Message.Columns) {
      if (isNew) {
        ready.add(new Part(place, message));
      }
    } else if (message != null) {
      add(new Part(place, message));
    }
    if (!decision.completes()) {
      return true;
    } else if (isNew && openBytes > maxHeldBytes) {
      knownWhole = opened;
      return false;
    } else if (isNew) {
      SequencerState state = reader.checkpointableState();
      bookmark =
          state == null
              ? new Bookmark(bookmark.offset(), bookmark.sequencer(), place)
              : new Bookmark(next, state, place);
      ready.addAll(held);
      ready.add(new End(bookmark, requireNonNull(reader.position())));
      knownWhole = null;
    }
    closeUnit();
    return true;
  }

  private void add(Part part) {
    if (opened == null) {
      opened = part.place();
    }
    if (opened.equals(knownWhole)) {
      ready.add(part);
      return;
    }
    openBytes += part.message().heapBytes();
    if (openBytes > maxHeldBytes) {
      held.clear();
    } else {
      held.add(part);
    }
  }

  private Decision decide(Envelope envelope, long offset) {
    Position published = reader.position();
    Decision decision;
    try {
      decision = reader.accept(envelope, offset);
    } catch (CannotResume e) {
      throw CannotResume.inStream(
          "The stream does not continue what was published. As a sink would say of its target: \"%s\""
              .formatted(e.getMessage()));
    }
    // A sink mends what lies between two streams by a new copy, which cannot give deletes here.
    if (decision.startsOver()
        && envelope.message() instanceof Message.Resume resume
        && !(decision.completes()
            && requireNonNull(published).contains(resume.position())
            && resume.head().contains(published))) {
      throw CannotResume.inStream(
          "The stream has a gap at offset %d: the source began a new stream at %s, and changes are published up to %s."
              .formatted(offset, resume.position(), published));
    }
    return decision;
  }

  private void closeUnit() {
    held.clear();
    opened = null;
    openBytes = 0;
  }

  private void readFromBookmark() {
    closeUnit();
    reader.restartAt(bookmark.sequencer());
    cursor.seek(bookmark.offset());
  }
}
