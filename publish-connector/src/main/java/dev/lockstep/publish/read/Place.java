package dev.lockstep.publish.read;

/** Where a message stands in the topic: its record's offset, and its index in that record. */
public record Place(long offset, int index) {
  boolean isAfter(Place other) {
    return offset > other.offset || (offset == other.offset && index > other.index);
  }
}
