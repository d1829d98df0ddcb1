package dev.lockstep.sink.inbox;

import dev.lockstep.common.stream.Envelope;
import dev.lockstep.common.wire.RecordDecoder;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import org.apache.kafka.connect.sink.SinkRecord;

/**
 * Decodes Connect's records into the inbox, only as fast as there is room: the packs of one poll
 * can take a hundred times their size in Kafka once they are opened.
 */
public final class RecordFeeder {
  private static final long ROOM_WAIT_MILLIS = 500;
  private static final long PORTION_BYTES = 1 << 20;

  private final RecordDecoder decoder = new RecordDecoder();
  private final Deque<SinkRecord> waiting = new ArrayDeque<>();
  private final Inbox inbox;
  private final boolean keepsOrigins;

  /** Only a dead letter queue needs the records kept. */
  public RecordFeeder(Inbox inbox, boolean keepsOrigins) {
    this.inbox = inbox;
    this.keepsOrigins = keepsOrigins;
  }

  /**
   * Moves records to the inbox for a bounded time, and keeps the rest for the next call. Returns
   * whether there is room for more.
   */
  public boolean offer(Collection<SinkRecord> records) throws InterruptedException {
    waiting.addAll(records);
    long deadline = System.currentTimeMillis() + ROOM_WAIT_MILLIS;
    while (inbox.awaitRoom(deadline - System.currentTimeMillis())) {
      if (waiting.isEmpty()) {
        return true;
      } else if (System.currentTimeMillis() > deadline) {
        break;
      }
      List<Inbox.Item> items = new ArrayList<>();
      long estimatedBytes = 0;
      while (!waiting.isEmpty() && estimatedBytes < PORTION_BYTES) {
        estimatedBytes += decode(waiting.remove(), items);
      }
      inbox.add(items);
    }
    return false;
  }

  /** Drops the records not yet decoded, after a seek. */
  public void forget() {
    waiting.clear();
  }

  /** Returns the estimated size in bytes of the items that it added. */
  private long decode(SinkRecord record, List<Inbox.Item> items) {
    long offset = record.originalKafkaOffset();
    List<Envelope> envelopes;
    try {
      envelopes = decoder.decode(record.value());
    } catch (IllegalArgumentException e) {
      items.add(new Inbox.Item(offset, true, null, e, 0, null, 0));
      return 0;
    }
    long writtenAt = Objects.requireNonNullElse(record.timestamp(), 0L);
    long added = 0;
    for (int i = 0; i < envelopes.size(); i++) {
      Envelope envelope = envelopes.get(i);
      boolean last = i == envelopes.size() - 1;
      long estimatedBytes = envelope.message().heapBytes() * (keepsOrigins ? 3 : 1);
      items.add(
          new Inbox.Item(
              offset,
              last,
              envelope,
              null,
              estimatedBytes,
              keepsOrigins ? record : null,
              writtenAt));
      added += estimatedBytes;
    }
    return added;
  }
}
