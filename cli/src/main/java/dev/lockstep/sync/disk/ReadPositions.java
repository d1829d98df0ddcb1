package dev.lockstep.sync.disk;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerInterceptor;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/** Notes how far each of the worker's sinks has read, which the broker does not know. */
public final class ReadPositions implements ConsumerInterceptor<byte[], byte[]> {
  /** Kafka makes the interceptors itself, so they can share only what is static. */
  private static final Map<String, Long> BY_GROUP = new ConcurrentHashMap<>();

  private String group = "";

  /** The next offset of the group's consumer, or {@code otherwise} if none has read anything. */
  static long of(String group, long otherwise) {
    return BY_GROUP.getOrDefault(group, otherwise);
  }

  @Override
  public void configure(Map<String, ?> config) {
    group = String.valueOf(config.get(ConsumerConfig.GROUP_ID_CONFIG));
    Allowances.WORKER.readerStarted();
  }

  @Override
  public ConsumerRecords<byte[], byte[]> onConsume(ConsumerRecords<byte[], byte[]> records) {
    for (TopicPartition partition : records.partitions()) {
      List<ConsumerRecord<byte[], byte[]>> read = records.records(partition);
      if (partition.partition() == 0 && !read.isEmpty()) {
        BY_GROUP.put(group, read.get(read.size() - 1).offset() + 1);
      }
    }
    return records;
  }

  @Override
  public void onCommit(Map<TopicPartition, OffsetAndMetadata> offsets) {}

  @Override
  public void close() {
    BY_GROUP.remove(group);
  }
}
