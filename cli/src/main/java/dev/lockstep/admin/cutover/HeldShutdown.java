package dev.lockstep.admin.cutover;

import java.util.concurrent.CompletableFuture;

/**
 * While it is open, Ctrl-C or SIGTERM interrupts the thread that opened it, and the JVM waits for
 * that thread to close it.
 */
final class HeldShutdown implements AutoCloseable {
  private final CompletableFuture<Boolean> closed = new CompletableFuture<>();

  HeldShutdown() {
    Thread owner = Thread.currentThread();
    Runtime.getRuntime()
        .addShutdownHook(
            new Thread(
                () -> {
                  if (!closed.isDone()) {
                    owner.interrupt();
                    closed.join();
                  }
                }));
  }

  @Override
  public void close() {
    closed.complete(true);
  }
}
