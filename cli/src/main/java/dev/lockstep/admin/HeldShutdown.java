package dev.lockstep.admin;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/**
 * While it is open, Ctrl-C or SIGTERM interrupts the thread that opened it, and the JVM waits for
 * that thread to close it.
 */
public final class HeldShutdown implements AutoCloseable {
  private final CompletableFuture<Boolean> closed = new CompletableFuture<>();

  /** The JVM waits for as long as it takes. */
  public HeldShutdown() {
    this(Duration.ofMillis(Long.MAX_VALUE));
  }

  /** The JVM ends after {@code patience}, even if this is still open. */
  public HeldShutdown(Duration patience) {
    Thread owner = Thread.currentThread();
    Runtime.getRuntime()
        .addShutdownHook(
            new Thread(
                () -> {
                  if (!closed.isDone()) {
                    owner.interrupt();
                    closed
                        .completeOnTimeout(false, patience.toMillis(), TimeUnit.MILLISECONDS)
                        .join();
                  }
                }));
  }

  @Override
  public void close() {
    closed.complete(true);
  }
}
