package dev.lockstep.publish.events;

import dev.lockstep.common.stream.Request;
import dev.lockstep.common.task.Gauges;
import dev.lockstep.common.wire.Json;
import dev.lockstep.publish.config.PublishConfig;
import dev.lockstep.publish.offset.PublishOffset;
import dev.lockstep.publish.read.WholeUnits;
import dev.lockstep.publish.tables.TableHistory;
import java.io.IOException;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.source.SourceRecord;

/**
 * One publisher's tasks, one after another, on a {@link Topic}. All that they store goes through
 * JSON.
 */
final class Tasks implements TableHistory {
  final Map<String, String> settings =
      new HashMap<>(
          Map.of(
              "name",
              "publisher",
              "topic",
              "stream",
              "topic.prefix",
              "p",
              "kafka.bootstrap.servers",
              "unused:1",
              "heartbeat.interval.ms",
              "0"));
  final List<SourceRecord> published = new ArrayList<>();
  long maxHeldBytes = Long.MAX_VALUE;
  int polls = 100;
  Request request;

  private final Topic topic;
  private final List<String> history = new ArrayList<>();
  private long now = 1_000_000;

  Tasks(Topic topic) {
    this.topic = topic;
  }

  Tasks set(String key, String value) {
    settings.put(key, value);
    return this;
  }

  /** Runs a task from the last record's offset to the topic's end. Gives all events so far. */
  List<String> run() {
    PublishOffset from =
        published.isEmpty()
            ? PublishOffset.at("id", 0)
            : PublishOffset.decode(published.get(published.size() - 1).sourceOffset());
    InstantSource clock = () -> Instant.ofEpochMilli(now);
    try (Gauges gauges = new Gauges("publisher", "test")) {
      PublishConfig config = new PublishConfig(settings);
      WholeUnits units =
          new WholeUnits(
              topic.cursor(() -> now += 1000),
              from.bookmark(),
              maxHeldBytes,
              config.gapWaitMillis(),
              clock);
      Publisher publisher =
          new Publisher(
              config,
              from,
              units,
              topic.cursor(() -> now += 1000),
              topic.records.size(),
              this,
              PublishMetrics.in(gauges),
              clock);
      for (int poll = 0; poll < polls; poll++) {
        published.addAll(publisher.poll());
      }
      request = publisher.request();
    } catch (IOException | InterruptedException e) {
      throw new AssertionError(e);
    }
    return events();
  }

  List<String> events() {
    return published.stream().map(Tasks::print).toList();
  }

  private static String print(SourceRecord record) {
    String table = record.topic().substring(record.topic().lastIndexOf('.') + 1);
    Struct value = (Struct) record.value();
    if (value == null) {
      return table + " tombstone";
    } else if (table.equals("transaction")) {
      return value.get("status") + " " + value.get("event_count");
    }
    Object row = value.get(value.get("after") == null ? "before" : "after");
    Struct transaction = value.getStruct("transaction");
    return (table + " " + value.get("op") + " " + row).replace("Struct", "")
        + (transaction == null ? "" : " #" + transaction.get("total_order"));
  }

  @Override
  public List<TableHistory.Entry> read(TableHistory.Range range) {
    return history.subList((int) range.first(), (int) range.last() + 1).stream()
        .map(text -> Json.read(text, TableHistory.Entry.class))
        .toList();
  }

  @Override
  public List<TableHistory.Entry> readAll() {
    return read(new TableHistory.Range("writer", 0, history.size() - 1));
  }

  /** Leaves the history as a release without a selection wrote it. */
  void forgetSelection() {
    String table = history.stream().filter(text -> text.contains("keyShape")).findFirst().get();
    history.replaceAll(text -> text.contains("\"table\":null") ? table : text);
  }

  @Override
  public TableHistory.Range append(TableHistory.Range range, List<TableHistory.Entry> entries) {
    long first = range == null ? history.size() : range.first();
    entries.forEach(entry -> history.add(Json.write(entry)));
    return new TableHistory.Range("writer", first, history.size() - 1);
  }
}
