package dev.lockstep.testbed.joined.simulated;

import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.value.Row;
import dev.lockstep.common.wire.PackedChanges;
import dev.lockstep.common.wire.RecordEncoder;
import dev.lockstep.source.offset.Cursor;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Random;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import org.apache.kafka.connect.data.Struct;

/**
 * A source task's records on their way to Kafka, each with its offset. They come from the real
 * encoder, with packs and fragments.
 */
final class Producer {
  private static final int ROWS_PER_RECORD = 5;

  /** The smaller ones make fragments of schema records, and of single rows. */
  private static final List<Integer> RECORD_LIMITS =
      List.of(600, 4_000, RecordEncoder.MAX_RECORD_BYTES, RecordEncoder.MAX_RECORD_BYTES);

  /** All up to the transaction {@code at} is in the topic. */
  record Offset(String stream, int at, Cursor cursor) {
    Offset at(int next) {
      return new Offset(stream, next, cursor);
    }

    Offset with(Cursor next) {
      return new Offset(stream, at, next);
    }
  }

  private record Queued(Supplier<Struct> value, Offset offset, LongConsumer onAck) {}

  private interface Encoding {
    void to(RecordEncoder.Output output) throws InterruptedException;
  }

  private final Kafka kafka;
  private final Random random;
  private final Deque<Queued> queue = new ArrayDeque<>();
  private final List<Struct> lastBatch = new ArrayList<>();
  private RecordEncoder encoder;
  private PackedChanges pack;
  private Offset emitted;
  private Offset acknowledged;

  Producer(Kafka kafka, Random random, Offset from) {
    this.kafka = kafka;
    this.random = random;
    emitted = from;
  }

  void beginRun() {
    int limit = RECORD_LIMITS.get(random.nextInt(RECORD_LIMITS.size()));
    encoder =
        new RecordEncoder(emitted.stream(), Integer.toHexString(random.nextInt()), limit, limit);
  }

  /** The offset of the last record that was queued. */
  Offset emitted() {
    return emitted;
  }

  /** What Connect would store now; null if nothing. */
  Offset acknowledged() {
    return acknowledged;
  }

  void control(Message message, Offset next, LongConsumer onAck) {
    encode(output -> encoder.control(message, output), next, onAck);
  }

  void control(Message message, Offset next) {
    control(message, next, offset -> {});
  }

  void rows(Layout layout, List<Row> rows) {
    encode(output -> encoder.rows(layout, rows, ROWS_PER_RECORD, output), emitted, offset -> {});
  }

  void change(Layout layout, Message.Change change, Offset next) {
    if (random.nextInt(4) == 0 || !encoder.packs(change)) {
      encode(output -> encoder.change(layout, change, output), next, offset -> {});
      return;
    }
    PackedChanges holder = encoder.pack(pack, change, ROWS_PER_RECORD);
    if (holder.equals(pack)) {
      queue.removeLast();
    }
    emitted = next;
    queue.add(new Queued(holder::value, next, offset -> {}));
    pack = holder.full() ? null : holder;
  }

  /** Only a message's last record moves the offset. */
  private void encode(Encoding encoding, Offset next, LongConsumer onAck) {
    try {
      encoding.to(
          (value, estimatedBytes, last) -> {
            emitted = last ? next : emitted;
            queue.add(new Queued(() -> value, emitted, last ? onAck : offset -> {}));
          });
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }

  /**
   * Kafka acknowledges a batch of up to so many records, and keeps it unless it is {@code lost}.
   */
  void send(int records, boolean lost) {
    lastBatch.clear();
    while (lastBatch.size() < records && !queue.isEmpty()) {
      Queued record = queue.remove();
      acknowledged = record.offset();
      record.onAck().accept(kafka.records.size() + (long) lastBatch.size());
      lastBatch.add(record.value().get());
    }
    pack = queue.isEmpty() ? null : pack;
    kafka.hasLostRecords |= lost && !lastBatch.isEmpty();
    if (!lost) {
      repeatBatch();
    }
  }

  /** As a producer does that has had no answer. */
  void repeatBatch() {
    lastBatch.forEach(kafka::append);
  }
}
