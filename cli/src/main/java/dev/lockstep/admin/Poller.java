package dev.lockstep.admin;

import dev.lockstep.admin.Failure.Kind;
import dev.lockstep.common.task.Backoff;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import org.jspecify.annotations.Nullable;

/** Paces an operation that waits for something, and gives up when its time has run out. */
public final class Poller {

  /** A call whose {@link IOException} means a transient error. */
  public interface KafkaCall<T> {
    T run() throws IOException, InterruptedException;
  }

  private final Instant began;
  private final @Nullable Duration timeout;
  private final Progress progress;
  private final Runnable eachPause;

  /** The first pauses are short, since much of what is awaited takes a moment only. */
  private final Backoff pauses =
      new Backoff(Duration.ofMillis(40), Duration.ofMillis(320), 2, InstantSource.system());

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
    pauses.sleep();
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
