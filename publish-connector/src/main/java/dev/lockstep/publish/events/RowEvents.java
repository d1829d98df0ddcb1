package dev.lockstep.publish.events;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.position.Position;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.value.Row;
import dev.lockstep.publish.config.PublishConfig;
import dev.lockstep.publish.debezium.SourceInfo;
import dev.lockstep.publish.debezium.TableFormat;
import dev.lockstep.publish.debezium.TransactionInfo;
import dev.lockstep.publish.read.Place;
import java.io.IOException;
import java.time.InstantSource;
import java.util.Set;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.header.ConnectHeaders;
import org.apache.kafka.connect.header.Headers;
import org.jspecify.annotations.Nullable;

/** The events of changes, copied rows and truncates, with their transactions' metadata. */
final class RowEvents {
  private final Outbox outbox;
  private final SourceInfo sources;
  private final InstantSource clock;
  private final Set<String> skipped;
  private final boolean tombstones;
  private final @Nullable String transactionTopic;
  private @Nullable Position txn;
  private @Nullable String gtid;
  private @Nullable TransactionInfo transaction;

  RowEvents(PublishConfig config, Outbox outbox, InstantSource clock) {
    this.outbox = outbox;
    this.clock = clock;
    this.sources = new SourceInfo(config);
    this.skipped = config.skippedOperations();
    this.tombstones = config.tombstones();
    this.transactionTopic = config.transactionMetadata() ? config.transactionTopic() : null;
  }

  boolean skips(String op) {
    return skipped.contains(op);
  }

  void begin(Position id) {
    txn = id;
    gtid = id.isGtids() ? id.toString() : null;
  }

  void endUnit() throws IOException {
    if (transaction != null) {
      String topic = requireNonNull(transactionTopic);
      outbox.add(Outbox.Slot.END, topic, transaction.key(), transaction.end(), null);
    }
    transaction = null;
  }

  void copied(TableFormat format, Row row, long millis, Place place) throws IOException {
    Struct source = sources.of(format.layout().table(), millis, true, null, place);
    Struct envelope = format.envelope("r", null, row, source, null, clock.instant());
    outbox.add(Outbox.Slot.ROW, format.topic(), format.key(row), envelope, null);
  }

  void truncated(TableFormat format, long millis, Place place) throws IOException {
    if (!skips("t")) {
      Struct source = sources.of(format.layout().table(), millis, false, gtid, place);
      Struct envelope = format.envelope("t", null, null, source, null, clock.instant());
      outbox.add(Outbox.Slot.ROW, format.topic(), null, envelope, null);
    }
  }

  void changed(
      TableFormat format,
      Message.Change change,
      @Nullable Row before,
      @Nullable Row after,
      Place place)
      throws IOException {

    if (transactionTopic != null && transaction == null) {
      transaction = new TransactionInfo(requireNonNull(txn), change.time());
      outbox.add(Outbox.Slot.BEGIN, transactionTopic, transaction.key(), transaction.begin(), null);
    }
    Struct source = sources.of(change.table(), change.time(), false, gtid, place);
    Layout layout = format.layout();
    if (after == null) {
      deleted(format, requireNonNull(before), source, null);
    } else if (before == null || layout.keyOf(before).equals(layout.keyOf(after))) {
      Struct envelope = envelope(format, change.op(), before, after, source);
      outbox.add(Outbox.Slot.ROW, format.topic(), format.key(after), envelope, null);
    } else {
      // Both envelopes are made first, so that a value that fails leaves no half of the change.
      Struct created = format.envelope("c", null, after, source, null, clock.instant());
      deleted(format, before, source, header("__debezium.newkey", format.key(after)));
      created.put("transaction", count(format));
      Headers oldKey = header("__debezium.oldkey", format.key(before));
      outbox.add(Outbox.Slot.ROW, format.topic(), format.key(after), created, oldKey);
    }
  }

  private void deleted(TableFormat format, Row row, Struct source, @Nullable Headers headers)
      throws IOException {
    Struct key = format.key(row);
    Struct envelope = envelope(format, "d", row, null, source);
    outbox.add(Outbox.Slot.OLD_KEY, format.topic(), key, envelope, headers);
    if (tombstones) {
      Headers same = headers == null ? null : headers.duplicate();
      outbox.add(Outbox.Slot.TOMBSTONE, format.topic(), key, null, same);
    }
  }

  private Struct envelope(
      TableFormat format, String op, @Nullable Row before, @Nullable Row after, Struct source) {
    return format.envelope(op, before, after, source, count(format), clock.instant());
  }

  private @Nullable Struct count(TableFormat format) {
    return transaction == null ? null : transaction.count(format.layout().table());
  }

  private static Headers header(String name, @Nullable Struct key) {
    return new ConnectHeaders().addStruct(name, requireNonNull(key));
  }
}
