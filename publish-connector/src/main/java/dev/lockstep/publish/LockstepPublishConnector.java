package dev.lockstep.publish;

import dev.lockstep.common.config.Preflight;
import dev.lockstep.common.config.Settings;
import dev.lockstep.common.kafka.KafkaAccess;
import dev.lockstep.common.mysql.Problem;
import dev.lockstep.publish.config.PublishConfig;
import dev.lockstep.publish.kafka.KafkaPublisher;
import dev.lockstep.publish.offset.PublishOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.common.config.Config;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.connector.Task;
import org.apache.kafka.connect.source.ExactlyOnceSupport;
import org.apache.kafka.connect.source.SourceConnector;

/** Reads a Lockstep stream, and writes a topic for each table in Debezium's format. */
public final class LockstepPublishConnector extends SourceConnector {
  private Map<String, String> settings = Map.of();

  @Override
  public String version() {
    return Settings.version();
  }

  @Override
  public ConfigDef config() {
    return PublishConfig.definition();
  }

  @Override
  public Config validate(Map<String, String> candidate) {
    return Preflight.validate(config(), candidate, () -> problems(new PublishConfig(candidate)));
  }

  private static List<Problem> problems(PublishConfig config) {
    List<Problem> problems = new ArrayList<>(config.mistakes());

    problems.addAll(
        Preflight.checkKafka(
            KafkaAccess.clientConfig(config), kafka -> KafkaPublisher.checkTopics(kafka, config)));
    return problems;
  }

  @Override
  public void start(Map<String, String> settings) {
    this.settings = settings;
  }

  @Override
  public Class<? extends Task> taskClass() {
    return LockstepPublishTask.class;
  }

  /** The stream is one partition, so there is one task whatever the maximum. */
  @Override
  public List<Map<String, String>> taskConfigs(int maxTasks) {
    return List.of(settings);
  }

  @Override
  public ExactlyOnceSupport exactlyOnceSupport(Map<String, String> candidate) {
    return ExactlyOnceSupport.SUPPORTED;
  }

  @Override
  public boolean alterOffsets(
      Map<String, String> candidate, Map<Map<String, ?>, Map<String, ?>> offsets) {
    offsets.values().stream().filter(Objects::nonNull).forEach(PublishOffset::decode);
    return true;
  }

  @Override
  public void stop() {}

  /** Where in its stream a publisher that has stored this offset goes on reading. */
  public static long resumesAt(Map<String, ?> stored) {
    return PublishOffset.decode(stored).bookmark().offset();
  }
}
