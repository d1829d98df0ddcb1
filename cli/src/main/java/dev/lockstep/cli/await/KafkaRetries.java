package dev.lockstep.cli.await;

import dev.lockstep.cli.io.Terminal;
import java.io.IOException;

/**
 * Repeats a call to Kafka that has failed for a transient reason, until the command's {@code
 * --timeout}.
 */
record KafkaRetries(Terminal terminal, WaitOptions waitOptions) {
  interface Call<T> {
    T run() throws IOException, InterruptedException;
  }

  <T> T call(Call<T> call) throws InterruptedException {
    while (true) {
      try {
        return call.run();
      } catch (IOException e) {
        waitOptions.pause(terminal, "waiting for Kafka. " + e.getMessage());
      }
    }
  }
}
