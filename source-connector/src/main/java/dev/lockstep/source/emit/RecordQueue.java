package dev.lockstep.source.emit;

import dev.lockstep.common.stream.Message;
import dev.lockstep.common.wire.PackedChanges;
import dev.lockstep.common.wire.RecordEncoder;
import dev.lockstep.source.offset.SourceOffset;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;

/**
 * The records on their way to Kafka, bounded by estimated size in bytes until Kafka acknowledges
 * them. The producer's own limit is not enough: it counts compressed bytes, while Connect keeps
 * every unacknowledged record in memory.
 */
public final class RecordQueue {
  private static final long MAX_QUEUED = 4 << 20;
  private static final long MAX_UNACKNOWLEDGED = 8 << 20;

  /**
   * With transaction.boundary=interval, Connect acknowledges records only when it commits, so this
   * is also the most that one interval sends.
   */
  public static final long MAX_PER_INTERVAL = 64 << 20;

  private static final long MAX_POLLED = 2 << 20;
  private static final long POLL_MILLIS = 100;

  /** Up to this size, a transaction's records are handed to Connect together. */
  private static final long SMALL_TRANSACTION = 64 << 10;

  /** How long a pack stays open for more changes. */
  private static final long PACKING_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

  /** Packs and offsets are encoded when polled, to keep that work off the binlog reader. */
  private record Queued(
      Supplier<Struct> value,
      Supplier<Map<String, ?>> offset,
      long estimatedBytes,
      @Nullable LongConsumer onAck) {}

  private final String topic;
  private final Map<String, ?> partition;
  private final long maxUnacknowledged;
  private final ReentrantLock lock = new ReentrantLock();
  private final Condition ready = lock.newCondition();
  private final Condition room = lock.newCondition();
  private final Deque<Queued> queue = new ArrayDeque<>();
  private final AtomicLong unacknowledged = new AtomicLong();
  private final AtomicLong lastOffset = new AtomicLong();
  private final AtomicBoolean topicWentBack = new AtomicBoolean();
  private volatile int maxRecordBytes = RecordEncoder.MAX_RECORD_BYTES;
  private long queued;
  private @Nullable PackedChanges pack;
  private Supplier<Map<String, ?>> packOffset = Map::of;
  private long packDue;
  private @Nullable Throwable failure;

  public RecordQueue(String topic, boolean promptAcks) {
    this.topic = topic;
    this.partition = SourceOffset.partition(topic);
    this.maxUnacknowledged = promptAcks ? MAX_UNACKNOWLEDGED : MAX_PER_INTERVAL;
  }

  /** Applies to the runs that begin after this call. */
  public void limitRecords(int bytes) {
    maxRecordBytes = bytes;
  }

  int maxRecordBytes() {
    return maxRecordBytes;
  }

  /** Whether two records of the largest size, and a few small ones, would be queued at once. */
  boolean hasRoom() {
    lock.lock();
    try {
      return queued <= MAX_QUEUED / 2;
    } finally {
      lock.unlock();
    }
  }

  /**
   * Queues a value once there is room. {@code onAck} is told its Kafka offset.
   *
   * @param more whether more of its transaction follows at once
   */
  void put(
      Struct value,
      long estimatedBytes,
      Supplier<Map<String, ?>> offset,
      @Nullable LongConsumer onAck,
      boolean more)
      throws InterruptedException {
    Queued record = new Queued(() -> value, offset, estimatedBytes + 400, onAck);
    lock.lockInterruptibly();
    try {
      while (queued > MAX_QUEUED) {
        room.await();
      }
      endPack();
      add(record, more);
    } finally {
      lock.unlock();
    }
  }

