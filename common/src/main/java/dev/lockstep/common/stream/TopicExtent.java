package dev.lockstep.common.stream;

/** Partition 0 of a topic holds the offsets from {@code start} to just before {@code end}. */
public record TopicExtent(String topicId, long start, long end) {}
