package dev.lockstep.common.task;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.config.Settings;
import dev.lockstep.common.mysql.Backoff;
import dev.lockstep.common.mysql.Failures;
import dev.lockstep.common.stream.Outage;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Decides whether a thread goes on after a failure, and says why not. */
public final class Retries {
  public static final Duration WITHOUT_END = Duration.ofMillis(-1);

  private static final Logger LOG = LoggerFactory.getLogger(Retries.class);

  /** After this many failures in a row, the log gets one line a minute. */
  private static final int LOGGED_IN_FULL = 10;

  /**
   * A member that leaves its group turns read-only or goes away, and then fails in another way. So
   * a commit that is rejected this often in a row, over about ten seconds, is itself the cause.
   */
  private static final int MOST_REJECTIONS = 8;

  private final Backoff backoff;
  private final Duration limit;
  private final String server;
  private final Outages outages;
  private @Nullable Outage outage;
  private long failures;
  private int rejections;
  private long lastLogged;

  public Retries(Duration limit, String server, Outages outages) {
    this.backoff = new Backoff(limit);
    this.limit = limit;
    this.server = server;
    this.outages = outages;
  }

  /** Pauses if the failure is transient and has not lasted too long; otherwise throws. */
  public void pauseOrThrow(Throwable failure) throws InterruptedException {
    Failures.throwIfInterrupted(failure);
    if (failure instanceof Refusal refusal) {
      throw refusal;
    }
    // The driver's messages can quote row values, so its exceptions are not passed on as causes.
    String what =
        (failure instanceof SQLException sql ? Failures.describe(sql) : failure.toString())
            .replaceAll("\\.$", "");
    rejections = Failures.isRejectedByGroup(failure) ? rejections + 1 : 0;
    if (!Failures.isTransient(failure) || rejections >= MOST_REJECTIONS) {
      throw failure instanceof SQLException sql
          ? new Refusal("The %s answered: %s. %s".formatted(server, what, Failures.advice(sql)))
          : new ConnectException(failure);
    }
    long now = System.currentTimeMillis();
    outage =
        new Outage("the %s (%s)".formatted(server, what), outage == null ? now : outage.since());
    outages.retrying(this, outage);
    if (++failures <= LOGGED_IN_FULL || now - lastLogged > TimeUnit.MINUTES.toMillis(1)) {
      LOG.warn(
          "Retrying after a failure with the {}: {}. Waiting since {}.",
          server,
          what,
          Instant.ofEpochMilli(outage.since()));
      lastLogged = now;
    }
    if (!backoff.pause()) {
      throw new Refusal(
          "Gave up on the %s after retrying for %d ms (%s): %s. Nothing is lost: restart the task once it is back."
              .formatted(server, limit.toMillis(), Settings.RETRY_TIMEOUT, what));
    }
  }

  /** The outage that has gone on since the last success, if there is one. */
  public @Nullable Outage outage() {
    return outage;
  }

  public void succeeded() {
    if (outage != null) {
      LOG.info("The {} is back", server);
      outages.ended(this);
    }
    outage = null;
    failures = 0;
    rejections = 0;
    backoff.reset();
  }
}
