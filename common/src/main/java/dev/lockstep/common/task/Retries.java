package dev.lockstep.common.task;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.config.Settings;
import dev.lockstep.common.mysql.Failures;
import dev.lockstep.common.stream.Wait;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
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

  private final Backoff backoff = Backoff.forServer();
  private final Duration limit;
  private final String server;
  private final Waits waits;
  private @Nullable Wait current;
  private long failures;
  private int rejections;
  private Instant lastLogged = Instant.EPOCH;

  public Retries(Duration limit, String server, Waits waits) {

    this.limit = limit;
    this.server = server;
    this.waits = waits;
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
    Instant now = Instant.now();
    current =
        new Wait("the %s (%s)".formatted(server, what), current == null ? now : current.since());
    waits.retrying(this, current);
    if (++failures <= LOGGED_IN_FULL || now.isAfter(lastLogged.plusSeconds(60))) {
      LOG.warn(
          "Retrying after a failure with the {}: {}. Waiting since {}.",
          server,
          what,
          current.since());
      lastLogged = now;
    }
    if (!limit.isNegative() && !now.isBefore(current.since().plus(limit))) {
      throw new Refusal(
          "Gave up on the %s after retrying for %d ms (%s): %s. Nothing is lost: restart the task once it is back."
              .formatted(server, limit.toMillis(), Settings.RETRY_TIMEOUT, what));
    }
    backoff.sleep();
  }

  /** The wait that has gone on since the last success, if there is one. */
  public @Nullable Wait current() {
    return current;
  }

  public void succeeded() {
    if (current != null) {
      LOG.info("The {} is back", server);
      waits.ended(this);
    }
    current = null;
    failures = 0;
    rejections = 0;
    backoff.reset();
  }
}
