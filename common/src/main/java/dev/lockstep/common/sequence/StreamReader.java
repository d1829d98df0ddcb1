package dev.lockstep.common.sequence;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.stream.Envelope;
import dev.lockstep.common.stream.TopicExtent;
import dev.lockstep.common.wire.NewerFormat;
import java.io.IOException;
import java.time.Instant;
import java.time.InstantSource;
import org.jspecify.annotations.Nullable;

/**
 * Reads the stream for a sink or a publisher. It says what each record means, by the rules of
 * {@link TransactionSequencer}, and throws {@link CannotResume} where records are lost for good.
 * Its caller fetches the records, and adds its own way on to each refusal. It belongs to one
 * thread.
 */
public final class StreamReader {
  private final long gapWaitMillis;
  private final InstantSource clock;
  private TransactionSequencer sequencer = new TransactionSequencer(SequencerState.EMPTY, null);
  private @Nullable Instant gapSince;

  /** A restart of the source has {@code gapWaitMillis} in which to cover a gap. */
  public StreamReader(long gapWaitMillis, InstantSource clock) {
    this.gapWaitMillis = gapWaitMillis;
    this.clock = clock;
  }

  /** Checks the topic for a reader that has yet to join it. The topic may still be created. */
  public static TopicExtent requireTopic(String topic, @Nullable TopicExtent extent)
      throws IOException {
    if (extent == null) {
      throw new IOException(
          "Topic '%s' does not exist yet. Start its source, or check the name".formatted(topic));
    }
    return extent;
  }

  /**
   * Checks that the topic is still the one with this id, and has all offsets from {@code next} on.
   * A consumer's auto.offset.reset would hide such a loss.
   */
  public static TopicExtent requireRecords(
      String topic, @Nullable TopicExtent extent, String topicId, long next, SequencerState at) {
    String loss = TopicExtent.loss(extent, topicId, next);
    if (loss != null) {
      String after = at.position() == null ? "" : " after position " + at.position();
      throw CannotResume.inStream(
          "Reading cannot go on in topic '%s'%s: %s.".formatted(topic, after, loss));
    }
    return requireNonNull(extent);
  }

  /** The refusal for a record that could not be decoded. */
  public static Refusal unreadable(long offset, IllegalArgumentException defect) {
    return defect instanceof NewerFormat newer
        ? newer.refusal("The record at offset " + offset)
        : CannotResume.inStream(
            "The record at offset %d is not one of Lockstep's: %s. Check the topic's name, use the source's converter, and let nothing else write to the topic."
                .formatted(offset, defect.getMessage()));
  }

  /**
   * Goes back to a state that {@link #checkpointableState} gave, and expects the records from its
   * offset on. The run that has caused a rewind is preferred this time.
   */
  public void restartAt(SequencerState state) {
    sequencer = new TransactionSequencer(state, sequencer.preference());
    gapSince = null;
  }

  public Decision accept(Envelope envelope, long offset) {
    Decision decision = sequencer.accept(envelope, offset);
    if (!inGap()) {
      gapSince = null;
    } else if (gapSince == null) {
      gapSince = clock.instant();
    }
    return decision;
  }

  /** Whether records are missing that a restart of the source may still send again. */
  public boolean inGap() {
    return sequencer.hole() != null;
  }

  public void requireNoLastingGap() {
    if (gapSince != null && clock.millis() - gapSince.toEpochMilli() > gapWaitMillis) {
      throw CannotResume.inStream(
          "The stream has a gap after position %s: %s, and no restart of the source has covered it. If the source task is down, restart it and then this task."
              .formatted(position(), sequencer.hole()));
    }
  }

  /**
   * Notes that the caller has rolled back the open unit. If that was a transaction and its run
   * finishes it after all, {@link #accept} asks for a rewind.
   */
  public void abandoned() {
    sequencer.abandoned();
  }

  /**
   * The state to store with the next offset. Null if a restart from that offset would miss the
   * start of a unit, or forget a gap.
   */
  public @Nullable SequencerState checkpointableState() {
    return sequencer.checkpointableState();
  }

  /** The position after the last accepted transaction; null until the reader has joined a run. */
  public @Nullable Position position() {
    return sequencer.position();
  }

  public String serverUuid() {
    return sequencer.serverUuid();
  }
}
