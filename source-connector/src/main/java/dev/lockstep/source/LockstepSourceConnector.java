package dev.lockstep.source;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.config.Preflight;
import dev.lockstep.common.config.Settings;
import dev.lockstep.common.wire.Json;
import dev.lockstep.source.config.SourceConfig;
import dev.lockstep.source.offset.SourceOffset;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.Config;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.connector.Task;
import org.apache.kafka.connect.source.ExactlyOnceSupport;
import org.apache.kafka.connect.source.SourceConnector;

/** Reads a MySQL server's tables and binlog into one ordered topic. */
public final class LockstepSourceConnector extends SourceConnector {
  private Map<String, String> settings = Map.of();

  @Override
  public String version() {
    return Settings.version();
  }

  @Override
  public ConfigDef config() {
    return SourceConfig.definition();
  }

  @Override
  public Config validate(Map<String, String> candidate) {
    SourceSurvey survey = new SourceSurvey();
    Config result =
        Preflight.validate(
            config(), candidate, () -> SourcePreflight.all(new SourceConfig(candidate), survey));
    SourcePreflight.warnOf(survey.obstacles(), result);
    return result;
  }

  @Override
  public void start(Map<String, String> settings) {
    this.settings = settings;
  }

  @Override
  public Class<? extends Task> taskClass() {
    return LockstepSourceTask.class;
  }

  /** A binlog is one ordered log, so there is one task whatever the maximum. */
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
    offsets.forEach(
        (partition, offset) -> {
          if (offset == null) {
            return;
          }
          Map<String, ?> own = SourceOffset.partition(new SourceConfig(candidate).topic());
          if (!own.equals(partition)) {
            throw new Refusal("This connector's only partition is " + Json.write(own) + ".");
          }
          SourceOffset.decode(offset);
        });
    return true;
  }

  @Override
  public void stop() {}
}
