package dev.lockstep.sink;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.kafka.KafkaAccess;
import dev.lockstep.common.stream.Envelope;
import dev.lockstep.common.stream.Image;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.task.Crew;
import dev.lockstep.common.task.Gauges;
import dev.lockstep.common.task.Preflight;
import dev.lockstep.common.task.Settings;
import dev.lockstep.common.wire.RecordDecoder;
import dev.lockstep.sink.apply.Context;
import dev.lockstep.sink.apply.Inbox;
import dev.lockstep.sink.apply.Supervisor;
import dev.lockstep.sink.apply.TopicWatch;
import dev.lockstep.sink.verify.Requester;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.sink.ErrantRecordReporter;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTask;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Passes Connect's records to the {@link Supervisor}'s thread. No call waits for the target, so a
 * statement may take any time without costing the consumer its partition.
 */
public final class LockstepSinkTask extends SinkTask {
  private static final Logger LOG = LoggerFactory.getLogger(LockstepSinkTask.class);
  private static final long ROOM_WAIT_MILLIS = 500;
  private static final long POLL_MILLIS = 200;
  private static final long PAUSED_POLL_MILLIS = 20;

  /** All that exists while the task has its partition. */
  private record Assignment(
      TopicPartition partition, Inbox inbox, KafkaAccess kafka, Supervisor supervisor, Crew crew) {}

  private final RecordDecoder decoder = new RecordDecoder();
  private @Nullable SinkConfig config;
  private @Nullable Gauges gauges;
  private @Nullable SinkMetrics metrics;
  private @Nullable ErrantRecordReporter deadLetters;
  private @Nullable Assignment assignment;
  private boolean paused;

  @Override
  public String version() {
    return Settings.version();
  }

  @Override
  public void start(Map<String, String> settings) {
    config = new SinkConfig(settings);
    Preflight.require(SinkPreflight.settings(config));
    // open() runs inside the first poll, too late to shorten it.
    context.timeout(PAUSED_POLL_MILLIS);
    gauges = new Gauges("sink", config.name());
    metrics = SinkMetrics.in(gauges);
    deadLetters = config.hasDeadLetterQueue() ? context.errantRecordReporter() : null;
    if (Settings.connectSetting(config, "consumer.override.max.poll.records").isEmpty()) {
      LOG.warn(
          "Unless the worker tunes its consumers, the sink is faster with"
              + " consumer.override.max.poll.records=5000");
    }
  }

  /** Nothing is read until the checkpoint has said where from. */
  @Override
  public void open(Collection<TopicPartition> partitions) {
    SinkConfig settings = requireNonNull(config);
    partitions.forEach(partition -> context.offset(partition, 0));
    context.pause(partitions.toArray(new TopicPartition[0]));
    context.timeout(PAUSED_POLL_MILLIS);
    TopicPartition partition = new TopicPartition(settings.topic(), 0);
    if (!partitions.contains(partition)) {
      return;
    }
    paused = true;
    Map<String, Object> clientConfig = KafkaAccess.clientConfig(settings);
    KafkaAccess kafka = new KafkaAccess(clientConfig);
    Inbox inbox = new Inbox();
    Requester requester = new Requester(settings.name(), clientConfig, settings.topic());
    Supervisor supervisor =
        new Supervisor(
            new Context(
                settings,
                inbox,
                new TopicWatch(kafka, settings.topic()),
                requester,
                deadLetters,
                requireNonNull(metrics)));
    Crew crew = new Crew("lockstep-" + settings.name());
    assignment = new Assignment(partition, inbox, kafka, supervisor, crew);
    crew.start("apply", supervisor::run);
    crew.start("target", supervisor::watchTarget);
    crew.start("topic", supervisor::watchTopic);
    crew.start("requests", requester::run);
  }

  @Override
  public void put(Collection<SinkRecord> records) {
    Assignment assigned = assignment;
    if (assigned == null) {
      context.timeout(POLL_MILLIS);
      return;
    }
    Throwable failure = assigned.crew().failure();
    if (failure != null) {
      throw failure instanceof ConnectException known ? known : new ConnectException(failure);
    }
    Inbox inbox = assigned.inbox();
    long seek = inbox.takeSeek();
    if (seek >= 0) {
      context.offset(assigned.partition(), seek);
    } else {
      List<Inbox.Item> items = new ArrayList<>();
      records.forEach(record -> decode(record, items));
      inbox.add(items);
    }
    try {
      pause(assigned.partition(), !inbox.awaitRoom(ROOM_WAIT_MILLIS));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new ConnectException(e);
    }
    context.timeout(paused ? PAUSED_POLL_MILLIS : POLL_MILLIS);
  }

  private void decode(SinkRecord record, List<Inbox.Item> items) {
    long offset = record.originalKafkaOffset();
    try {
      List<Envelope> envelopes = decoder.decode(record.value());
      for (int i = 0; i < envelopes.size(); i++) {
        Envelope envelope = envelopes.get(i);
        boolean last = i == envelopes.size() - 1;
        long weight = weightOf(envelope.message());
        items.add(
            deadLetters == null
                ? new Inbox.Item(offset, last, envelope, "", weight, null)
                : new Inbox.Item(offset, last, envelope, "", 3 * weight, record));
      }
    } catch (IllegalArgumentException e) {
      items.add(new Inbox.Item(offset, true, null, String.valueOf(e.getMessage()), 0, null));
    }
  }

  private static long weightOf(Message message) {
    long weight = 300;
    if (message instanceof Message.Change change) {
      weight += change.weight();
    } else if (message instanceof Message.Rows rows) {
      for (Image row : rows.rows()) {
        weight += row.weight();
      }
    } else if (message instanceof Message.Fragment fragment) {
      weight += fragment.data().length;
    } else if (message instanceof Message.Checksum checksum) {
      weight += 100L * checksum.view().aside().size();
    } else if (message instanceof Message.Range range) {
      weight += 100L * range.view().aside().size();
    } else if (message instanceof Message.Schemas schemas) {
      weight += 4000L * schemas.tables().size();
    }
    return weight;
  }

  private void pause(TopicPartition partition, boolean pause) {
    if (pause && !paused) {
      context.pause(partition);
    } else if (!pause && paused) {
      context.resume(partition);
    }
    paused = pause;
  }

  /** Kafka is told only what the target has committed. */
  @Override
  public Map<TopicPartition, OffsetAndMetadata> preCommit(
      Map<TopicPartition, OffsetAndMetadata> consumed) {
    Assignment assigned = assignment;
    if (assigned == null
        || assigned.inbox().committed() < 0
        || !consumed.containsKey(assigned.partition())) {
      return Map.of();
    }
    return Map.of(assigned.partition(), new OffsetAndMetadata(assigned.inbox().committed()));
  }

  @Override
  public void close(Collection<TopicPartition> partitions) {
    if (assignment != null && partitions.contains(assignment.partition())) {
      release();
    }
  }

  @Override
  public void stop() {
    release();
    if (gauges != null) {
      gauges.close();
    }
  }

  private void release() {
    Assignment assigned = assignment;
    assignment = null;
    if (assigned != null) {
      assigned.crew().interrupt();
      assigned.supervisor().close();
      assigned.crew().close();
      assigned.kafka().close();
    }
  }
}
