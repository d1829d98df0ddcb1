package dev.lockstep.source.emit;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.position.FilePosition;
import dev.lockstep.common.position.Position;
import dev.lockstep.source.binlog.event.Boundary;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Lets one thread at a time write to the stream. The binlog reader holds it for each transaction,
 * so every other thread gets it at a transaction boundary. It is fair: a thread that waits for a
 * position gets it at the first boundary at or past that position, before the reader goes on.
 *
 * <p>A method that needs the lock takes a {@link Held} as its first argument.
 *
 * <p>A reader that dies inside a transaction never unlocks, so nothing is written after half a
 * transaction. Every wait must therefore end on an interrupt, which a wait on a {@code Lock}'s
 * {@code Condition} would not: it takes the lock again first.
 */
public final class StreamLock {
  private final List<Held> waiting = new ArrayList<>();
  private boolean taken;

  /**
   * Lets an unlock notify only when the binlog reader waits. Otherwise the end of every transaction
   * would wake the threads that wait for a later boundary.
   */
  private boolean readerWaits;

  private @Nullable Boundary at;

  /** One thread's hold on the lock. No other thread writes to the stream until it is closed. */
  public final class Held implements AutoCloseable {
    private @Nullable FilePosition mark;
    private boolean held;

    private Held(@Nullable FilePosition mark) {
      this.mark = mark;
    }

    /** Throws if this hold is closed, or {@linkplain #deferTo deferred} and not yet awaited. */
    public void require() {
      if (!held) {
        throw new IllegalStateException("The stream's lock is not held");
      }
    }

    /** The boundary at which the stream stands. */
    public Position position() {
      require();
      return requireNonNull(at).position();
    }

    /**
     * Unlocks, and reserves the lock at the first boundary at or past {@code next}. Returns at
     * once; the caller must {@link #await} that boundary before it writes.
     */
    public void deferTo(FilePosition next) {
      synchronized (StreamLock.this) {
        unlock();
        mark = next;
        waiting.add(0, this);
        handOver();
      }
    }

    public void await() throws InterruptedException {
      synchronized (StreamLock.this) {
        while (!held) {
          StreamLock.this.wait();
        }
      }
    }

    /** Returns whether the stream has reached the boundary in that time. */
    public boolean await(Duration limit) throws InterruptedException {
      long deadline = System.nanoTime() + limit.toNanos();
      synchronized (StreamLock.this) {
        while (!held && deadline - System.nanoTime() > 0) {
          TimeUnit.NANOSECONDS.timedWait(StreamLock.this, deadline - System.nanoTime());
        }
        return held;
      }
    }

    /** Records the boundary that the binlog reader has reached, and unlocks. */
    public void closeAt(Boundary boundary) {
      synchronized (StreamLock.this) {
        require();
        at = boundary;
        close();
      }
    }

    @Override
    public void close() {
      synchronized (StreamLock.this) {
        waiting.remove(this);
        unlock();
        handOver();
      }
    }

    private void unlock() {
      if (held) {
        held = false;
        taken = false;
        if (readerWaits) {
          StreamLock.this.notifyAll();
        }
      }
    }
  }

  /** Waits for a boundary at or past {@code mark}. */
  public Held acquireAt(FilePosition mark) throws InterruptedException {
    return enqueue(new Held(mark));
  }

  /** Waits for the next boundary. */
  public Held acquire() throws InterruptedException {
    return enqueue(new Held(null));
  }

  /** For the binlog reader, which yields to every thread whose mark has been reached. */
  public synchronized Held acquireForBinlog() throws InterruptedException {
    while (taken) {
      readerWaits = true;
      wait();
    }
    readerWaits = false;
    Held reader = new Held(null);
    reader.held = true;
    taken = true;
    return reader;
  }

  private synchronized Held enqueue(Held hold) throws InterruptedException {
    waiting.add(hold);
    handOver();
    try {
      hold.await();
      return hold;
    } catch (InterruptedException e) {
      hold.close();
      throw e;
    }
  }

  /** Gives a free lock to the first thread whose mark the stream has reached. */
  private void handOver() {
    for (int i = 0; !taken && i < waiting.size(); i++) {
      Held hold = waiting.get(i);
      if (hold.mark == null || (at != null && at.file().contains(hold.mark))) {
        waiting.remove(i);
        hold.held = true;
        taken = true;
        notifyAll();
      }
    }
  }
}
