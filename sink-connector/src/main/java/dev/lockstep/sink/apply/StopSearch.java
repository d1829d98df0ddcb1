package dev.lockstep.sink.apply;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.position.FilePosition;
import dev.lockstep.common.position.GtidSet;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.sequence.Checkpoint;
import dev.lockstep.common.stream.Message;
import dev.lockstep.sink.config.SinkConfig;
import dev.lockstep.sink.inbox.Inbox;
import java.time.InstantSource;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Makes sure that the stream will come to {@code stop.before.gtid}, before a task applies anything.
 * A sink that waited for a mistyped id would run through the very mistake that it was to stop at.
 *
 * <p>A position covers all transactions before it, so the topic's last records are enough. They are
 * read back as far as a heartbeat, which names the source server.
 */
final class StopSearch {
  private static final long FIRST_WINDOW = 64;

  /** The topic's last offsets may be transaction markers, which are never delivered. */
  private static final long SILENCE_MILLIS = 10_000;

  private final boolean delayed;
  private final InstantSource clock;

  /** Null if there is no such stop, or the stream is known to hold it. */
  private @Nullable Position wanted;

  private boolean searched;
  private long window = FIRST_WINDOW;
  private long topicEnd;
  private boolean readsWholeBacklog;
  private long lastRead;
  private @Nullable Position latest;
  private @Nullable String server;

  StopSearch(SinkConfig config, InstantSource clock) {
    this.wanted = config.stopPoint().txn();
    this.delayed = config.delayMillis() > 0;
    this.clock = clock;
  }

  /** Returns the offset at which an attempt is to begin reading. */
  long begin(Checkpoint checkpoint, long end) {
    if (!searching()) {
      return checkpoint.offset();
    }
    long from = Math.max(checkpoint.offset(), end - window);
    topicEnd = end;
    lastRead = 0;
    readsWholeBacklog = from == checkpoint.offset();
    latest = checkpoint.sequencer().position();
    server = readsWholeBacklog && latest != null ? checkpoint.sequencer().serverUuid() : null;
    if (from >= end) {
      finish();
    }
    return from;
  }

  /** Whether the attempt's records are for {@link #read}, and none is to be applied. */
  boolean searching() {
    return wanted != null && !searched;
  }

  /** Returns false once the attempt is over, since reading must go on at another offset. */
  boolean read(List<Inbox.Item> items) {
    items.forEach(this::note);
    long now = clock.millis();
    lastRead = items.isEmpty() ? lastRead : now;
    boolean atEnd =
        items.isEmpty()
            ? lastRead != 0 && now - lastRead > SILENCE_MILLIS
            : items.get(items.size() - 1).offset() >= topicEnd - 1;
    if (wanted != null && !atEnd) {
      return true;
    } else if (server != null || readsWholeBacklog) {
      finish();
    } else {
      window *= 8;
    }
    return false;
  }

  /**
   * Looks at a record that was written after the search: a failover can put the stop out of reach.
   */
  void watch(Inbox.Item item) {
    if (wanted != null && item.offset() >= topicEnd) {
      note(item);
      requireReachable();
    }
  }

  private void note(Inbox.Item item) {
    Message message = item.message();
    if (message instanceof Message.Resume resume) {
      server = resume.serverUuid();
      latest = resume.head();
    } else if (message instanceof Message.Heartbeat beat) {
      server = beat.serverUuid();
      latest = beat.position();
    } else if (message instanceof Message.Transactional part) {
      latest = part.position() == null ? latest : part.position();
      wanted = wanted != null && wanted.equals(part.txn()) ? null : wanted;
    }
    if (wanted != null && latest != null && latest.contains(wanted)) {
      wanted = null;
    }
  }

  private void finish() {
    requireReachable();
    searched = true;
  }

  /**
   * A transaction that the source has yet to commit is a valid stop, but not on a delayed sink,
   * whose stop is for a mistake that has happened. The stop point itself refuses the wrong kind of
   * position.
   */
  private void requireReachable() {
    if (wanted == null || latest == null || server == null || !wanted.isSameKindAs(latest)) {
      return;
    }
    String cause;
    if (wanted instanceof GtidSet gtid
        && !gtid.origins().stream().allMatch(origin -> origin.uuid().equals(server))) {
      cause = "its UUID is not that of the source, server " + server;
    } else if (wanted instanceof FilePosition stop
        && latest instanceof FilePosition end
        && !stop.baseName().equals(end.baseName())) {
      cause = "the source's binlog files have another name";
    } else if (delayed) {
      cause = "a delayed sink that waited for it would apply its whole backlog meanwhile";
    } else {
      return;
    }
    throw new Refusal(
        "stop.before.gtid=%s names no transaction in the topic, which ends at %s, and %s. The sink has not gone on. Correct the setting, and it goes on from where it stands; `lockstep tail` shows each transaction's id. If the source has yet to send the transaction, restart the task once it has."
            .formatted(wanted, latest, cause));
  }
}
