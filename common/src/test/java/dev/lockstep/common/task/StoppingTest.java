package dev.lockstep.common.task;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class StoppingTest {
  @Test
  void endsAThreadThatSwallowsAnInterrupt() {
    CountDownLatch never = new CountDownLatch(1);
    TaskThreads threads = new TaskThreads("test");
    threads.start(
        "job",
        () -> {
          try {
            never.await();
          } catch (InterruptedException swallowed) {
            never.await();
          }
        });

    threads.close();

    assertThat(threads.failure()).isInstanceOf(InterruptedException.class);
  }

  @Test
  void doesNotRetryAfterAnInterruptThatALibraryHasWrapped() {
    Retries retries =
        new Retries(
            Duration.ofMinutes(1), "source", new Waits(new AtomicLong(), InstantSource.system()));

    assertThatThrownBy(() -> retries.pauseOrThrow(new IOException(new InterruptedException())))
        .isInstanceOf(InterruptedException.class);
  }
}
