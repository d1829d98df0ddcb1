package dev.lockstep.publish;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.config.Preflight;
import dev.lockstep.common.config.Settings;
import dev.lockstep.common.sequence.CannotResume;
import dev.lockstep.common.task.Gauges;
import dev.lockstep.publish.config.PublishConfig;
import dev.lockstep.publish.events.PublishMetrics;
import dev.lockstep.publish.events.Publisher;
import dev.lockstep.publish.kafka.KafkaPublisher;
import dev.lockstep.publish.offset.PublishOffset;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.ConfigException;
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

  /** Where the next publisher begins; null if nothing was ever published. */
  private @Nullable PublishOffset offset;

  @Override
  public String version() {
    return Settings.version();
  }

  @Override
  public void start(Map<String, String> settings) {
    config = new PublishConfig(settings);
    Preflight.checkKeys(PublishConfig.definition(), settings);
    Preflight.require(config.mistakes());
    Map<String, ?> stored =
        context.offsetStorageReader().offset(PublishOffset.partition(config.topic()));
    gauges = new Gauges("publisher", config.name(), context);
    metrics = PublishMetrics.in(gauges);
    offset = stored == null ? null : PublishOffset.decode(stored);
  }

  @Override
  public @Nullable List<SourceRecord> poll() throws InterruptedException {
    try {
      if (publisher == null) {
        publisher = new KafkaPublisher(requireNonNull(config), offset, requireNonNull(metrics));
        offset = publisher.offset();
      }
      List<SourceRecord> records = publisher.poll();
      offset = publisher.offset();
      return records.isEmpty() ? null : records;
    } catch (CannotResume e) {
      throw Publisher.withWayOn(e);
    } catch (IOException e) {
      retryAfter(e);
    } catch (KafkaException e) {
      retryAfter(unresolved(e));
    }
    return null;
  }

  /**
   * Returns the cause if a client could not be built because no broker's name resolves, as while
   * their containers are down, and otherwise throws. Kafka has no exception of its own for that.
   */
  private static Throwable unresolved(KafkaException failure) {
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      if (cause instanceof ConfigException
          && String.valueOf(cause.getMessage()).startsWith("No resolvable bootstrap")) {
        return cause;
      }
    }
    throw failure;
  }

  private void retryAfter(Throwable outage) throws InterruptedException {
    LOG.warn("Trying again in a second: {}", outage.getMessage());
    if (publisher != null) {
      publisher.close();
      publisher = null;
    }
    Thread.sleep(RETRY_MILLIS);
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
