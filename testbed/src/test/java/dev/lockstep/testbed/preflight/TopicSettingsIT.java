package dev.lockstep.testbed.preflight;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.Connector;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.workload.Numbers;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.ConfigResource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class TopicSettingsIT {
  private static final String DEFAULT = "topic.creation.default.";
  private static final String BATCH_SIZE = "producer.override.batch.size";

  private final Pipeline pipeline =
      Pipeline.create()
          .sql("CREATE TABLE t (id INT PRIMARY KEY, v LONGBLOB)")
          .sourceConfig(DEFAULT + "replication.factor", 1)
          .sourceConfig(DEFAULT + "partitions", 1);
  private final Connector source = pipeline.sourceConnector();

  @AfterEach
  void close() {
    pipeline.close();
  }

  @Test
  void createsTheTopicByItsGroupAndFitsRecordsToIt() throws Exception {
    source
        .set("topic.creation.groups", "small")
        .set("topic.creation.small.include", ".*-stream")
        .set("topic.creation.small.partitions", 2)
        .set("topic.creation.small.retention.ms", 3 * 86_400_000)
        .set("topic.creation.small.retention.bytes", 5_000_000_000L)
        .set("topic.creation.small.max.message.bytes", 40_000)
        .set(BATCH_SIZE, 524_288);
    assertThat(source.validate().get(BATCH_SIZE)).contains("40000");
    source.set(BATCH_SIZE, 40_000);
    String table = pipeline.database() + ".t";
    Numbers.fill(pipeline.source(), table, 3000, "n, RANDOM_BYTES(100)");
    pipeline
        .sql(
            "INSERT INTO t VALUES (-1, CONCAT(%s''))".formatted("RANDOM_BYTES(1000), ".repeat(500)))
        .start()
        .awaitVerified();

    pipeline.sql("UPDATE t SET v = CONCAT(v, 'y')").awaitEqual();

    assertThat(setting("max.message.bytes")).isEqualTo("40000");
    var topics = pipeline.kafka().admin().describeTopics(List.of(pipeline.topic()));
    assertThat(topics.allTopicNames().get().get(pipeline.topic()).partitions()).hasSize(2);
    assertThat(source.log()).anyMatch(l -> l.contains("3 days") && l.contains("5000000000 bytes"));
  }

  @Test
  void givesItsSettingsToATopicThatASinkCreatedButLeavesOneWithRecords() throws Exception {
    source.set(DEFAULT + "retention.ms", -1);
    pipeline.startSink();
    pipeline.await(
        "the sink's consumer has created the topic",
        () -> pipeline.kafka().admin().listTopics().names().get().contains(pipeline.topic()));

    pipeline.startSource().awaitVerified();
    assertThat(setting("retention.ms")).isEqualTo("-1");

    source.set(DEFAULT + "retention.bytes", 1).set(DEFAULT + "replication.factor", 3).start();
    pipeline.sql("INSERT INTO t VALUES (1, '')").awaitEqual();
    assertThat(setting("retention.bytes")).isEqualTo("-1");
    assertThat(source.log())
        .anyMatch(
            line -> line.contains("WARN") && line.contains("--add-config 'retention.bytes=1'"))
        .anyMatch(line -> line.contains("WARN") && line.contains("kafka-reassign-partitions.sh"));
  }

  @Test
  void validationRejectsATopicThatIsUnfitOrCannotBeCreated() {
    assertThat(source.validate()).isEmpty();
    Map.of(
            "cleanup.policy", "compact",
            "replication.factor", "3",
            "retention.mss", "1",
            "max.message.bytes", "1000")
        .forEach(
            (setting, value) -> {
              String before = source.config().get(DEFAULT + setting);
              assertThat(source.set(DEFAULT + setting, value).validate().toString())
                  .containsIgnoringCase(setting.replace("replication.", "replication "));
              source.set(DEFAULT + setting, before);
            });
  }

  private String setting(String name) throws Exception {
    ConfigResource topic = new ConfigResource(ConfigResource.Type.TOPIC, pipeline.topic());
    var settings = pipeline.kafka().admin().describeConfigs(List.of(topic)).all().get();
    return settings.get(topic).get(name).value();
  }
}
