package dev.lockstep.common.mysql;

import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** Connections that another thread can abort, since no interrupt ends a blocked socket read. */
public final class Sessions implements AutoCloseable {
  /** A condition on {@code PROCESSLIST} that holds for the sessions of other programs. */
  public static final String NOT_OURS =
      "ID NOT IN (SELECT PROCESSLIST_ID FROM performance_schema.session_connect_attrs WHERE"
          + " ATTR_NAME = 'program_name' AND ATTR_VALUE = 'lockstep')";

  private static final int UNKNOWN_THREAD = 1094;

  private final Endpoint endpoint;
  private final List<Connection> open = new CopyOnWriteArrayList<>();
  private volatile boolean closed;

  public Sessions(Endpoint endpoint) {
    this.endpoint = endpoint;
    if (endpoint.allowsTls()) {
      CipherWarmUp.once();
    }
  }

  public Endpoint endpoint() {
    return endpoint;
  }

  public Connection open() throws SQLException {
    return keep(endpoint.connect());
  }

  /**
   * Opens a session without a socket timeout, for statements that may run for any length of time.
   */
  public Connection openWithoutTimeout() throws SQLException {
    return keep(endpoint.connect(Duration.ZERO));
  }

  private Connection keep(Connection connection) {
    open.removeIf(Sessions::isClosed);
    open.add(connection);
    if (closed) {
      cut(connection);
    }
    return connection;
  }

  public static boolean isClosed(Connection connection) {
    try {
      return connection.isClosed();
    } catch (SQLException e) {
      return true;
    }
  }

  /** Ends the session with this id on the server, unless it has ended already. */
  public static void kill(Connection connection, long id) throws SQLException {
    try {
      Queries.execute(connection, "KILL " + id);
    } catch (SQLException e) {
      if (e.getErrorCode() != UNKNOWN_THREAD) {
        throw e;
      }
    }
  }

  /** Drops the connection at once, without reading what is left of a result. */
  public static void cut(Connection connection) {
    try {
      connection.abort(Runnable::run);
    } catch (SQLException e) {
      // The connection is closed already.
    }
  }

  @Override
  public void close() {
    closed = true;
    open.forEach(Sessions::cut);
  }
}
