package dev.lockstep.sink.memory;

import dev.lockstep.common.stream.Request;
import dev.lockstep.common.stream.TopicExtent;
import dev.lockstep.sink.apply.StreamTopic;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntToLongFunction;
import org.apache.kafka.connect.data.Struct;

/** One sink's sight of a topic, and the requests that it has sent. */
public final class MemoryTopic implements StreamTopic {
  public final List<Request> requests = new ArrayList<>();
  final List<Struct> records;
  private long start;

  /** Gives the Kafka timestamp of the record at an offset. */
  final IntToLongFunction writtenAt;

  public MemoryTopic(List<Struct> records, IntToLongFunction writtenAt) {
    this.writtenAt = writtenAt;
    this.records = records;
  }

  /** As retention does. */
  public void trimTo(long offset) {
    start = Math.max(start, offset);
  }

  @Override
  public TopicExtent extent() {
    return new TopicExtent("id", start, records.size());
  }

  @Override
  public TopicExtent takeLastSeen() {
    return extent();
  }

  @Override
  public void requireUncompacted() {}

  @Override
  public void request(Request request) {
    requests.add(request);
  }
}
