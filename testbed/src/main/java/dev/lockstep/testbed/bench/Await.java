package dev.lockstep.testbed.bench;

import dev.lockstep.common.mysql.Queries;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.apache.kafka.common.KafkaFuture;

/** Waiting that is cheap enough not to show in a measurement. */
final class Await {
  private static final Duration PATIENCE = Duration.ofMinutes(30);
  private static final long POLL_MILLIS = 50;
  private static final int POLLS_PER_HEALTH_CHECK = 60;
  private static final Set<Integer> NOT_THERE_YET = Set.of(1049, 1146);

  private Await() {}

  static void until(BooleanSupplier condition) {
    Instant deadline = Instant.now().plus(PATIENCE);
    while (!condition.getAsBoolean()) {
      if (Instant.now().isAfter(deadline)) {
        throw new IllegalStateException("Waited in vain for " + PATIENCE);
      }
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(POLL_MILLIS));
    }
  }

  /** Waits until the query has a row on the contender's target. */
  static void row(Contender contender, String query) throws SQLException {
    AtomicInteger polls = new AtomicInteger();
    try (Connection connection = contender.target().connect()) {
      until(
          () -> {
            if (polls.incrementAndGet() % POLLS_PER_HEALTH_CHECK == 0) {
              contender.requireHealthy();
            }
            try {
              return Queries.string(connection, query) != null;
            } catch (SQLException e) {
              if (NOT_THERE_YET.contains(e.getErrorCode())) {
                return false;
              }
              throw new IllegalStateException(e);
            }
          });
    }
  }

  static <T> T result(KafkaFuture<T> future) {
    return future.toCompletionStage().toCompletableFuture().join();
  }
}
