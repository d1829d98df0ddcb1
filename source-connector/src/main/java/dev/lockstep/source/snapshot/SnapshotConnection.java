package dev.lockstep.source.snapshot;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.mysql.Failures;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.position.FilePosition;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.task.Retries;
import dev.lockstep.source.server.ConnectionPool;
import dev.lockstep.source.server.Snapshot;
import dev.lockstep.source.server.SourceServer;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The connection on which one thread reads, leased from the pool for each attempt. */
public final class SnapshotConnection {
  static final int LOCK_WAIT_TIMEOUT = 1205;
  private static final int STATEMENT_TIMEOUT = 3024;
  private static final int MAX_COMMIT_MILLIS = 10_000;

  /** For this long, the high watermark of one read serves as the low one of the next. */
  private static final long RECENT_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

  /** A piece of work that can be done again from its start. */
  interface Attempt {
    void run() throws SQLException, IOException, InterruptedException;
  }

  /** Waits for one of the pool's leases. */
  public interface Leases {
    ConnectionPool.Lease next() throws InterruptedException;
  }

  /** A query that passes each row of its result on. */
  interface Query<T> {
    void run(Consumer<T> each) throws SQLException, IOException;
  }

  /** Thrown from a row callback to stop reading a result set. */
  private static final class Enough extends RuntimeException {
    private static final long serialVersionUID = 1L;

    Enough() {
      super(null, null, false, false);
    }
  }

  private final Leases leases;
  private final Retries retries;
  private ConnectionPool.@Nullable Lease lease;

  /** About how long the server takes to make a logged commit visible. */
  private int commitMillis;

  /** The latest position that was found visible. It stays so for as long as the run lasts. */
  private @Nullable Position visible;

  private @Nullable FilePosition end;
  private long endReadAt;

  public SnapshotConnection(Leases leases, Retries retries) {
    this.leases = leases;
    this.retries = retries;
  }

  /**
   * Runs the attempt with a lease. After a transient error it pauses and returns, for the caller to
   * try again.
   */
  void attempt(Attempt attempt) throws IOException, InterruptedException {
    try (ConnectionPool.Lease held = leases.next()) {
      lease = held;
      try {
        attempt.run();
      } catch (SQLException e) {
        held.cut();
        throw e;
      }
      retries.succeeded();
    } catch (SQLException e) {
      // DDL or LOCK TABLES may keep a table locked for any length of time.
      if (e.getErrorCode() != LOCK_WAIT_TIMEOUT) {
        retries.pauseOrThrow(e);
      }
    } finally {
      lease = null;
    }
  }

  /** A session on a lease that the caller closes, for work that is never tried again. */
  SnapshotConnection on(ConnectionPool.Lease held) {
    SnapshotConnection other = new SnapshotConnection(leases, retries);
    other.lease = held;
    return other;
  }

  ConnectionPool.Lease lease() {
    return requireNonNull(lease);
  }

  Connection connection() throws SQLException, IOException {
    return requireNonNull(lease).connection();
  }

  /** The named lock held by the latest connection, by which the watchdog finds its session. */
  String name() {
    return requireNonNull(lease).lockName();
  }

  SourceServer server() throws SQLException, IOException {
    return new SourceServer(connection());
  }

  /** The binlog's end. A snapshot that was opened before this call sees nothing past it. */
  FilePosition end() throws SQLException, IOException {
    end = server().end();
    endReadAt = System.nanoTime();
    return end;
  }

  /** The binlog's end as it is now, or was a moment ago. */
  FilePosition recentEnd() throws SQLException, IOException {
    return end != null && System.nanoTime() - endReadAt < RECENT_NANOS ? end : end();
  }

  /** Waits until a new snapshot would include {@code boundary}. */
  void awaitVisible(Position boundary) throws SQLException, IOException, InterruptedException {
    for (int tries = 0; visible == null || !visible.contains(boundary); tries++) {
      if (tries > 0) {
        Thread.sleep(1);
      }
      visible = server().visibleMark(boundary.isGtids());
    }
  }

  /** Whether a new read of the table times out after a second waiting for its metadata lock. */
  boolean isLocked(List<TableId> tables) throws SQLException, IOException {
    for (TableId table : tables) {
      if (timesOut("SELECT 1 FROM " + table + " LIMIT 0")) {
        return true;
      }
    }
    return false;
  }

  /** Quicker than {@link #isLocked}, but may mistake a slow server for a locked table. */
  boolean isStillLocked(TableId table) throws SQLException, IOException {
    return timesOut("SELECT /*+ MAX_EXECUTION_TIME(200) */ 1 FROM " + table + " LIMIT 0");
  }

  private boolean timesOut(String query) throws SQLException, IOException {
    Connection open = connection();
    try {
      Queries.execute(open, query);
      return false;
    } catch (SQLException e) {
      if (e.getErrorCode() == LOCK_WAIT_TIMEOUT || e.getErrorCode() == STATEMENT_TIMEOUT) {
        return true;
      } else if (Failures.isTransient(e)) {
        throw e;
      }
      // The chunk read gets the same error, as for a dropped table, and handles it.
      return false;
    }
  }

  /** Opens a snapshot of the tables that is known to include {@code boundary}. */
  Snapshot openSnapshot(List<TableId> tables, Position boundary)
      throws SQLException, IOException, InterruptedException {
    while (true) {
      Snapshot snapshot = Snapshot.open(connection(), tables, boundary.isGtids(), commitMillis);
      if (snapshot.visible() != null && snapshot.visible().contains(boundary)) {
        commitMillis = commitMillis * 3 / 4;
        return snapshot;
      }
      closeSnapshot();
      commitMillis = Math.min(MAX_COMMIT_MILLIS, 2 * commitMillis + 1);
      awaitVisible(boundary);
    }
  }

  /** Ends the snapshot, which frees its metadata locks. */
  void closeSnapshot() throws SQLException, IOException {
    try {
      Snapshot.close(connection());
    } catch (SQLException e) {
      // The server ends an idle session if the worker was slow to read the last rows of a result.
      // The result was complete, so its rows are still valid.
      cut();
      if (!Failures.isTransient(e)) {
        throw e;
      }
    }
  }

  /**
   * Reads rows until {@code takes} returns false. The connection is then cut, since the driver
   * would otherwise read the rest of the result. Returns whether that happened.
   */
  <T> boolean readWhile(Query<T> query, Predicate<T> takes) throws SQLException, IOException {
    AtomicBoolean cutShort = new AtomicBoolean();
    try {
      query.run(
          row -> {
            if (!takes.test(row)) {
              cutShort.set(true);
              cut();
              throw new Enough();
            }
          });
    } catch (Enough | SQLException e) {
      if (!cutShort.get()) {
        throw e;
      }
    }
    return cutShort.get();
  }

  /** Ends the connection, with its snapshot and whatever is left of its result. */
  void cut() {
    requireNonNull(lease).cut();
  }
}
