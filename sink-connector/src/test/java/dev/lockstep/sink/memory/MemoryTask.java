package dev.lockstep.sink.memory;

import dev.lockstep.common.task.Gauges;
import dev.lockstep.sink.apply.ApplyContext;
import dev.lockstep.sink.apply.ApplyLoop;
import dev.lockstep.sink.config.SinkConfig;
import dev.lockstep.sink.destination.DestinationException;
import dev.lockstep.sink.inbox.Inbox;
import dev.lockstep.sink.inbox.Inboxes;
import dev.lockstep.sink.inbox.RecordFeeder;
import dev.lockstep.sink.metrics.SinkMetrics;
import java.io.IOException;
import java.time.InstantSource;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.sink.ErrantRecordReporter;
import org.apache.kafka.connect.sink.SinkRecord;

/**
 * A sink task without threads: the real feeder, inbox and apply loop, over a target and a topic in
 * memory.
 */
public final class MemoryTask {
  private static final SinkMetrics METRICS = SinkMetrics.in(new Gauges("sink", "memory"), 0);

  private final MemoryServer server;
  private final MemoryTopic topic;
  private final long epoch;
  private final Inbox inbox = Inboxes.alone();
  private final RecordFeeder feeder;
  private final ApplyLoop loop;
  private final Deque<Inbox.Item> taken = new ArrayDeque<>();
  private MemoryDestination attempt;
  private int position;

  /** Fences all earlier tasks. {@code deadLetters} may be null. */
  public MemoryTask(
      MemoryServer server,
      MemoryTopic topic,
      Map<String, String> settings,
      ErrantRecordReporter deadLetters,
      InstantSource clock) {
    Map<String, String> config =
        new HashMap<>(
            Map.of(
                "topics",
                "stream",
                "database.hostname",
                "target",
                "database.user",
                "sink",
                "kafka.bootstrap.servers",
                "broker:9092",
                "checksum.on.mismatch",
                "fail"));
    config.putAll(settings);
    this.server = server;
    this.topic = topic;
    this.epoch = ++server.epoch;
    this.feeder = new RecordFeeder(inbox, deadLetters != null);
    this.loop =
        new ApplyLoop(
            new ApplyContext(new SinkConfig(config), inbox, topic, deadLetters, METRICS, clock));
  }

  /**
   * Begins an attempt, or takes a step with up to so many messages. A lost connection ends the
   * attempt.
   *
   * @param resize may change what a message is taken to weigh
   */
  public void step(int messages, UnaryOperator<Inbox.Item> resize) {
    try {
      if (attempt == null) {
        taken.clear();
        MemoryDestination next = new MemoryDestination(server, epoch);
        attempt = loop.start(next) ? next : null;
        return;
      }
      poll(messages);
      List<Inbox.Item> items = new ArrayList<>();
      while (!loop.delays() && items.size() < messages && !taken.isEmpty()) {
        items.add(resize.apply(taken.remove()));
      }
      attempt = loop.step(items) ? attempt : null;
    } catch (DestinationException e) {
      inbox.halt();
      attempt = null;
    } catch (IOException | InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }

  /** The same message, taken to have this size. */
  public static Inbox.Item resized(Inbox.Item item, long bytes) {
    return new Inbox.Item(
        item.offset(),
        item.last(),
        item.envelope(),
        item.defect(),
        bytes,
        item.origin(),
        item.writtenAt());
  }

  /** Lets a copy connection or a digest get on beside the apply loop. */
  public void runJob(int choice) {
    if (attempt != null) {
      attempt.runJob(choice);
    }
  }

  /** The offset that the task would report to Kafka; -1 if none. */
  public long acknowledged() {
    return inbox.committed();
  }

  private void poll(int records) throws InterruptedException {
    long seek = inbox.takeSeek();
    if (seek >= 0) {
      position = Math.toIntExact(seek);
      feeder.forget();
    }
    List<SinkRecord> polled = new ArrayList<>();
    for (; position < topic.records.size() && polled.size() + taken.size() < records; position++) {
      Struct value = topic.records.get(position);
      polled.add(
          new SinkRecord(
              "stream",
              0,
              null,
              null,
              value.schema(),
              value,
              position,
              topic.writtenAt.applyAsLong(position),
              TimestampType.CREATE_TIME));
    }
    feeder.offer(polled);
    taken.addAll(inbox.drain());
  }
}
