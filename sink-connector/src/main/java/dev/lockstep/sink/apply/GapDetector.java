package dev.lockstep.sink.apply;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.sequence.CannotResume;
import dev.lockstep.common.sequence.Decision;
import dev.lockstep.common.sequence.SequencerState;
import dev.lockstep.common.sequence.TransactionSequencer;
import dev.lockstep.common.stream.Envelope;
import dev.lockstep.common.wire.NewerFormat;
import dev.lockstep.sink.config.SinkConfig;
import dev.lockstep.sink.inbox.DroppedRecords;
import dev.lockstep.sink.inbox.Inbox;
import java.time.Instant;
import java.time.InstantSource;
import org.jspecify.annotations.Nullable;

/**
 * Passes each record to the sequencer, and says why the sink must stop if records are missing or
 * unreadable.
 */
final class GapDetector {
  private final TransactionSequencer sequencer;
  private final DroppedRecords dropped;
  private final long gapWaitMillis;
  private final InstantSource clock;
  private @Nullable Instant gapSince;

  GapDetector(TransactionSequencer sequencer, SinkConfig config, InstantSource clock) {
    this.sequencer = sequencer;
    this.dropped = new DroppedRecords(DroppedRecords.arePossible(config));
    this.gapWaitMillis = config.gapWaitMillis();
    this.clock = clock;
  }

  /** Returns the sequencer's decision, or throws a {@link Refusal}. */
  Decision accept(Inbox.Item item, long expectedOffset) {
    dropped.read(expectedOffset, item.offset());
    Envelope envelope = readable(item);
    if (sequencer.position() == null && dropped.precede(envelope)) {
      throw dropped.refusal();
    }
    // A gap right after skipped offsets means that Connect dropped records, not that Kafka lost
    // any.
    Decision decision;
    try {
      decision = sequencer.accept(envelope, item.offset());
    } catch (CannotResume gap) {
      throw dropped.suspected() ? dropped.refusal() : gap;
    }
    if (sequencer.hole() == null) {
      gapSince = null;
    } else if (gapSince == null) {
      if (dropped.suspected()) {
        throw dropped.refusal();
      }
      gapSince = clock.instant();
    }
    dropped.judged(decision);
    return decision;
  }

  boolean inGap() {
    return gapSince != null;
  }

  /**
   * The sequencer's state to store with the next offset; null if the checkpoint must stay where it
   * is.
   */
  @Nullable SequencerState checkpointableState() {
    return dropped.suspected() ? null : sequencer.checkpointableState();
  }

  /**
   * Why the sink must stop, if a gap has lasted longer than {@code gap.wait.ms}; otherwise null.
   */
  @Nullable Refusal overdue() {
    if (gapSince == null || clock.millis() - gapSince.toEpochMilli() <= gapWaitMillis) {
      return null;
    }
    return dropped.suspected()
        ? dropped.refusal()
        : new CannotResume(
            CannotResume.Fault.STREAM,
            "The stream has a gap after position %s: %s, and no restart of the source has covered it. If the source task is down, restart it and then this task."
                .formatted(sequencer.position(), sequencer.hole()),
            CannotResume.TOPIC_END);
  }

  private static Envelope readable(Inbox.Item item) {
    if (item.defect() instanceof NewerFormat newer) {
      throw newer.refusal("The record at offset " + item.offset());
    } else if (item.envelope() == null) {
      throw new CannotResume(
          CannotResume.Fault.STREAM,
          "The record at offset %d is not one that this sink can read: %s. Use the source's converter, and let nothing else write to the topic."
              .formatted(item.offset(), requireNonNull(item.defect()).getMessage()),
          CannotResume.TOPIC_END);
    }
    return item.envelope();
  }
}
