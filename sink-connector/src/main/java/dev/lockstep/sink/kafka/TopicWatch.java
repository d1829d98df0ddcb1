package dev.lockstep.sink.kafka;

import dev.lockstep.common.config.Preflight;
import dev.lockstep.common.kafka.KafkaAccess;
import dev.lockstep.common.sequence.CannotResume;
import dev.lockstep.common.sequence.Checkpoint;
import dev.lockstep.sink.metrics.SinkMetrics;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.kafka.connect.sink.SinkTask;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Checks that the topic still holds what the checkpoint needs, whatever auto.offset.reset does. */
public final class TopicWatch {
  private static final Logger LOG = LoggerFactory.getLogger(TopicWatch.class);

  private static final KafkaAccess.Extent GONE = new KafkaAccess.Extent("gone", 0, 0);

  private final KafkaAccess kafka;
  private final String topic;
  private final AtomicReference<KafkaAccess.@Nullable Extent> seen = new AtomicReference<>();
  private boolean unwritten;

  public TopicWatch(KafkaAccess kafka, String topic) {
    this.kafka = kafka;
    this.topic = topic;
  }

  /** Looks at the topic for {@link #looksIntact} and the metrics. */
  public void refresh(long committed, SinkMetrics metrics) throws InterruptedException {
    try {
      KafkaAccess.Extent extent = kafka.extent(topic);
      seen.set(extent == null ? GONE : extent);
      warnIfUnwritten(extent);
      if (extent != null && committed >= 0) {
        metrics.backlogRecords().set(Math.max(0, extent.end() - committed));
        metrics.topicMarginRecords().set(committed - extent.start());
      }
    } catch (IOException e) {
      LOG.debug("The topic's metrics stay as they were", e);
    }
  }

  /** A misspelled topic may exist all the same, since the sink's consumer can create it. */
  private void warnIfUnwritten(KafkaAccess.@Nullable Extent extent) {
    boolean now = extent == null || extent.end() == 0;
    if (now && !unwritten) {
      LOG.warn(
          "Topic '{}' {}, so this sink replicates nothing. Start its source, or check that `topics`"
              + " is the source's `topic`.",
          topic,
          extent == null ? "does not exist" : "is empty");
    }
    unwritten = now;
  }

  /** By the last look, which may be some seconds old. */
  public boolean looksIntact(Checkpoint checkpoint, long nextOffset) {
    KafkaAccess.Extent last = seen.getAndSet(null);
    return last == null
        || (last.topicId().equals(checkpoint.topicId()) && last.start() <= nextOffset);
  }

  public void preflight() throws IOException, InterruptedException {
    Preflight.require(kafka.check(topic, SinkTask.TOPICS_CONFIG));
  }

  /** Returns the topic's extent, or throws unless reading can go on at {@code next}. */
  public KafkaAccess.Extent require(Checkpoint checkpoint, long next)
      throws IOException, InterruptedException {
    KafkaAccess.Extent extent = kafka.extent(topic);
    if (checkpoint.sequencer().position() == null) {
      if (extent == null) {
        throw new IOException("Topic '%s' does not exist yet".formatted(topic));
      }
      return extent;
    }
    String problem;
    if (!checkpoint.topic().equals(topic)) {
      problem = "the checkpoint belongs to topic '%s'".formatted(checkpoint.topic());
    } else if (extent == null || !extent.topicId().equals(checkpoint.topicId())) {
      problem =
          "the topic was deleted, so its offsets from %d on are missing"
              .formatted(checkpoint.offset());
    } else if (extent.start() > next) {
      problem =
          "offsets %d to %d are missing, since retention or an operator has trimmed them"
              .formatted(next, extent.start() - 1);
    } else if (extent.end() < next) {
      problem =
          "offsets %d to %d were applied and are missing now, so the broker has lost records"
              .formatted(extent.end(), next - 1);
    } else {
      return extent;
    }
    throw new CannotResume(
        "The sink cannot go on in topic '%s' after position %s: %s."
            .formatted(topic, checkpoint.sequencer().position(), problem),
        CannotResume.TOPIC_END);
  }
}
