package dev.lockstep.source.view;

import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.mysql.Sessions;
import dev.lockstep.common.position.GtidSet;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.task.Retries;
import dev.lockstep.source.server.SourceServer;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One thread's connection for views. It reconnects, but only ever to the run's own server. */
public final class ViewSession {
  private static final int LOCK_WAIT_TIMEOUT = 1205;
  private static final long IDLE_NANOS = TimeUnit.SECONDS.toNanos(30);

  /** A piece of work that can be done again from its start. */
  interface Attempt {
    void run() throws SQLException, IOException, InterruptedException;
  }

  private final Sessions sessions;
  private final String serverUuid;
  private final Retries retries;
  private @Nullable Connection connection;
  private long lastUsed;

  public ViewSession(Sessions sessions, String serverUuid, Retries retries) {
    this.sessions = sessions;
    this.serverUuid = serverUuid;
    this.retries = retries;
  }

  /** Runs the attempt. A failure that may pass is paused over, for the caller to try again. */
  void attempt(Attempt attempt) throws IOException, InterruptedException {
    if (System.nanoTime() - lastUsed > IDLE_NANOS) {
      // The server may have closed it by now.
      cut();
    }
    try {
      attempt.run();
      retries.succeeded();
    } catch (SQLException e) {
      cut();
      // DDL or LOCK TABLES may keep a table from us for any length of time.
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
      Queries.execute(opened, "SET SESSION lock_wait_timeout = 2");
      connection = opened;
    }
    return connection;
  }

  SourceServer server() throws SQLException, IOException {
    return new SourceServer(connection());
  }

  /** Waits until a new snapshot includes {@code boundary}. Returns a mark that it includes too. */
  Position awaitVisible(Position boundary) throws SQLException, IOException, InterruptedException {
    while (true) {
      Position visible = server().visibleMark(boundary instanceof GtidSet);
      if (visible.contains(boundary)) {
        return visible;
      }
      Thread.sleep(1);
    }
  }

  /**
   * Cuts the connection if the work takes too long, wherever it is stuck: Connect takes no records
   * while it is paused. Returns false then, and what the work has read may be incomplete.
   */
  boolean within(Duration limit, Attempt work)
      throws SQLException, IOException, InterruptedException {
    Connection guarded = connection();
    CompletableFuture<Boolean> inTime =
        new CompletableFuture<Boolean>()
            .completeOnTimeout(false, limit.toMillis(), TimeUnit.MILLISECONDS);
    CompletableFuture<Void> unused =
        inTime.thenAccept(
            done -> {
              if (!done) {
                Sessions.cut(guarded);
              }
            });
    try {
      work.run();
    } catch (SQLException | RuntimeException e) {
      if (inTime.complete(true)) {
        throw e;
      }
    } finally {
      inTime.complete(true);
    }
    if (!inTime.join()) {
      cut();
    }
    return inTime.join();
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
