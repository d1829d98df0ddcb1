package dev.lockstep.sink.apply;

import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.apache.kafka.connect.errors.ConnectException;

/** Waits for work that a destination does on another thread. */
final class Futures {
  private Futures() {}

  /** Throws what the work threw. */
  static <T> T result(Future<T> work) throws InterruptedException {
    try {
      return work.get();
    } catch (ExecutionException e) {
      throw e.getCause() instanceof RuntimeException cause ? cause : new ConnectException(e);
    }
  }
}
