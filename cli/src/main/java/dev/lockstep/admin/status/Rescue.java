package dev.lockstep.admin.status;

import dev.lockstep.common.sequence.Copies;
import dev.lockstep.common.stream.TopicExtent;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Whether a new sink could rebuild an earlier state of a sink's tables, for which the topic must
 * hold a whole copy of them. The component names are part of the {@code --json} output.
 *
 * @param possible null if Kafka did not tell where the topic begins
 * @param copyBegan when the last whole copy began, whether or not the topic still holds it
 */
public record Rescue(@Nullable Boolean possible, @Nullable Instant copyBegan) {

  /** {@code copy} is null if the sink knows of none, and {@code topic} if Kafka did not answer. */
  static Rescue of(Copies.@Nullable Start copy, String topicId, @Nullable TopicExtent topic) {
    if (copy == null) {
      return new Rescue(false, null);
    }
    return new Rescue(
        topic == null ? null : topic.topicId().equals(topicId) && topic.start() <= copy.offset(),
        Instant.ofEpochMilli(copy.time()));
  }
}
