package dev.lockstep.publish;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.config.Preflight;
import dev.lockstep.common.config.Settings;
import dev.lockstep.common.task.Gauges;
import dev.lockstep.publish.config.PublishConfig;
import dev.lockstep.publish.events.PublishMetrics;
import dev.lockstep.publish.kafka.KafkaPublisher;
import dev.lockstep.publish.offset.PublishOffset;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.source.SourceTask;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Polls a {@link KafkaPublisher}, and replaces it for as long as Kafka is out of reach. */
public final class LockstepPublishTask extends SourceTask {
  private static final Logger LOG = LoggerFactory.getLogger(LockstepPublishTask.class);
  private static final long RETRY_MILLIS = 1_000;

  private @Nullable PublishConfig config;
  private @Nullable Gauges gauges;
  private @Nullable PublishMetrics metrics;
  private @Nullable KafkaPublisher publisher;

  @Override
  public String version() {
    return Settings.version();
  }

  @Override
  public void start(Map<String, String> settings) {
    config = new PublishConfig(settings);
    Preflight.require(config.mistakes());
    Map<String, ?> stored =
        context.offsetStorageReader().offset(PublishOffset.partition(config.topic()));
    gauges = new Gauges("publisher", config.name(), context);
    metrics = PublishMetrics.in(gauges);
    publisher =
        new KafkaPublisher(config, stored == null ? null : PublishOffset.decode(stored), metrics);
  }

  @Override
  public @Nullable List<SourceRecord> poll() throws InterruptedException {
    KafkaPublisher current = requireNonNull(publisher);
    try {
      List<SourceRecord> records = current.poll();
      return records.isEmpty() ? null : records;
    } catch (IOException e) {
      LOG.warn("Trying again in a second: {}", e.getMessage());
      current.close();
      Thread.sleep(RETRY_MILLIS);
      publisher =
          new KafkaPublisher(requireNonNull(config), current.offset(), requireNonNull(metrics));
      return null;
    }
  }

  @Override
  public void stop() {
    if (publisher != null) {
      publisher.close();
    }
    if (gauges != null) {
      gauges.close();
    }
  }
}
