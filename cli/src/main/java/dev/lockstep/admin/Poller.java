package dev.lockstep.admin;

import dev.lockstep.admin.Failure.Kind;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** Paces an operation that waits for something, and gives up when its time has run out. */
public final class Poller {
  private static final Duration INTERVAL = Duration.ofMillis(250);

  /** A call whose {@link IOException} means a transient error. */
  public interface KafkaCall<T> {
    T run() throws IOException, InterruptedException;
  }

  private final Instant began;
  private final @Nullable Duration timeout;
  private final Progress progress;
  private final Runnable eachPause;

  /** The timeout counts from now. Without one, the operation waits for as long as it takes. */
  public Poller(@Nullable Duration timeout, Progress progress) {
    this(Instant.now(), timeout, progress, () -> {});
  }

  private Poller(Instant began, @Nullable Duration timeout, Progress progress, Runnable eachPause) {
    this.began = began;
    this.timeout = timeout;
    this.progress = progress;
    this.eachPause = eachPause;
  }

  /** A poller with the same deadline, which runs the action in each pause. */
  public Poller alsoRunning(Runnable action) {
    return new Poller(began, timeout, progress, action);
  }

  public Progress progress() {
    return progress;
  }

  /** Reports what is awaited, and sleeps until it is time to look again. */
  public void pause(String awaited) throws InterruptedException {
    if (timeout != null && Instant.now().isAfter(began.plus(timeout))) {
      throw new Failure(Kind.TIMEOUT, "Gave up after %s. %s", Words.brief(timeout), awaited);
    }
    progress.working(awaited);
    eachPause.run();
    Thread.sleep(INTERVAL.toMillis());
  }

  /** Repeats the call until Kafka answers. */
  public <T> T retry(KafkaCall<T> call) throws InterruptedException {
    while (true) {
      try {
        return call.run();
      } catch (IOException e) {
        pause("waiting for Kafka. " + e.getMessage());
      }
    }
  }
}
