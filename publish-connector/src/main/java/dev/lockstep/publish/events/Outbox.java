package dev.lockstep.publish.events;

import dev.lockstep.common.table.TableFilter;
import dev.lockstep.publish.offset.PublishOffset;
import dev.lockstep.publish.read.Bookmark;
import dev.lockstep.publish.tables.PublishedTables;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.header.Headers;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;

/**
 * Makes events into source records, each with the offset from which a restart gives the next one.
 * The first unit after a restart may be partly published; those of its events are passed over.
 */
final class Outbox {
  /** The events that one row can become, in order. */
  enum Slot {
    BEGIN,
    OLD_KEY,
    TOMBSTONE,
    ROW,
    END
  }

  private static final int SLOTS = Slot.values().length;

  private final Map<String, ?> partition;
  private final PublishedTables tables;
  private List<SourceRecord> records = new ArrayList<>();

  /** Where the open unit begins, and the last of its events that an earlier task published. */
  private PublishOffset unit;

  private PublishOffset last;
  private long row;

  Outbox(String topic, PublishedTables tables, PublishOffset from) {
    this.partition = PublishOffset.partition(topic);
    this.tables = tables;
    this.unit = from;
    this.last = from;
  }

  /** Counts a row of the unit, whether or not it is published. */
  void nextRow() {
    row++;
  }

  @SuppressWarnings("EnumOrdinal") // The order is stored in offsets, and PublisherTest pins it.
  void add(
      Slot slot,
      String topic,
      @Nullable Struct key,
      @Nullable Struct value,
      @Nullable Headers headers)
      throws IOException {
    long event = row * SLOTS + slot.ordinal();
    if (event > unit.event()) {
      add(event, topic, key, value, headers);
    }
  }

  /** Adds a record that stands between two units. */
  void addBetweenUnits(String topic, Struct key, Struct value) throws IOException {
    add(-1, topic, key, value, null);
  }

  private void add(
      long event,
      String topic,
      @Nullable Struct key,
      @Nullable Struct value,
      @Nullable Headers headers)
      throws IOException {
    last =
        new PublishOffset(
            unit.topicId(),
            unit.bookmark(),
            event,
            tables.save(),
            tables.catalogFor(),
            unit.sourceTime(),
            scope());
    records.add(
        new SourceRecord(
            partition,
            last.encode(),
            topic,
            null,
            key == null ? null : key.schema(),
            key,
            value == null ? null : value.schema(),
            value,
            null,
            headers));
  }

  /** A sequencer that has joined a run at a heartbeat lacks the scope, so the offset carries it. */
  private @Nullable TableFilter scope() {
    TableFilter scope = tables.scope();
    return Objects.equals(scope, unit.bookmark().sequencer().scope()) ? null : scope;
  }

  void endUnit(Bookmark bookmark, long sourceTime) {
    unit = new PublishOffset(unit.topicId(), bookmark, -1, null, "", sourceTime, null);
    row = 0;
  }

  Bookmark bookmark() {
    return unit.bookmark();
  }

  /** The offset of the last record that was added. */
  PublishOffset last() {
    return last;
  }

  int size() {
    return records.size();
  }

  List<SourceRecord> take() {
    List<SourceRecord> taken = records;
    records = new ArrayList<>();
    return taken;
  }
}
