package dev.lockstep.testbed.workload;

import dev.lockstep.testbed.server.MySqlServer;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import org.awaitility.Awaitility;
import org.jspecify.annotations.Nullable;

/**
 * Threads that repeat a transaction until closed. They outlast deadlocks and restarts of their
 * server; any other error ends them, and is thrown by {@link #close}.
 */
public final class Workload implements AutoCloseable {
  /** Shutdown, lock wait, deadlock, and an interrupted query or commit. */
  private static final Set<Integer> TRANSIENT = Set.of(1053, 1205, 1213, 1317, 1180, 3169);

  interface Transaction {
    /** Returns whether it did its work, and so counts. The caller commits. */
    boolean run(Statement statement, Random random) throws SQLException;
  }

  private final MySqlServer server;
  private final Transaction transaction;
  private final Duration pause;
  private final List<Thread> threads = new ArrayList<>();
  private final AtomicLong done = new AtomicLong();
  private final AtomicReference<@Nullable Throwable> failure = new AtomicReference<>();
  private volatile boolean stopping;

  private Workload(MySqlServer server, Duration pause, Transaction transaction) {
    this.server = server;
    this.pause = pause;
    this.transaction = transaction;
  }

  static Workload start(
      MySqlServer server, long seed, int threads, Duration pause, Transaction transaction) {
    Workload workload = new Workload(server, pause, transaction);
    Random seeds = new Random(seed);
    for (int i = 0; i < threads; i++) {
      Random random = new Random(seeds.nextLong());
      Thread thread = new Thread(() -> workload.work(random), "workload");
      thread.setDaemon(true);
      thread.setUncaughtExceptionHandler((t, e) -> workload.failure.compareAndSet(null, e));
      workload.threads.add(thread);
      thread.start();
    }
    return workload;
  }

  /** One writer, each of whose transactions is the statement that {@code next} gives. */
  public static Workload of(
      MySqlServer server, long seed, Duration pause, Function<Random, String> next) {
    return start(
        server,
        seed,
        1,
        pause,
        (statement, random) -> {
          statement.execute(next.apply(random));
          return true;
        });
  }

  private void work(Random random) {
    while (!stopping) {
      try (Connection connection = server.connect();
          Statement statement = connection.createStatement()) {
        connection.setAutoCommit(false);
        while (!stopping) {
          boolean counts = transaction.run(statement, random);
          connection.commit();
          done.addAndGet(counts ? 1 : 0);
          LockSupport.parkNanos(pause.toNanos());
        }
      } catch (SQLException e) {
        if (!String.valueOf(e.getSQLState()).startsWith("08")
            && !TRANSIENT.contains(e.getErrorCode())) {
          throw new IllegalStateException(e);
        }
        LockSupport.parkNanos(Duration.ofMillis(50).toNanos());
      }
    }
  }

  /** How many transactions are known to have committed. */
  public long transactions() {
    return done.get();
  }

  /** Waits until this many more transactions have committed. */
  public void awaitMore(long count) {
    long goal = transactions() + count;
    Awaitility.await(count + " more transactions")
        .pollInSameThread()
        .pollInterval(Duration.ofMillis(20))
        .atMost(Duration.ofMinutes(2))
        .failFast(this::throwFailure)
        .until(this::transactions, now -> now >= goal);
  }

  /** Returns once every thread's last transaction has ended. */
  public void stop() {
    stopping = true;
    try {
      for (Thread thread : threads) {
        thread.join();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException("Interrupted while stopping a workload", e);
    }
    throwFailure();
  }

  private void throwFailure() {
    Throwable cause = failure.get();
    if (cause != null) {
      throw new AssertionError("The workload failed: " + cause.getMessage(), cause);
    }
  }

  @Override
  public void close() {
    stop();
  }
}
