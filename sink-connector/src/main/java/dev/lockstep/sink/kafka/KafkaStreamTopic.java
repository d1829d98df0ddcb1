package dev.lockstep.sink.kafka;

import dev.lockstep.common.config.Preflight;
import dev.lockstep.common.kafka.KafkaAccess;
import dev.lockstep.common.kafka.RequestSender;
import dev.lockstep.common.stream.Request;
import dev.lockstep.common.stream.TopicExtent;
import dev.lockstep.sink.apply.StreamTopic;
import dev.lockstep.sink.metrics.SinkMetrics;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.kafka.connect.sink.SinkTask;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The stream's topic and its requests topic, through the sink's own clients. */
public final class KafkaStreamTopic implements StreamTopic, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(KafkaStreamTopic.class);
  private static final TopicExtent GONE = new TopicExtent("gone", 0, 0);

  private final Map<String, Object> clientConfig;
  private final String topic;
  private final KafkaAccess kafka;
  private final AtomicReference<@Nullable TopicExtent> seen = new AtomicReference<>();
  private final BlockingQueue<Request> next = new ArrayBlockingQueue<>(1);
  private boolean unwritten;

  public KafkaStreamTopic(Map<String, Object> clientConfig, String topic) {
    this.clientConfig = clientConfig;
    this.topic = topic;
    this.kafka = new KafkaAccess(clientConfig);
  }

  @Override
  public @Nullable TopicExtent extent() throws IOException, InterruptedException {
    return kafka.extent(topic);
  }

  @Override
  public @Nullable TopicExtent takeLastSeen() {
    return seen.getAndSet(null);
  }

  @Override
  public void requireUncompacted() throws IOException, InterruptedException {
    Preflight.require(kafka.check(topic, SinkTask.TOPICS_CONFIG));
  }

  @Override
  public synchronized void request(Request request) {
    next.clear();
    next.add(request);
  }

  /** Sending has its own thread, so that a slow broker never holds up applying. */
  public void sendRequests() throws InterruptedException {
    Request request = next.take();
    try (RequestSender sender = new RequestSender(clientConfig, topic)) {
      while (true) {
        try {
          sender.send(request);
        } catch (IOException e) {

          LOG.warn("A request will be repeated: {}", e.getMessage());
        }
        request = next.take();
      }
    }
  }

  /** Reads the topic's extent, for {@link #takeLastSeen} and the metrics. */
  public void refresh(long committed, SinkMetrics metrics) throws InterruptedException {
    try {
      TopicExtent extent = kafka.extent(topic);
      seen.set(extent == null ? GONE : extent);
      warnIfUnwritten(extent);
      if (extent != null && committed >= 0) {
        metrics.backlogRecords().set(Math.max(0, extent.end() - committed));
        metrics.topicMarginRecords().set(committed - extent.start());
        metrics.wholeCopy().topicStartsAt(extent.start());
      }
    } catch (IOException e) {
      LOG.debug("The topic's metrics stay as they were", e);
    }
  }

  /** A misspelled topic may exist all the same, since the sink's consumer can create it. */
  private void warnIfUnwritten(@Nullable TopicExtent extent) {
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

  @Override
  public void close() {
    kafka.close();
  }
}
