package dev.lockstep.common.task;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.config.Settings;
import dev.lockstep.common.mysql.Backoff;
import dev.lockstep.common.mysql.Failures;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.connect.errors.ConnectException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Decides whether a task goes on after a failure, and words the error if it does not. */
public final class Retries {
  private static final Logger LOG = LoggerFactory.getLogger(Retries.class);

  private final Backoff backoff;
  private final Duration limit;
  private final String server;
  private final AtomicLong count;

  public Retries(Duration limit, String server, AtomicLong count) {
    this.backoff = new Backoff(limit);
    this.limit = limit;
    this.server = server;
    this.count = count;
  }

  /** Pauses if the error is transient and has not lasted too long; otherwise throws. */
  public void pauseOrThrow(Throwable failure) throws InterruptedException {
    Failures.throwIfInterrupted(failure);
    if (failure instanceof Refusal refusal) {
      throw refusal;
    }
    // The driver's messages can quote row values, so its exceptions are not passed on as causes.
    String what = failure instanceof SQLException sql ? Failures.describe(sql) : failure.toString();
    if (!Failures.isTransient(failure)) {
      throw failure instanceof SQLException sql
          ? new Refusal(
              "The %s answered: %s. %s"
                  .formatted(server, what.replaceAll("\\.$", ""), Failures.advice(sql)))
          : new ConnectException(failure);
    }
    count.incrementAndGet();
    LOG.warn("Retrying after a failure with the {}: {}", server, what);
    if (!backoff.pause()) {
      throw new Refusal(
          "Gave up on the %s after retrying for %d ms (%s): %s. Nothing is lost: restart the task once it is back."
              .formatted(server, limit.toMillis(), Settings.RETRY_TIMEOUT, what));
    }
  }

  public void succeeded() {
    backoff.reset();
  }
}
