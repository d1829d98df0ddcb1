package dev.lockstep.publish;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.metrics.PluginMetrics;
import org.apache.kafka.connect.source.SourceTaskContext;
import org.apache.kafka.connect.storage.OffsetStorageReader;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class LockstepPublishTaskTest {
  private final LockstepPublishTask task = new LockstepPublishTask();

  @AfterEach
  void stop() {
    task.stop();
  }

  @Test
  void waitsWhileTheBrokersNameDoesNotResolve() throws InterruptedException {
    // Java rejects this spelling of an address by itself, so the test asks no name server.
    start(Map.of("kafka.bootstrap.servers", "0x7f.0.0.1:9092"));

    assertThat(task.poll()).isNull();
  }

  @Test
  void failsOnAClientSettingThatNoWaitCanMend() {
    assertThatThrownBy(
            () -> {
              start(Map.of("kafka.bootstrap.servers", "no-port"));
              task.poll();
            })
        .isInstanceOf(KafkaException.class);
  }

  private void start(Map<String, String> kafka) {
    Map<String, String> settings = new HashMap<>(kafka);
    settings.putAll(Map.of("name", "unresolved", "topic", "stream", "topic.prefix", "p"));
    task.initialize(new NoOffsets());
    task.start(settings);
  }

  private static final class NoOffsets implements SourceTaskContext, OffsetStorageReader {
    @Override
    public Map<String, String> configs() {
      return Map.of();
    }

    @Override
    public OffsetStorageReader offsetStorageReader() {
      return this;
    }

    @Override
    public PluginMetrics pluginMetrics() {
      return null;
    }

    @Override
    public <T> Map<String, Object> offset(Map<String, T> partition) {
      return null;
    }

    @Override
    public <T> Map<Map<String, T>, Map<String, Object>> offsets(
        Collection<Map<String, T>> partitions) {
      return Map.of();
    }
  }
}
