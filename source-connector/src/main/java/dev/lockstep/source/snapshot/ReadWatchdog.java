package dev.lockstep.source.snapshot;

import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.mysql.Failures;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.mysql.Sessions;
import dev.lockstep.common.table.TableId;
import dev.lockstep.source.server.DeadWorkerGuard;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Ends a read of a table that lasts too long, or that DDL waits for.
 *
 * <p>A waiting exclusive metadata lock blocks every new reader of its table. So a second connection
 * detects waiting DDL by a {@code SELECT} that times out, which needs no further privilege.
 *
 * <p>The server notices a lost client only when it sends to it, and until then the statement keeps
 * its lock. So the session of every read whose connection was closed or lost is also killed. Where
 * this worker cannot do even that, the {@link DeadWorkerGuard} ends the read.
 */
public final class ReadWatchdog {
  private static final Logger LOG = LoggerFactory.getLogger(ReadWatchdog.class);
  private static final long PROBE_NANOS = TimeUnit.MILLISECONDS.toNanos(500);
  private static final Duration LAST_KILL_TIMEOUT = Duration.ofSeconds(2);

  /** Statements that hold a table's metadata lock, but no longer when they return. */
  interface Work<T> {
    T run() throws SQLException, IOException, InterruptedException, ReadAborted;
  }

  /** How long a read may last, and the stall to report if it lasts longer. */
  record Limit(Duration time, Stall stall) {}

  private static final class Read {
    final List<TableId> tables;
    final Connection connection;
    final String sessionName;
    final @Nullable Limit limit;
    final long started = System.nanoTime();
    long probed = started;
    @Nullable ReadAborted aborted;

    Read(List<TableId> tables, Connection connection, String sessionName, @Nullable Limit limit) {
      this.tables = tables;
      this.connection = connection;
      this.sessionName = sessionName;
      this.limit = limit;
    }

    long nanosLeft(long now) {
      // The conversion saturates, where Duration.toNanos would throw.
      return limit == null
          ? Long.MAX_VALUE
          : TimeUnit.NANOSECONDS.convert(limit.time()) - (now - started);
    }
  }

  private final Endpoint endpoint;
  private final SnapshotConnection own;
  private final List<Read> running = new ArrayList<>();
  private final List<Read> toKill = new ArrayList<>();
  private final DeadWorkerGuard guard = new DeadWorkerGuard();
  private boolean stopped;

  /** Whether the guard is letting long reads run on. It is put to rest when the last one ends. */
  private boolean showsLife;

  public ReadWatchdog(Endpoint endpoint, SnapshotConnection own) {
    this.endpoint = endpoint;
    this.own = own;
  }

  /** The condition that every statement of a watched read must have. */
  String condition(boolean slowRows) {
    return guard.condition(slowRows);
  }

  /** Runs the work, which uses the session, on the caller's thread. */
  <T> T watch(SnapshotConnection session, List<TableId> tables, @Nullable Limit limit, Work<T> work)
      throws SQLException, IOException, InterruptedException, ReadAborted {
    Read read = begin(tables, session.connection(), session.name(), limit);
    T result;
    try {
      result = work.run();
    } catch (SQLException | IOException | InterruptedException | ReadAborted | RuntimeException e) {
      session.cut();
      end(read, session);
      throw e;
    }
    // An aborted read can look like a complete result set, so this checks for an abort too.
    end(read, session);
    return result;
  }

  private synchronized Read begin(
      List<TableId> tables, Connection connection, String sessionName, @Nullable Limit limit)
      throws InterruptedException {
    while (stopped) {
      // The run is ending, and will interrupt this thread.
      wait();
    }
    Read read = new Read(tables, connection, sessionName, limit);
    running.add(read);
    notifyAll();
    return read;
  }

  private synchronized void end(Read read, SnapshotConnection session) throws ReadAborted {
    if (running.remove(read) && Sessions.isClosed(read.connection)) {
      toKill.add(read);
      notifyAll();
    }
    if (read.aborted != null) {
      session.cut();
      throw read.aborted;
    }
  }

  private synchronized void abort(Read read, Stall stall) {
    if (running.remove(read)) {
      LOG.info("Ending a read of {}: {}", read.tables, stall.why());
      read.aborted = new ReadAborted(stall);
      toKill.add(read);
      Sessions.cut(read.connection);
    }
  }

  public void run() throws IOException, InterruptedException {
    try {
      while (true) {
        List<Read> due = awaitWork();
        own.attempt(() -> killAndProbe(due));
      }
    } finally {
      killTheRest();
    }
  }

  /** Aborts the reads that are past their limit. Returns those that are due for a probe. */
  private synchronized List<Read> awaitWork() throws InterruptedException {
    while (true) {
      long now = System.nanoTime();
      long pause = Long.MAX_VALUE;
      List<Read> due = new ArrayList<>();
      for (Read read : List.copyOf(running)) {
        long untilProbe = PROBE_NANOS - (now - read.probed);
        if (read.limit != null && read.nanosLeft(now) <= 0) {
          abort(read, read.limit.stall());
        } else if (untilProbe <= 0) {
          read.probed = now;
          due.add(read);
        } else {
          pause = Math.min(pause, Math.min(untilProbe, read.nanosLeft(now)));
        }
      }
      if (!due.isEmpty() || !toKill.isEmpty() || (showsLife && !anyLongRead())) {
        return due;
      }
      TimeUnit.NANOSECONDS.timedWait(this, pause);
    }
  }

  private synchronized boolean anyLongRead() {
    return running.stream().anyMatch(read -> read.probed != read.started);
  }

  private void killAndProbe(List<Read> due) throws SQLException, IOException {
    try {
      if (anyLongRead()) {
        showsLife = true;
        guard.showLife(own.lease());
      } else if (showsLife) {
        showsLife = false;
        guard.rest(own.lease());
      }
      kill(own.connection());
      for (Read read : due) {
        if (own.isLocked(read.tables)) {
          abort(read, Stall.LOCKED);
          kill(own.connection());
        }
      }
    } catch (SQLException e) {
      Stall unwatched =
          Stall.brief(
              "the connection that watches for waiting DDL failed: " + Failures.describe(e));
      due.forEach(read -> abort(read, unwatched));
      throw e;
    }
  }

  private void kill(Connection connection) throws SQLException {
    for (Read read = nextToKill(null); read != null; read = nextToKill(read)) {
      // Look the session up by its named lock: after a server restart, a remembered id could be
      // another session's.
      String id = Queries.string(connection, "SELECT IS_USED_LOCK(?)", read.sessionName);
      if (id != null) {
        Sessions.kill(connection, Long.parseLong(id));
      }
    }
  }

  private synchronized @Nullable Read nextToKill(@Nullable Read killed) {
    toKill.remove(killed);
    return toKill.isEmpty() ? null : toKill.get(0);
  }

  /** Kills the remaining reads over a new connection, since the run's own are closed by now. */
  private void killTheRest() {
    synchronized (this) {
      stopped = true;
      toKill.addAll(running);
      if (toKill.isEmpty()) {
        return;
      }
    }
    try (Connection connection = endpoint.connect(LAST_KILL_TIMEOUT)) {
      kill(connection);
    } catch (SQLException e) {
      LOG.info("A read may still be running on the source: {}", Failures.describe(e));
    }
  }
}
