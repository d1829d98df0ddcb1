package dev.lockstep.sink;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.config.Preflight;
import dev.lockstep.common.config.Settings;
import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.mysql.Failures;
import dev.lockstep.common.state.StateRepository;
import dev.lockstep.sink.config.SinkConfig;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.Config;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.connector.Task;
import org.apache.kafka.connect.sink.SinkConnector;

/** Keeps one MySQL target equal to the source whose stream it reads. */
public final class LockstepSinkConnector extends SinkConnector {
  private Map<String, String> settings = Map.of();

  @Override
  public String version() {
    return Settings.version();
  }

  @Override
  public ConfigDef config() {
    return SinkConfig.definition();
  }

  @Override
  public Config validate(Map<String, String> candidate) {
    return Preflight.validate(
        config(), candidate, () -> SinkPreflight.all(new SinkConfig(candidate)));
  }

  @Override
  public void start(Map<String, String> settings) {
    this.settings = settings;
  }

  @Override
  public Class<? extends Task> taskClass() {
    return LockstepSinkTask.class;
  }

  /** The stream is one partition, so there is one task whatever the maximum. */
  @Override
  public List<Map<String, String>> taskConfigs(int maxTasks) {
    return List.of(settings);
  }

  /**
   * The checkpoint on the target decides where reading resumes, so the new offset is stored in its
   * row. The next task ignores an offset that is not ahead of the checkpoint, if it can go on from
   * there. Otherwise it skips to that offset and copies every table again.
   */
  @Override
  public boolean alterOffsets(Map<String, String> candidate, Map<TopicPartition, Long> offsets) {
    SinkConfig config = new SinkConfig(candidate);
    TopicPartition partition = new TopicPartition(config.topic(), 0);
    if (offsets.containsKey(partition)) {
      try (Connection connection = Endpoint.of(config).connect()) {
        StateRepository repository = new StateRepository(connection, config.identity());
        repository.create();
        repository.checkpoint().skipTo(offsets.get(partition));
      } catch (SQLException e) {
        throw new Refusal(
            "The offset was not changed, since the target must record it: " + Failures.describe(e));
      }
    }
    return true;
  }

  @Override
  public void stop() {}
}
