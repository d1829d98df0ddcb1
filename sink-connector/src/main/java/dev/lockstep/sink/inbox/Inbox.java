package dev.lockstep.sink.inbox;

import dev.lockstep.common.stream.Envelope;
import dev.lockstep.common.stream.Message;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/**
 * The queue from Connect's thread to the apply thread. The apply thread alone decides where reading
 * resumes: after {@link #seek}, records are dropped until the task has called {@link #takeSeek}.
 */
public final class Inbox {
  private static final long MAX_BYTES = 6 << 20;

  /**
   * One message.
   *
   * @param last whether its record holds no more
   * @param envelope null if the record is not one of ours; {@code defect} then says why
   * @param origin kept only for a dead letter queue
   * @param writtenAt the record's Kafka timestamp; 0 if it has none
   */
  public record Item(
      long offset,
      boolean last,
      @Nullable Envelope envelope,
      @Nullable IllegalArgumentException defect,
      long estimatedBytes,
      @Nullable SinkRecord origin,
      long writtenAt) {
    public @Nullable Message message() {
      return envelope == null ? null : envelope.message();
    }
  }

  private final HeapBudget.Share heap;
  private List<Item> items = new ArrayList<>();
  private long estimatedBytes;
  private long seekTo = -1;
  private boolean flowing;

  private volatile long committed = -1;

  public Inbox(HeapBudget.Share heap) {
    this.heap = heap;
  }

  public HeapBudget.Share heap() {
    return heap;
  }

  /** Returns the offset to seek to, once; otherwise -1. */
  public synchronized long takeSeek() {
    long offset = seekTo;
    flowing |= offset >= 0;
    seekTo = -1;
    return offset;
  }

  public synchronized void add(List<Item> more) {
    if (flowing && !more.isEmpty()) {
      items.addAll(more);
      for (Item item : more) {
        estimatedBytes += item.estimatedBytes();
      }
      notifyAll();
    }
  }

  /** Returns whether more records are welcome, after waiting a little for room. */
  synchronized boolean awaitRoom(long millis) throws InterruptedException {
    long limit = limit();
    long deadline = System.currentTimeMillis() + millis;
    for (long left = millis; flowing && estimatedBytes > limit && left > 0; ) {
      wait(left);
      left = deadline - System.currentTimeMillis();
    }
    return flowing && estimatedBytes <= limit;
  }

  /**
   * While one batch of changes is written, the whole next one is decoded. Copied rows would gain
   * nothing by waiting here in such numbers.
   */
  private long limit() {
    boolean changes =
        !items.isEmpty() && items.get(items.size() - 1).message() instanceof Message.Change;
    return changes ? heap.forBatch(MAX_BYTES) : heap.limit(MAX_BYTES);
  }

  /** The offset in the committed checkpoint; -1 if it is not known yet. */
  public long committed() {
    return committed;
  }

  public void committed(long offset) {
    committed = offset;
  }

  public synchronized void seek(long offset) {
    halt();
    seekTo = offset;
  }

  /** Takes no more records until the next {@link #seek}. */
  public synchronized void halt() {
    flowing = false;
    seekTo = -1;
    drain();
    heap.free();
  }

  /** Takes all that is there, waiting up to the given time for the first. */
  @SuppressWarnings("WaitNotInLoop") // Coming back early with nothing is fine.
  public synchronized List<Item> take(long millis) throws InterruptedException {
    if (items.isEmpty()) {
      wait(millis);
    }
    return drain();
  }

  /** Takes all that is there, without waiting. */
  public synchronized List<Item> drain() {
    List<Item> taken = items;
    items = new ArrayList<>();

    estimatedBytes = 0;
    notifyAll();
    return taken;
  }

  public synchronized boolean isEmpty() {
    return items.isEmpty();
  }
}
