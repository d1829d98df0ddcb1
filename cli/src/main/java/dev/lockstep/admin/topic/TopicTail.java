package dev.lockstep.admin.topic;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Poller;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.common.kafka.PartitionReader;
import dev.lockstep.common.sequence.Checkpoint;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.wire.RecordDecoder;
import dev.lockstep.common.wire.RecordValues;
import java.time.Duration;
import java.time.Instant;
import java.util.EnumSet;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/** The end of a sink's topic, read with the sink's own Kafka settings. */
public final class TopicTail implements AutoCloseable {
  private static final Duration TIMEOUT = Duration.ofSeconds(10);
  private static final Duration POLL = Duration.ofMillis(100);

  /** A source that hears from its server writes a heartbeat at least every three seconds. */
  private static final Duration SILENCE = Duration.ofSeconds(4);

  /** Half a transaction can be large, so it is not read twice. */
  private record Reading(Checkpoint checkpoint, long end, Remainder remainder) {}

  private final Connector sink;
  private final PartitionReader topic;
  private @Nullable Reading last;

  public TopicTail(Connector sink) {
    this.sink = sink;
    this.topic = Topics.reader(sink, sink.topic(), TIMEOUT);
  }

  /** The number of records from the checkpoint on. */
  public long unread(Checkpoint checkpoint) {
    return topic.exists() ? Math.max(0, topic.end() - checkpoint.offset()) : 0;
  }

  /** Whether the topic's source goes on writing, which shows that it hears from its server. */
  public boolean keepsGrowing(Poller poller) throws InterruptedException {
    if (!topic.exists()) {
      return false;
    }
    Instant began = Instant.now();
    Instant grew = began;
    Instant looked = began;
    long seen = -1;
    while (true) {
      Instant now = Instant.now();
      long end = topic.end();
      if (end != seen) {
        if (ReportedWaits.ofSource(sink).isPresent()) {
          return false;
        } else if (looked.isAfter(began.plus(SILENCE))) {
          // Until then, the source may have been writing what it had read before its server died.
          return true;
        }
        grew = Instant.now();
      }
      // The records' times shorten the wait. They come from the worker's clock, which may be ahead.
      if (now.isAfter(grew.plus(SILENCE)) || topic.offsetAt(now.minus(SILENCE)) >= topic.end()) {
        return false;
      }
      seen = end;
      looked = now;
      poller.pause("Listening whether the old primary is still heard in topic " + sink.topic());
    }
  }

  public Remainder after(Checkpoint checkpoint) {
    if (unread(checkpoint) == 0) {
      return Remainder.NOTHING;
    }
    long end = topic.end();
    Reading known = last;
    if (known == null || known.end() != end || !known.checkpoint().equals(checkpoint)) {
      known = new Reading(checkpoint, end, read(checkpoint, end, message -> true));
      last = known;
    }
    return known.remainder();
  }

  /** Whether the topic may hold a whole transaction that the sink has not applied. */
  public boolean hasCommitsAfter(Checkpoint checkpoint) {
    return unread(checkpoint) > 0
        && EnumSet.of(Remainder.BACKLOG, Remainder.AFTER_GAP)
            .contains(read(checkpoint, topic.end(), Message.Transactional.class::isInstance));
  }

  private Remainder read(Checkpoint checkpoint, long end, Predicate<Message> counts) {
    if (checkpoint.offset() < topic.start()) {
      return Remainder.AFTER_GAP;
    }
    topic.seek(checkpoint.offset());
    RecordValues values = Topics.values(sink);
    RecordDecoder decoder = new RecordDecoder();
    try {
      return Remainder.of(
          checkpoint.sequencer(),
          Stream.generate(() -> nextBefore(end))
              .takeWhile(Objects::nonNull)
              .flatMap(
                  record ->
                      decoder.decode(values.read(record.value())).stream()
                          .map(envelope -> new Remainder.Item(envelope, record.offset())))
              .iterator(),
          counts);
    } catch (IllegalArgumentException unreadable) {
      // The sink's task fails on this record too, and its error explains it.
      return Remainder.BACKLOG;
    }
  }

  /** Returns null once every record before the offset has been read. */
  private @Nullable ConsumerRecord<byte[], byte[]> nextBefore(long end) {
    Instant giveUp = Instant.now().plus(TIMEOUT);
    while (!topic.hasReached(end)) {
      ConsumerRecord<byte[], byte[]> record = topic.next(POLL);
      if (record != null) {
        return record;
      } else if (Instant.now().isAfter(giveUp)) {
        throw Failure.error("Kafka has stopped answering for topic '%s'.", sink.topic());
      }
    }
    return null;
  }

  @Override
  public void close() {
    topic.close();
  }
}
