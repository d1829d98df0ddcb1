package dev.lockstep.sink.apply;

import dev.lockstep.common.sequence.CannotResume;
import dev.lockstep.common.sequence.Checkpoint;
import dev.lockstep.common.stream.TopicExtent;
import java.io.IOException;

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
    String problem;
    if (!checkpoint.topic().equals(topic)) {
      problem = "the checkpoint belongs to topic '%s'".formatted(checkpoint.topic());
    } else if (extent == null || !extent.topicId().equals(checkpoint.topicId())) {
      problem =
          "the topic was deleted, so its offsets from %d on are missing"
              .formatted(checkpoint.offset());
    } else if (extent.start() > next) {
      problem =
          "offsets %d to %d are missing, since retention or an operator has trimmed them"
              .formatted(next, extent.start() - 1);
    } else if (extent.end() < next) {
      problem =
          "offsets %d to %d were applied and are missing now, so the broker has lost records"
              .formatted(extent.end(), next - 1);
    } else {
      return extent;
    }
    throw new CannotResume(
        "The sink cannot go on in topic '%s' after position %s: %s."
            .formatted(topic, checkpoint.sequencer().position(), problem),
        CannotResume.TOPIC_END);
  }

  /** Goes by {@link StreamTopic#takeLastSeen}, which may be some seconds old. */
  boolean looksIntact(Checkpoint checkpoint, long nextOffset) {
    TopicExtent last = kafka.takeLastSeen();
    return last == null
        || (last.topicId().equals(checkpoint.topicId()) && last.start() <= nextOffset);
  }
}
