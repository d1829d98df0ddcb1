package dev.lockstep.testbed.bench;

import dev.lockstep.testbed.server.MySqlServer;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/** Milliseconds from a commit's return on the source until a reader on the target sees it. */
record Latency(double p50, double p99, double longest) {
  private static final int PER_SECOND = 200;

  private static final long POLL_NANOS = 500_000;

  /** Begins once the contender has caught up. */
  static Latency of(Source source, Contender contender) throws Exception {
    Await.row(contender, source.mark());
    return of(source, contender, Duration.ofSeconds(20), Duration.ofSeconds(15));
  }

  static Latency of(Source source, Contender contender, Duration warmUp, Duration measured)
      throws Exception {
    Instant end = Instant.now().plus(warmUp).plus(measured);
    double[] millis = lags(source, contender, () -> Instant.now().isAfter(end));
    return of(Arrays.stream(millis).skip(warmUp.toSeconds() * PER_SECOND));
  }

  static Latency until(Source source, Contender contender, BooleanSupplier done) throws Exception {
    return of(Arrays.stream(lags(source, contender, done)));
  }

  private static Latency of(DoubleStream lags) {
    double[] sorted = lags.sorted().toArray();
    return new Latency(
        sorted[sorted.length / 2], sorted[sorted.length * 99 / 100], sorted[sorted.length - 1]);
  }

  /** Commits at a steady rate until it is done. Returns each commit's lag, in milliseconds. */
  private static double[] lags(Source source, Contender contender, BooleanSupplier done)
      throws Exception {
    int first = source.pulse() + 1;
    AtomicInteger count = new AtomicInteger(Integer.MAX_VALUE);
    FutureTask<List<Long>> reader = new FutureTask<>(() -> watch(contender.target(), first, count));
    new Thread(reader, "latency-reader").start();
    List<Long> committed = new ArrayList<>();
    long start = System.nanoTime();
    do {
      LockSupport.parkNanos(
          start + TimeUnit.SECONDS.toNanos(committed.size()) / PER_SECOND - System.nanoTime());
      source.pulse();
      committed.add(System.nanoTime());
    } while (!done.getAsBoolean());
    count.set(committed.size());
    List<Long> seen = reader.get(5, TimeUnit.MINUTES);
    return IntStream.range(0, committed.size())
        .mapToDouble(i -> (seen.get(i) - committed.get(i)) / 1e6)
        .toArray();
  }

  /** Returns the time at which each of so many pulses was first seen on the target. */
  private static List<Long> watch(MySqlServer target, int first, AtomicInteger count)
      throws SQLException {
    List<Long> seen = new ArrayList<>();
    try (Connection connection = target.connect();
        PreparedStatement newest =
            connection.prepareStatement("SELECT MAX(id) FROM " + Source.DATABASE + ".pulse")) {
      while (seen.size() < count.get()) {
        LockSupport.parkNanos(POLL_NANOS);
        try (ResultSet row = newest.executeQuery()) {
          row.next();
          long now = System.nanoTime();
          while (first + seen.size() <= row.getInt(1)) {
            seen.add(now);
          }
        }
      }
      return seen;
    }
  }

  @Override
  public String toString() {
    return String.format(
        Locale.ROOT, "p50 %.1f ms, p99 %.1f ms, longest %.0f ms", p50, p99, longest);
  }
}
