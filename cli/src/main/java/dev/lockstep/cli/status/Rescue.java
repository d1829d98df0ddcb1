package dev.lockstep.cli.status;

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
record Rescue(@Nullable Boolean possible, @Nullable Instant copyBegan) {

  /** {@code topic} is null if Kafka did not tell, and {@code copy} if the sink knows of none. */
  static Rescue of(Copies.@Nullable Start copy, String topicId, @Nullable TopicExtent topic) {
    if (copy == null) {
      return new Rescue(false, null);
    }
    return new Rescue(
        topic == null ? null : topic.topicId().equals(topicId) && topic.start() <= copy.offset(),
        Instant.ofEpochMilli(copy.time()));
  }

  String text() {
    if (possible == null) {
      return "point-in-time rescue: unknown, since Kafka did not say where the topic begins";
    } else if (possible) {
      return "point-in-time rescue: possible, from the whole copy that began at " + copyBegan;
    }
    return "point-in-time rescue: %s; lockstep recopy --all writes one"
        .formatted(
            copyBegan == null
                ? "this sink knows of no whole copy in the topic"
                : "not possible, since the topic no longer holds a whole copy");
  }
}
