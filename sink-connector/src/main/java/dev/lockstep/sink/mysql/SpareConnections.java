package dev.lockstep.sink.mysql;

import dev.lockstep.common.mysql.Failures;
import dev.lockstep.common.mysql.Sessions;
import dev.lockstep.common.state.SinkIdentity;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLRecoverableException;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The connections beside an attempt's main one. They are opened when there is work for them, within
 * {@code max.connections}, and closed when there is none. Only the apply thread calls this.
 */
final class SpareConnections {
  private static final Logger LOG = LoggerFactory.getLogger(SpareConnections.class);
  private static final long IDLE_NANOS = TimeUnit.SECONDS.toNanos(10);
  private static final long PING_AFTER_NANOS = TimeUnit.SECONDS.toNanos(1);
  private static final long REOPEN_AFTER_NANOS = TimeUnit.SECONDS.toNanos(1);

  /** A connection, which another thread uses until its last job is done. */
  static final class Spare {
    final Connection connection;
    private CompletableFuture<?> lastJob = CompletableFuture.completedFuture(true);
    private long lastUsed = System.nanoTime();

    private Spare(Connection connection) {
      this.connection = connection;
    }

    <T> Future<T> submit(Supplier<T> job, Executor thread) {
      return asLastJob(CompletableFuture.supplyAsync(job, thread));
    }

    /** Runs the job after the last one, and fails in its place if that one fails. */
    <T> Future<T> submitNext(Supplier<T> job, Executor thread) {
      return asLastJob(lastJob.thenApplyAsync(unused -> job.get(), thread));
    }

    private <T> Future<T> asLastJob(CompletableFuture<T> job) {
      lastJob = job;
      lastUsed = System.nanoTime();
      return job;
    }

    private boolean isIdleFor(long nanos) {
      return lastJob.isDone() && System.nanoTime() - lastUsed >= nanos;
    }
  }

  private final TargetConnections connections;
  private final int limit;

  /** By the purpose in the session's named lock. */
  private final Map<String, Spare> open = new HashMap<>();

  private @Nullable Long refusedAt;

  SpareConnections(TargetConnections connections, int maxConnections) {
    this.connections = connections;
    // One is the main connection, and one is kept free for TargetConnections.watch.
    this.limit = Math.max(1, maxConnections - 2);
  }

  static Spare required(@Nullable Spare spare) throws SQLException {
    if (spare == null) {
      throw new SQLRecoverableException("A connection was lost, and no other is free");
    }
    return spare;
  }

  int maxForCopy() {
    return Math.min(limit, SinkIdentity.COPY_SESSIONS.size());
  }

  /** Null if it is not open and there is no room for it. */
  @Nullable Spare forCopy(int number) throws SQLException {
    return forCopy(number, SinkIdentity.CHECKSUM_SESSIONS);
  }

  /** As {@link #forCopy}, but it closes no other connection to make room. */
  @Nullable Spare forReadAhead(int number) throws SQLException {
    return forCopy(number, List.of());
  }

  private @Nullable Spare forCopy(int number, List<String> yielding) throws SQLException {
    String purpose = SinkIdentity.COPY_SESSIONS.get(number);
    Spare spare = usable(purpose);
    return spare != null
        ? spare
        : tryOpen(purpose, yielding, () -> connections.openForCopy(purpose));
  }

  /** Null if there is no room for it. */
  @Nullable Spare forIndexes() throws SQLException {
    Spare spare = usable(SinkIdentity.DDL_SESSION);
    return spare != null
        ? spare
        : tryOpen(SinkIdentity.DDL_SESSION, SinkIdentity.ALL_SESSIONS, connections::openForDdl);
  }

  /** One that has no job; null if there is none and no room for another. */
  @Nullable Spare forChecksum() throws SQLException {
    String unused = null;
    for (String purpose : SinkIdentity.CHECKSUM_SESSIONS) {
      Spare spare = usable(purpose);
      if (spare != null && spare.isIdleFor(0)) {
        return spare;
      }
      unused = spare == null ? purpose : unused;
    }
    String purpose = unused;
    return purpose == null
        ? null
        : tryOpen(purpose, SinkIdentity.COPY_SESSIONS, () -> connections.openForChecksums(purpose));
  }

  /** The session that index builds use too. No job may be running. */
  Connection forDdl() throws SQLException {
    Spare spare = usable(SinkIdentity.DDL_SESSION);
    if (spare == null) {
      spare = new Spare(openForDdl());
      open.put(SinkIdentity.DDL_SESSION, spare);
    }
    spare.lastUsed = System.nanoTime();
    return spare.connection;
  }

  private Connection openForDdl() throws SQLException {
    if (open.size() >= limit || refusedAt != null) {
      closeIdle(open.keySet(), 0);
    }
    try {
      return connections.openForDdl();
    } catch (SQLException e) {
      if (!Failures.isNoFreeConnection(e) || !closeIdle(open.keySet(), 0)) {
        throw e;
      }
      return connections.openForDdl();
    }
  }

  void closeUnused() throws SQLException {
    closeIdle(open.keySet(), IDLE_NANOS);
  }

  private @Nullable Spare usable(String purpose) throws SQLException {
    Spare spare = open.get(purpose);
    if (spare != null
        && (spare.isIdleFor(PING_AFTER_NANOS)
            || (spare.isIdleFor(0) && Sessions.isClosed(spare.connection)))) {
      spare.lastUsed = System.nanoTime();
      if (!spare.connection.isValid(5)) {
        Sessions.cut(spare.connection);
        open.remove(purpose);
        return null;
      }
    }
    return spare;
  }

  /**
   * Where any sessions are {@code yielding}, an idle one is closed to make room: that for DDL, or
   * else the last of them.
   */
  private @Nullable Spare tryOpen(
      String purpose, List<String> yielding, Jdbc.Query<Connection> opener) throws SQLException {
    boolean full = open.size() >= limit || refusedAt != null;
    if (full && !yielding.isEmpty()) {
      full = !closeIdle(List.of(SinkIdentity.DDL_SESSION), 0);
    }
    for (int i = yielding.size() - 1; full && i >= 0; i--) {
      full = !closeIdle(List.of(yielding.get(i)), 0);
    }
    if (open.size() >= limit
        || (refusedAt != null && System.nanoTime() - refusedAt < REOPEN_AFTER_NANOS)) {
      return null;
    }
    try {
      Spare spare = new Spare(opener.get());
      open.put(purpose, spare);
      return spare;
    } catch (SQLException e) {
      if (!Failures.isNoFreeConnection(e)) {
        throw e;
      }
      if (refusedAt == null) {
        LOG.warn("Going on with fewer connections to the target: {}", Failures.describe(e));
      }
      refusedAt = System.nanoTime();
      return null;
    }
  }

  /** Returns whether it has closed any. */
  private boolean closeIdle(Collection<String> purposes, long idleNanos) throws SQLException {
    int before = open.size();
    for (String purpose : List.copyOf(purposes)) {
      Spare spare = open.get(purpose);
      if (spare != null && spare.isIdleFor(idleNanos)) {
        open.remove(purpose);
        spare.connection.close();
      }
    }
    return open.size() < before;
  }
}
