package dev.lockstep.source;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.config.Preflight;
import dev.lockstep.common.config.Settings;
import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.task.Gauges;
import dev.lockstep.common.task.TaskThreads;
import dev.lockstep.source.config.SourceConfig;
import dev.lockstep.source.emit.RecordQueue;
import dev.lockstep.source.metrics.SourceMetrics;
import dev.lockstep.source.offset.SourceOffset;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.source.SourceTask;
import org.jspecify.annotations.Nullable;

/** Hands the records of the {@link SourceSupervisor}'s runs to Connect. */
public final class LockstepSourceTask extends SourceTask {
  private @Nullable RecordQueue queue;
  private @Nullable TaskThreads threads;
  private @Nullable Gauges gauges;

  @Override
  public String version() {
    return Settings.version();
  }

  @Override
  public void start(Map<String, String> settings) {
    SourceConfig config = new SourceConfig(settings);
    Preflight.checkKeys(SourceConfig.definition(), settings);
    Preflight.require(SourcePreflight.settings(config));
    queue = new RecordQueue(config.topic(), !config.commitsByInterval());
    gauges = new Gauges("source", config.name(), context);
    Map<String, ?> partition = SourceOffset.partition(config.topic());
    SourceSupervisor supervisor =
        new SourceSupervisor(
            config,
            Endpoint.of(config, context::configs),
            queue,
            SourceMetrics.in(gauges),
            () -> context.offsetStorageReader().offset(partition));
    threads = new TaskThreads("lockstep-" + config.name());
    threads.start("supervisor", supervisor::run);
  }

  @Override
  public @Nullable List<SourceRecord> poll() throws InterruptedException {
    return requireNonNull(queue).poll();
  }

  @Override
  public void commitRecord(SourceRecord record, @Nullable RecordMetadata metadata) {
    requireNonNull(queue).acknowledged(record, metadata == null ? 0 : metadata.offset());
  }

  @Override
  public void stop() {
    if (threads != null) {
      threads.close();
    }
    if (gauges != null) {
      gauges.close();
    }
  }
}
