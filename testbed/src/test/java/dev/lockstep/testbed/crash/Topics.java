package dev.lockstep.testbed.crash;

import static org.awaitility.Awaitility.await;

import dev.lockstep.common.kafka.KafkaAccess;
import dev.lockstep.testbed.kafka.KafkaBroker;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.config.TopicConfig;

/** What an operator or retention does to a topic. */
public record Topics(KafkaBroker kafka) {
  void create(String topic) throws Exception {
    try (KafkaAccess access = access()) {
      access.createIfMissing(new NewTopic(topic, 1, (short) 1));
    }
  }

  void delete(String topic) throws Exception {
    kafka.admin().deleteTopics(List.of(topic)).all().get();
  }

  /** Returns once the broker refuses larger batches. */
  void limitSize(String topic, int bytes) throws Exception {
    ConfigEntry limit = new ConfigEntry(TopicConfig.MAX_MESSAGE_BYTES_CONFIG, "" + bytes);
    ConfigResource resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
    kafka
        .admin()
        .incrementalAlterConfigs(
            Map.of(resource, List.of(new AlterConfigOp(limit, AlterConfigOp.OpType.SET))))
        .all()
        .get();
    try (KafkaAccess access = access()) {
      await()
          .atMost(Duration.ofMinutes(1))
          .until(() -> access.setting(topic, limit.name()).equals(limit.value()));
    }
  }

  /** Deletes every record, and returns the first offset that is left. */
  public long trim(String topic) throws Exception {
    return trim(topic, -1);
  }

  /** The same, for the records before an offset. */
  public long trim(String topic, long before) throws Exception {
    TopicPartition partition = new TopicPartition(topic, 0);
    return kafka
        .admin()
        .deleteRecords(Map.of(partition, RecordsToDelete.beforeOffset(before)))
        .lowWatermarks()
        .get(partition)
        .get()
        .lowWatermark();
  }

  private KafkaAccess access() {
    return new KafkaAccess(Map.of("bootstrap.servers", kafka.bootstrap()));
  }
}
