package dev.lockstep.source.snapshot;

import dev.lockstep.common.mysql.Failures;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.mysql.Sessions;
import dev.lockstep.common.position.GtidSet;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.task.Retries;
import dev.lockstep.source.server.SourceServer;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One thread's connection for chunk and schema reads. It reconnects only to the run's server. */
public final class SnapshotConnection {
  static final int LOCK_WAIT_TIMEOUT = 1205;
  private static final int STATEMENT_TIMEOUT = 3024;
  private static final long IDLE_NANOS = TimeUnit.SECONDS.toNanos(30);

  /** A piece of work that can be done again from its start. */
  interface Attempt {
    void run() throws SQLException, IOException, InterruptedException;
  }

  private final Sessions sessions;
  private final String serverUuid;
  private final Retries retries;
  private @Nullable Connection connection;
  private String name = "";
  private long lastUsed;

  public SnapshotConnection(Sessions sessions, String serverUuid, Retries retries) {
    this.sessions = sessions;
    this.serverUuid = serverUuid;
    this.retries = retries;
  }

  /**
   * Runs the attempt once. After a transient error it backs off and returns, and the caller tries
   * again.
   */
  void attempt(Attempt attempt) throws IOException, InterruptedException {
    if (System.nanoTime() - lastUsed > IDLE_NANOS) {
      // The server may have closed the idle connection.
      cut();
    }
    try {
      attempt.run();
      retries.succeeded();
    } catch (SQLException e) {
      cut();
      // DDL or LOCK TABLES may block a table indefinitely, so a lock timeout does not count towards
      // retry.timeout.ms.
      if (e.getErrorCode() != LOCK_WAIT_TIMEOUT) {
        retries.pauseOrThrow(e);
      }
    }
    lastUsed = System.nanoTime();
  }

  Connection connection() throws SQLException, IOException {
    if (connection == null) {
      Connection opened = sessions.open();
      String uuid = new SourceServer(opened).uuid();
      if (!uuid.equals(serverUuid)) {
        throw new IOException(
            "The address now leads to server_uuid %s, while the binlog is read from %s"
                .formatted(uuid, serverUuid));
      }
      Queries.execute(opened, "SET SESSION lock_wait_timeout = 1");
      name = "lockstep-read-" + UUID.randomUUID();
      Queries.execute(opened, "DO GET_LOCK(?, 0)", name);
      connection = opened;
    }
    return connection;
  }

  /** The named lock held by the latest connection, by which the watchdog finds its session. */
  String name() {
    return name;
  }

  SourceServer server() throws SQLException, IOException {
    return new SourceServer(connection());
  }

  /**
   * Waits until a new snapshot would include {@code boundary}. Returns a position at or past it
   * that such a snapshot also includes.
   */
  Position awaitVisible(Position boundary) throws SQLException, IOException, InterruptedException {
    while (true) {
      Position visible = server().visibleMark(boundary instanceof GtidSet);
      if (visible.contains(boundary)) {
        return visible;
      }
      Thread.sleep(1);
    }
  }

  /** Whether a new read of the table times out after a second waiting for its metadata lock. */
  boolean isLocked(TableId table) throws SQLException, IOException {
    return timesOut("SELECT 1 FROM " + table + " LIMIT 0");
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

  /** Lets go of the snapshot and its locks. */
  void commit() throws SQLException {
    if (connection != null) {
      Queries.execute(connection, "COMMIT");
    }
  }

  /** Ends the connection, with its snapshot and whatever is left of its result. */
  void cut() {
    if (connection != null) {
      Sessions.cut(connection);
      connection = null;
    }
  }
}
