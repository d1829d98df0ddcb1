package dev.lockstep.sink;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.config.Preflight;
import dev.lockstep.common.config.Settings;
import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.task.Gauges;
import dev.lockstep.sink.config.SinkConfig;
import dev.lockstep.sink.inbox.Deliveries;
import dev.lockstep.sink.inbox.DroppedRecords;
import dev.lockstep.sink.inbox.HeapBudget;
import dev.lockstep.sink.inbox.Inbox;
import dev.lockstep.sink.inbox.RecordFeeder;
import dev.lockstep.sink.metrics.SinkMetrics;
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

/**
 * Passes Connect's records to the {@link SinkSupervisor}'s thread. No call waits for the target, so
 * a statement may take any time without costing the consumer its partition.
 */
public final class LockstepSinkTask extends SinkTask {
  private static final long POLL_MILLIS = 200;
  private static final long PAUSED_POLL_MILLIS = 20;

  /** The objects that live as long as the partition is assigned to this task. */
  private record Assignment(
      TopicPartition partition,
      Deliveries deliveries,
      RecordFeeder feeder,
      Inbox inbox,
      SinkSupervisor supervisor) {}

  private @Nullable SinkConfig config;
  private @Nullable Gauges gauges;
  private @Nullable SinkMetrics metrics;
  private @Nullable ErrantRecordReporter deadLetters;
  private @Nullable Assignment assignment;
  private boolean paused;
  private boolean mayDropRecords;

  @Override
  public String version() {
    return Settings.version();
  }

  @Override
  public void start(Map<String, String> settings) {
    config = new SinkConfig(settings);
    Preflight.checkKeys(SinkConfig.definition(), settings);
    Preflight.require(SinkPreflight.settings(config));
    if (config.awaitsRejoin()) {
      throw new Refusal(
          "This sink is for a former primary, which must be fenced first. Nothing was written. Once that server is back, run: lockstep follow --sink '%s'"
              .formatted(config.name()));
    }
    // open() runs inside the first poll, too late to shorten it.
    context.timeout(PAUSED_POLL_MILLIS);
    gauges = new Gauges("sink", config.name(), context);
    metrics = SinkMetrics.in(gauges, config.delayMillis());
    deadLetters = config.hasDeadLetterQueue() ? context.errantRecordReporter() : null;
    mayDropRecords = DroppedRecords.arePossible(config);
  }

  /** The partition stays paused until the apply thread has loaded the checkpoint's offset. */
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
    Inbox inbox = new Inbox(HeapBudget.WORKER.join());
    SinkSupervisor supervisor =
        new SinkSupervisor(
            settings,
            Endpoint.of(settings, context::configs),
            inbox,
            deadLetters,
            requireNonNull(metrics));
    assignment =
        new Assignment(
            partition,
            new Deliveries(),
            new RecordFeeder(inbox, deadLetters != null),
            inbox,
            supervisor);
    supervisor.start();
  }

  @Override
  public void put(Collection<SinkRecord> records) {
    Assignment assigned = assignment;
    if (assigned == null) {
      context.timeout(POLL_MILLIS);
      return;
    }
    Throwable failure = assigned.supervisor().failure();
    if (failure != null) {
      throw failure instanceof ConnectException known ? known : new ConnectException(failure);
    }
    assigned.deliveries().accept(records);
    if (mayDropRecords && records.isEmpty() && !paused) {
      // Only preCommit can tell an idle topic from a poll whose records were all dropped.
      context.requestCommit();
    }
    long seek = assigned.inbox().takeSeek();
    if (seek >= 0) {
      context.offset(assigned.partition(), seek);
      assigned.deliveries().seek(seek);
      assigned.feeder().forget();
    }
    try {
      pause(assigned.partition(), !assigned.feeder().offer(seek >= 0 ? List.of() : records));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new ConnectException(e);
    }
    context.timeout(paused ? PAUSED_POLL_MILLIS : POLL_MILLIS);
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
    OffsetAndMetadata polled = assigned == null ? null : consumed.get(assigned.partition());
    if (assigned == null || polled == null || assigned.inbox().committed() < 0) {
      return Map.of();
    }
    if (mayDropRecords) {
      assigned.deliveries().consumedUpTo(polled.offset());
    }
    return Map.of(assigned.partition(), new OffsetAndMetadata(assigned.inbox().committed()));
  }

  @Override
  public void close(Collection<TopicPartition> partitions) {
    if (assignment != null && partitions.contains(assignment.partition())) {
      unassign();
    }
  }

  @Override
  public void stop() {
    unassign();
    if (gauges != null) {
      gauges.close();
    }
  }

  private void unassign() {
    Assignment assigned = assignment;
    assignment = null;
    if (assigned != null) {
      assigned.supervisor().close();
      assigned.inbox().heap().close();
    }
  }
}
