package dev.lockstep.common.stream;

import org.jspecify.annotations.Nullable;

/** Partition 0 of a topic holds the offsets from {@code start} to just before {@code end}. */
public record TopicExtent(String topicId, long start, long end) {

  /**
   * Says what a reader of the topic {@code topicId} has lost, if it cannot go on at {@code next};
   * otherwise null. {@code extent} is null if there is no such topic.
   */
  public static @Nullable String loss(@Nullable TopicExtent extent, String topicId, long next) {
    if (extent == null || !extent.topicId.equals(topicId)) {
      return "the topic was deleted, so its offsets from %d on are missing".formatted(next);
    } else if (extent.start > next) {
      return "offsets %d to %d are missing, since retention or an operator has trimmed them"
          .formatted(next, extent.start - 1);
    } else if (extent.end < next) {
      return "offsets %d to %d were applied and are missing now, so the broker has lost records"
          .formatted(extent.end, next - 1);
    }
    return null;
  }
}
