package dev.lockstep.testbed.bench;

import dev.lockstep.testbed.server.MySqlServer;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;

/** Milliseconds from a commit's return on the source until a reader on the target sees it. */
record Latency(double p50, double p99, double longest) {
  private static final int PER_SECOND = 200;

  private static final long POLL_NANOS = 500_000;

  /** Begins once the contender has caught up. */
  static Latency of(Source source, Contender contender) throws Exception {
    Await.row(
        contender,
        "SELECT 1 FROM %s.pulse WHERE id = %d".formatted(Shape.DATABASE, source.pulse()));
    return of(source, contender, Duration.ofSeconds(30), Duration.ofSeconds(15));
  }

  static Latency of(Source source, Contender contender, Duration warmUp, Duration measured)
      throws Exception {
    int first = source.pulse() + 1;
    int skipped = (int) warmUp.toSeconds() * PER_SECOND;
    int counted = (int) measured.toSeconds() * PER_SECOND;
    long[] committed = new long[skipped + counted];
    CompletableFuture<long[]> reader =
        CompletableFuture.supplyAsync(() -> watch(contender.target(), first, committed.length));
    long start = System.nanoTime();
    for (int i = 0; i < committed.length; i++) {
      LockSupport.parkNanos(start + TimeUnit.SECONDS.toNanos(i) / PER_SECOND - System.nanoTime());
      source.pulse();
      committed[i] = System.nanoTime();
    }
    long[] seen = reader.get(5, TimeUnit.MINUTES);
    double[] millis =
        IntStream.range(skipped, seen.length)
            .mapToDouble(i -> (seen[i] - committed[i]) / 1e6)
            .sorted()
            .toArray();
    return new Latency(millis[counted / 2], millis[counted * 99 / 100], millis[counted - 1]);
  }

  private static long[] watch(MySqlServer target, int first, int count) {
    long[] seen = new long[count];
    try (Connection connection = target.connect();
        PreparedStatement newest =
            connection.prepareStatement("SELECT MAX(id) FROM " + Shape.DATABASE + ".pulse")) {
      for (int next = 0; next < count; LockSupport.parkNanos(POLL_NANOS)) {
        try (ResultSet row = newest.executeQuery()) {
          row.next();
          for (long now = System.nanoTime(); first + next <= row.getInt(1); next++) {
            seen[next] = now;
          }
        }
      }
      return seen;
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  @Override
  public String toString() {
    return String.format(
        Locale.ROOT, "p50 %.1f ms, p99 %.1f ms, longest %.0f ms", p50, p99, longest);
  }
}
