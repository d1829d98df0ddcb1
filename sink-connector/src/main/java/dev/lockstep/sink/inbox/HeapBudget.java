package dev.lockstep.sink.inbox;

import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * The heap that all sinks of one worker may fill with rows: a quarter for their buffers, and a
 * quarter for rows that come in fragments.
 */
public final class HeapBudget {
  public static final HeapBudget WORKER = new HeapBudget(Runtime.getRuntime().maxMemory());

  /** What one sink's inbox, batch and chunks usually take at their full sizes. */
  private static final long BUFFER_BYTES = 32 << 20;

  /** A row exists at once as fragments, in the parser's buffers, as values and in the driver. */
  private static final int COPIES_OF_A_ROW = 6;

  /** The more rows a batch has, the more of them share an InnoDB page or a key. */
  private static final long MAX_BATCH_BYTES = 64 << 20;

  /** Smaller rows count among the buffers. */
  private static final long LARGE_ROW_BYTES = 256 << 10;

  private static final long WAIT_MILLIS = 500;

  private final int megabytes;
  private final Semaphore forLargeRows;
  private final AtomicInteger sinks = new AtomicInteger();

  HeapBudget(long heapBytes) {
    megabytes = (int) Math.min(Integer.MAX_VALUE, (heapBytes / 4) >> 20);
    forLargeRows = new Semaphore(megabytes, true);
  }

  public Share join() {
    sinks.incrementAndGet();
    return new Share();
  }

  /** One sink's part. */
  public final class Share implements AutoCloseable {
    private final AtomicInteger reserved = new AtomicInteger();

    private Share() {}

    /** A buffer's size, which is less than its full size on a worker with many sinks. */
    public long limit(long fullBytes) {
      return Math.min(
          fullBytes,
          fullBytes * ((long) megabytes << 20) / (BUFFER_BYTES * Math.max(1, sinks.get())));
    }

    /**
     * The most that the rows which wait to be written may take: a batch, or the chunks of a copy.
     */
    public long forWriting() {
      return ((long) megabytes << 20) / (2L * Math.max(1, sinks.get()));
    }

    /**
     * The size of a batch of changes, and of the inbox in which the next one gathers. It is a
     * buffer's {@link #limit}, or more where the heap allows it.
     */
    public long forBatch(long usualBytes) {
      return Math.max(limit(usualBytes), Math.min(MAX_BATCH_BYTES, forWriting() / 4));
    }

    /**
     * Returns false if other sinks have kept the heap busy for a while. A row that needs more than
     * all of it goes alone.
     *
     * @param rowBytes null if the record does not say
     */
    public boolean reserveFor(@Nullable Long rowBytes) throws InterruptedException {
      free();
      if (rowBytes != null && rowBytes < LARGE_ROW_BYTES) {
        return true;
      }
      int needed =
          rowBytes == null
              ? megabytes
              : (int) Math.min(megabytes, (rowBytes >> 20) * COPIES_OF_A_ROW + COPIES_OF_A_ROW);
      boolean granted = forLargeRows.tryAcquire(needed, WAIT_MILLIS, TimeUnit.MILLISECONDS);
      reserved.addAndGet(granted ? needed : 0);
      return granted;
    }

    public boolean holds() {
      return reserved.get() > 0;
    }

    public void free() {
      if (holds()) {
        forLargeRows.release(reserved.getAndSet(0));
      }
    }

    @Override
    public void close() {
      free();
      sinks.decrementAndGet();
    }
  }
}
