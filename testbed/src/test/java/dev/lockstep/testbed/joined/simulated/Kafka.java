package dev.lockstep.testbed.joined.simulated;

import dev.lockstep.common.stream.Request;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.connect.data.Struct;

/** The stream's topic and its requests topic. */
final class Kafka {
  final List<Struct> records = new ArrayList<>();
  final List<Request> requests = new ArrayList<>();
  final boolean losesRecords;

  boolean hasLostRecords;

  /** Up to this offset, stale source tasks have written beside the current one. */
  int staleUntil = -1;

  private final List<Long> timestamps = new ArrayList<>();
  private final SimulatedPlatform platform;

  Kafka(SimulatedPlatform platform, boolean losesRecords) {
    this.platform = platform;
    this.losesRecords = losesRecords;
  }

  void append(Struct record) {
    platform.trace("topic", () -> "%d %.400s".formatted(records.size(), record));
    records.add(record);
    timestamps.add(platform.clock.millis());
  }

  long writtenAt(int offset) {
    return timestamps.get(offset);
  }
}
