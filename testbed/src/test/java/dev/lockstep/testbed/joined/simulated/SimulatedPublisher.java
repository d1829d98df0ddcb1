package dev.lockstep.testbed.joined.simulated;

import static dev.lockstep.testbed.joined.Promise.EVERYTHING_ENDS;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.stream.Request;
import dev.lockstep.common.task.Gauges;
import dev.lockstep.common.wire.Json;
import dev.lockstep.common.wire.RecordDecoder;
import dev.lockstep.publish.config.PublishConfig;
import dev.lockstep.publish.events.PublishMetrics;
import dev.lockstep.publish.events.Publisher;
import dev.lockstep.publish.offset.PublishOffset;
import dev.lockstep.publish.read.StreamCursor;
import dev.lockstep.publish.read.WholeUnits;
import dev.lockstep.publish.tables.TableHistory;
import dev.lockstep.testbed.joined.Platform;
import java.io.IOException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.source.SourceRecord;

/** The real {@link Publisher}, with its topics, its history and its stored offset in memory. */
final class SimulatedPublisher implements Platform.Publisher, TableHistory {
  private static final PublishMetrics METRICS =
      PublishMetrics.in(new Gauges("publisher", "simulated"));

  private final SimulatedPlatform platform;
  private final Kafka kafka;
  private final Map<String, String> config = new HashMap<>();
  private final List<String> history = new ArrayList<>();
  private final List<SourceRecord> published = new ArrayList<>();
  private final List<Platform.Event> events = new ArrayList<>();
  private Publisher task;
  private Map<String, ?> stored;

  /** The records from here on are the present task's, and their offsets are not stored yet. */
  private int unstored;

  private boolean mayFail;
  private String failure;

  /** The time that the task has spent waiting for records, while the simulation stood still. */
  private long waitedMillis;

  SimulatedPublisher(SimulatedPlatform platform) {
    this.platform = platform;
    kafka = platform.kafka;
    set("name", name());
    set("topic", "stream");
    set("topic.prefix", "published");
    set("kafka.bootstrap.servers", "unused:1");
    set("gap.wait.ms", SimulatedPlatform.GAP_WAIT_MILLIS);
  }

  @Override
  public String name() {
    return "publisher";
  }

  @Override
  public void set(String key, Object value) {
    config.compute(key, (same, old) -> value == null ? null : value.toString());
  }

  @Override
  public void start() {
    mayFail = false;
    failure = null;
    restartTask();
  }

  @Override
  public void stop() {
    store(published.size());
    task = null;
  }

  /** The task dies, and has stored the offset of any of its records. */
  @Override
  public void restartTask() {
    store(unstored + platform.random.nextInt(published.size() - unstored + 1));
    unstored = published.size();
    PublishConfig settings = new PublishConfig(config);
    int end = kafka.records.size();
    PublishOffset from =
        stored != null
            ? PublishOffset.decode(stored)
            : PublishOffset.at("id", settings.startsAtEnd() ? end : 0);
    InstantSource clock = () -> platform.clock.instant().plusMillis(waitedMillis);
    // A unit that is too large to hold is read twice.
    long maxHeldBytes = platform.random.nextInt(4) == 0 ? 2_000 : Long.MAX_VALUE;
    WholeUnits units =
        new WholeUnits(
            new Cursor(), from.bookmark(), maxHeldBytes, settings.gapWaitMillis(), clock);
    try {
      task = new Publisher(settings, from, units, new Cursor(), end, this, METRICS, clock);
    } catch (IOException | InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }

  private void store(int records) {
    if (records > unstored) {
      stored = published.get(records - 1).sourceOffset();
      unstored = records;
    }
  }

  @Override
  public void expectFailure() {
    mayFail = true;
  }

  @Override
  public String awaitFailure() {
    platform.await("the publisher stops", () -> failure != null);
    return failure;
  }

  @Override
  public void resetOffsets() {
    stored = null;
  }

  @Override
  public List<Platform.Event> events() {
    return events;
  }

  @Override
  public String written() {
    return published.stream().map(record -> "" + record.key() + record.value()).toList()
        + history.toString();
  }

  void step() {
    if (task == null) {
      return;
    }
    try {
      Request request = task.request();
      if (request != null) {
        kafka.requests.add(request);
      }
      task.poll().forEach(this::publish);
    } catch (Refusal refusal) {
      EVERYTHING_ENDS.require(mayFail, () -> "the publisher stops: " + refusal.getMessage());
      failure = refusal.getMessage();
      task = null;
    } catch (IOException | InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }

  private void publish(SourceRecord record) {
    published.add(record);
    if (record.value() instanceof Struct value && value.schema().field("op") != null) {
      Struct source = value.getStruct("source");
      events.add(
          new Platform.Event(
              source.getInt64("pos"),
              source.getInt32("row"),
              asText(value.getStruct("before")),
              asText(value.getStruct("after"))));
    }
  }

  private static Map<String, String> asText(Struct image) {
    if (image == null) {
      return null;
    }
    Map<String, String> row = new HashMap<>();
    for (Field field : image.schema().fields()) {
      row.put(field.name(), Objects.toString(image.get(field), null));
    }
    return row;
  }

  @Override
  public List<Entry> read(Range range) {
    return history.subList((int) range.first(), (int) range.last() + 1).stream()
        .map(text -> Json.read(text, Entry.class))
        .toList();
  }

  @Override
  public List<Entry> readAll() {
    return read(new Range("writer", 0, history.size() - 1));
  }

  @Override
  public Range append(Range range, List<Entry> entries) {
    long first = range == null ? history.size() : range.first();
    entries.forEach(entry -> history.add(Json.write(entry)));
    return new Range("writer", first, history.size() - 1);
  }

  private final class Cursor implements StreamCursor {
    private final RecordDecoder decoder = new RecordDecoder();
    private int next;

    @Override
    public void seek(long offset) {
      next = Math.toIntExact(offset);
    }

    @Override
    public StreamCursor.Entry next(Duration wait) {
      if (next >= kafka.records.size()) {
        waitedMillis += Math.max(1, wait.toMillis());
        return null;
      }
      return new StreamCursor.Entry(next, decoder.decode(kafka.records.get(next++)));
    }
  }
}