  /** Once there is room, gives {@code adding} the open pack, to add to it or to begin another. */
  void pack(
      Function<@Nullable PackedChanges, PackedChanges> adding, Supplier<Map<String, ?>> offset)
      throws InterruptedException {
    lock.lockInterruptibly();
    try {
      while (queued > MAX_QUEUED) {
        room.await();
      }
      PackedChanges holder = adding.apply(pack);
      if (!holder.equals(pack)) {
        endPack();
        pack = holder;
        packDue = System.nanoTime() + PACKING_NANOS;
        ready.signal();
      }
      packOffset = offset;
      if (holder.full()) {
        endPack();
      }
    } finally {
      lock.unlock();
    }
  }

  private void endPack() {
    if (pack != null) {
      add(new Queued(pack::value, packOffset, pack.estimatedBytes() + 400, null), false);
      pack = null;
    }
  }

  private void add(Queued record, boolean more) {
    queue.add(record);
    queued += record.estimatedBytes;
    if (!more || queued > SMALL_TRANSACTION) {
      ready.signal();
    }
  }

  /** Queues a notice outside any run, so that Connect stores its offset. */
  public void notice(Message.Notice notice, Map<String, ?> offset) throws InterruptedException {
    new RecordEncoder("", "", maxRecordBytes, maxRecordBytes)
        .control(
            notice,
            (value, estimatedBytes, last) -> put(value, estimatedBytes, () -> offset, null, false));
  }

  /** Makes {@link #poll} throw, once all that was queued before has been handed over. */
  public void fail(Throwable cause) {
    lock.lock();
    try {
      endPack();
      failure = cause;
      ready.signal();
    } finally {
      lock.unlock();
    }
  }

  /** Waits only briefly, since Connect stops a task on the thread that polls it. */
  public @Nullable List<SourceRecord> poll() throws InterruptedException {
    List<SourceRecord> records = new ArrayList<>();
    for (Queued record : take()) {
      records.add(new SizedRecord(partition, topic, record, record.value().get()));
    }
    return records.isEmpty() ? null : records;
  }

  private List<Queued> take() throws InterruptedException {
    lock.lockInterruptibly();
    try {
      long deadline = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(POLL_MILLIS);
      while (queue.isEmpty() || unacknowledged.get() > maxUnacknowledged) {
        long now = System.nanoTime();
        if (queue.isEmpty() && failure != null) {
          throw failure instanceof ConnectException known ? known : new ConnectException(failure);
        } else if (pack != null && packDue - now <= 0) {
          endPack();
        } else if (deadline - now <= 0) {
          return List.of();
        } else {
          ready.awaitNanos((pack == null ? deadline : packDue) - now);
        }
      }
      List<Queued> records = new ArrayList<>();
      long polled = 0;
      while (!queue.isEmpty() && polled < MAX_POLLED) {
        Queued record = queue.remove();
        records.add(record);
        polled += record.estimatedBytes;
      }
      queued -= polled;
      unacknowledged.addAndGet(polled);
      room.signalAll();
      return records;
    } finally {
      lock.unlock();
    }
  }

  /** Whether Kafka's offsets have decreased since the last call, as when the topic is recreated. */
  boolean topicWentBack() {
    return topicWentBack.get() && topicWentBack.getAndSet(false);
  }

  public void acknowledged(SourceRecord record, long kafkaOffset) {
    if (kafkaOffset < lastOffset.getAndSet(kafkaOffset)) {
      topicWentBack.set(true);
    }
    SizedRecord sized = (SizedRecord) record;
    if (sized.onAck != null) {
      sized.onAck.accept(kafkaOffset);
    }
    long left = unacknowledged.addAndGet(-sized.estimatedBytes);
    if (left <= maxUnacknowledged && left + sized.estimatedBytes > maxUnacknowledged) {
      lock.lock();
      try {
        ready.signal();
      } finally {
        lock.unlock();
      }
    }
  }

  private static final class SizedRecord extends SourceRecord {
    final long estimatedBytes;
    final @Nullable LongConsumer onAck;

    SizedRecord(Map<String, ?> partition, String topic, Queued record, Struct value) {
      super(partition, record.offset().get(), topic, 0, value.schema(), value);
      this.estimatedBytes = record.estimatedBytes();
      this.onAck = record.onAck();
    }
  }
}
