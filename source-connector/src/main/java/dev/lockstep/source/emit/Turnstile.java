package dev.lockstep.source.emit;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.position.FilePosition;
import dev.lockstep.common.position.Position;
import dev.lockstep.source.binlog.Boundary;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * Lets one thread at a time write to the stream. The binlog's reader holds it for each transaction,
 * so every other turn falls on a boundary. It is fair: a thread that waits for a position gets its
 * turn at the first boundary at or past it, before the reader goes on.
 */
public final class Turnstile {
  private final ReentrantLock lock = new ReentrantLock(true);
  private final Condition moved = lock.newCondition();
  private final List<FilePosition> awaited = new ArrayList<>();
  private @Nullable Boundary at;

  /** The stream stands still until the turn is closed. */
  public final class Turn implements AutoCloseable {
    private Turn() {}

    public Position position() {
      return requireNonNull(at).position();
    }

    /** Lets the stream run on to {@code mark}, and stops it there. */
    public void runTo(FilePosition mark) throws InterruptedException {
      awaited.add(mark);
      try {
        while (at == null || !at.file().contains(mark)) {
          moved.await();
        }
      } finally {
        awaited.remove(mark);
      }
    }

    @Override
    public void close() {
      lock.unlock();
    }
  }

  /** Waits for a boundary at or past {@code mark}. */
  public Turn turnAt(FilePosition mark) throws InterruptedException {
    Turn turn = turn();
    try {
      turn.runTo(mark);
      return turn;
    } catch (InterruptedException e) {
      turn.close();
      throw e;
    }
  }

  /** Waits for the next boundary. */
  public Turn turn() throws InterruptedException {
    enter();
    return new Turn();
  }

  void enter() throws InterruptedException {
    lock.lockInterruptibly();
  }

  void leave(Boundary boundary) {
    at = boundary;
    for (FilePosition mark : awaited) {
      if (boundary.file().contains(mark)) {
        moved.signalAll();
        break;
      }
    }
    lock.unlock();
  }
}
