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
 * Lets one thread at a time write to the stream. The binlog's reader holds it for each transaction,
 * so every other turn falls on a boundary. It is fair: a thread that waits for a position gets its
 * turn at the first boundary at or past it, before the reader goes on.
 *
 * <p>A reader that dies inside a transaction never leaves, so nothing is written after half a
 * transaction. Every wait must therefore end on an interrupt, which a wait on a lock's {@code
 * Condition} would not: it takes the lock again first.
 */
public final class StreamLock {
  private final List<Held> waiting = new ArrayList<>();
  private boolean taken;
  private @Nullable Boundary at;

  /** The stream stands still until the turn is closed. */
  public final class Held implements AutoCloseable {
    private @Nullable FilePosition mark;
    private boolean held;

    private Held(@Nullable FilePosition mark) {
      this.mark = mark;
    }

    public Position position() {
      return requireNonNull(at).position();
    }

    /**
     * Lets the stream run on to {@code next}, where it will stand still again. Returns at once; the
     * caller must {@link #await} that boundary before it writes.
     */
    public void deferTo(FilePosition next) {
      synchronized (StreamLock.this) {
        release();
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

    /** Returns whether the stream has reached the turn's boundary in that time. */
    public boolean await(Duration limit) throws InterruptedException {
      long deadline = System.nanoTime() + limit.toNanos();
      synchronized (StreamLock.this) {
        while (!held && deadline - System.nanoTime() > 0) {
          TimeUnit.NANOSECONDS.timedWait(StreamLock.this, deadline - System.nanoTime());
        }
        return held;
      }
    }

    @Override
    public void close() {
      synchronized (StreamLock.this) {
        waiting.remove(this);
        release();
        handOver();
      }
    }

    private void release() {
      if (held) {
        held = false;
        taken = false;
        StreamLock.this.notifyAll();
      }
    }
  }

  /** Waits for a boundary at or past {@code mark}. */
  public Held acquireAt(FilePosition mark) throws InterruptedException {
    return take(new Held(mark));
  }

  /** Waits for the next boundary. */
  public Held acquire() throws InterruptedException {
    return take(new Held(null));
  }

  private synchronized Held take(Held held) throws InterruptedException {
    waiting.add(held);
    handOver();
    try {
      held.await();
      return held;
    } catch (InterruptedException e) {
      held.close();
      throw e;
    }
  }

  public synchronized void enter() throws InterruptedException {
    while (taken) {
      wait();
    }
    taken = true;
  }

  public synchronized void leave(Boundary boundary) {
    at = boundary;
    taken = false;
    handOver();
  }

  /** Gives a free turnstile to the first turn whose mark the stream has reached. */
  private void handOver() {
    for (int i = 0; !taken && i < waiting.size(); i++) {
      Held held = waiting.get(i);
      if (held.mark == null || (at != null && at.file().contains(held.mark))) {
        waiting.remove(i);
        held.held = true;
        taken = true;
        notifyAll();
      }
    }
  }
}
