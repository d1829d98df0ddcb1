package dev.lockstep.sink.apply;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.sequence.CannotResume;
import dev.lockstep.common.sequence.Checkpoint;
import dev.lockstep.common.stream.TopicExtent;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Checks that the topic still holds what the checkpoint needs, whatever auto.offset.reset does. */
record TopicCheck(StreamTopic kafka, String topic) {
  /** Returns the topic's extent, or throws unless reading can go on at {@code next}. */
  TopicExtent require(Checkpoint checkpoint, long next) throws IOException, InterruptedException {
    TopicExtent extent = kafka.extent();
    if (checkpoint.sequencer().position() == null) {
      if (extent == null) {
        throw new IOException("Topic '%s' does not exist yet".formatted(topic));
      }
      return extent;
    }
    String problem = problem(checkpoint, extent, next);
    if (problem == null) {
      return requireNonNull(extent);
    }
    throw new CannotResume(
        CannotResume.Fault.STREAM,
        "The sink cannot go on in topic '%s' after position %s: %s."
            .formatted(topic, checkpoint.sequencer().position(), problem),
        CannotResume.TOPIC_END);
  }

  /** Whether reading can go on at the checkpoint. */
  boolean holds(Checkpoint checkpoint) throws IOException, InterruptedException {
    return problem(checkpoint, kafka.extent(), checkpoint.offset()) == null;
  }

  private @Nullable String problem(Checkpoint checkpoint, @Nullable TopicExtent extent, long next) {
    return checkpoint.topic().equals(topic)
        ? TopicExtent.loss(extent, checkpoint.topicId(), next)
        : "the checkpoint belongs to topic '%s'. If that is the one meant, correct `topics`"
            .formatted(checkpoint.topic());
  }

  /** Goes by {@link StreamTopic#takeLastSeen}, which may be some seconds old. */
  boolean looksIntact(Checkpoint checkpoint, long nextOffset) {
    TopicExtent last = kafka.takeLastSeen();
    return last == null
        || (last.topicId().equals(checkpoint.topicId()) && last.start() <= nextOffset);
  }
}
