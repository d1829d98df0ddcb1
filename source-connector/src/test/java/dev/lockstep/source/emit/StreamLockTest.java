package dev.lockstep.source.emit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.common.position.FilePosition;
import dev.lockstep.common.position.Position;
import dev.lockstep.source.binlog.event.Boundary;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(60)
class StreamLockTest {
  private final StreamLock lock = new StreamLock();

  @Test
  void aWaitingThreadCanBeStoppedAfterTheReaderDiedInsideATransaction() throws Exception {
    FutureTask<Position> waiter = new FutureTask<>(positionOnceHeldAt(100));
    Thread thread = startUntilWaiting(waiter);
    lock.acquireForBinlog();
    thread.interrupt();

    assertThatThrownBy(() -> waiter.get(10, TimeUnit.SECONDS))
        .hasCauseInstanceOf(InterruptedException.class);
  }

  @Test
  void isGrantedAtTheFirstBoundaryAtOrPastTheMark() throws Exception {
    FutureTask<Position> waiter = new FutureTask<>(positionOnceHeldAt(100));
    startUntilWaiting(waiter);
    for (long offset : new long[] {90, 110, 120}) {
      read(offset);
    }

    assertThat(waiter.get()).isEqualTo(at(110));
  }

  @Test
  void aDeferredHoldStopsTheStreamWhileItsOwnerIsBusyElsewhere() throws Exception {
    read(50);
    FutureTask<Void> reader =
        new FutureTask<>(
            () -> {
              read(110);
              read(120);
              return null;
            });
    try (StreamLock.Held held = lock.acquire()) {
      held.deferTo(at(100));
      assertThat(held.await(Duration.ofMillis(1))).isFalse();
      startUntilWaiting(reader);

      held.await();
      assertThat(held.position()).isEqualTo(at(110));
    }
    reader.get();
  }

  @Test
  void aDeferredHoldIsNotHeldUntilItsBoundary() throws InterruptedException {
    StreamLock.Held held = lock.acquire();
    held.deferTo(at(100));
    assertThatThrownBy(held::require).isInstanceOf(IllegalStateException.class);
  }

  private Callable<Position> positionOnceHeldAt(long offset) {
    return () -> {
      try (StreamLock.Held held = lock.acquireAt(at(offset))) {
        return held.position();
      }
    };
  }

  private void read(long offset) throws InterruptedException {
    lock.acquireForBinlog().closeAt(new Boundary(at(offset), at(offset), 0, List.of()));
  }

  private static FilePosition at(long offset) {
    return new FilePosition("binlog.000001", offset);
  }

  private static Thread startUntilWaiting(Runnable job) {
    Thread thread = new Thread(job);
    thread.setDaemon(true);
    thread.start();
    while (thread.isAlive() && thread.getState() != Thread.State.WAITING) {
      Thread.onSpinWait();
    }
    return thread;
  }
}
