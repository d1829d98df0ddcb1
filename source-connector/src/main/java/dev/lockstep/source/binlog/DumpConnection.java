package dev.lockstep.source.binlog;

import com.mysql.cj.NativeSession;
import com.mysql.cj.exceptions.CJException;
import com.mysql.cj.exceptions.MysqlErrorNumbers;
import com.mysql.cj.jdbc.JdbcConnection;
import com.mysql.cj.protocol.a.NativeProtocol;
import dev.lockstep.common.Refusal;
import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.mysql.Failures;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.mysql.ServerChecks;
import dev.lockstep.common.mysql.Sessions;
import dev.lockstep.common.position.Position;
import dev.lockstep.source.binlog.event.Event;
import dev.lockstep.source.binlog.event.Unreplicable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLRecoverableException;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A connection on which a server sends its binlog, and what each of its failures means. Connector/J
 * logs in, so the account and TLS work as they do for queries.
 */
final class DumpConnection implements AutoCloseable {
  /**
   * Sinks learn of an uncaptured last transaction by a heartbeat, and a cut-over waits for that.
   */
  private static final Duration HEARTBEAT = Duration.ofMillis(100);

  private static final Duration SILENCE = Duration.ofSeconds(15);

  /**
   * net_write_timeout is at its maximum, so that back-pressure never disconnects the reader. The
   * server evicts an earlier client with the same replica UUID, and compares server ids only for
   * clients without one. Servers before 8.0.26 read the master_ and slave_ variables.
   */
  private static final String SESSION =
      """
      SET net_write_timeout = 31536000,
        @source_binlog_checksum = 'CRC32', @master_binlog_checksum = 'CRC32',
        @source_heartbeat_period = %1$s, @master_heartbeat_period = %1$s,
        @replica_uuid = '%2$s', @slave_uuid = '%2$s'
      """;

  interface Handler<T> {
    /** Returns null to be given the next event. */
    @Nullable T accept(Event event) throws IOException;
  }

  private final Endpoint endpoint;
  private final Connection connection;
  private final DumpPackets packets;
  private volatile boolean closed;

  private DumpConnection(Endpoint endpoint, Connection connection, InputStream socket) {
    this.endpoint = endpoint;
    this.connection = connection;
    this.packets = new DumpPackets(socket);
  }

  /** Without {@code follow}, the server ends the dump at the binlog's end. */
  static DumpConnection open(Endpoint endpoint, String serverUuid, Position from, boolean follow)
      throws IOException {
    Connection connection = null;
    DumpConnection dump = null;
    try {
      connection = endpoint.connect(SILENCE);
      requireServer(connection, endpoint, serverUuid, from);
      Queries.execute(connection, SESSION.formatted(HEARTBEAT.toNanos(), UUID.randomUUID()));
      NativeProtocol protocol =
          ((NativeSession) connection.unwrap(JdbcConnection.class).getSession()).getProtocol();
      long serverId = follow ? ThreadLocalRandom.current().nextLong(1L << 30, 1L << 32) : 0;
      protocol.sendCommand(DumpRequest.of(from, serverId), /* skipCheck= */ true, 0);
      dump =
          new DumpConnection(endpoint, connection, protocol.getSocketConnection().getMysqlInput());
      return dump;
    } catch (CJException e) {
      throw lost(endpoint, new SQLRecoverableException("Communications link failure", e));
    } catch (SQLException e) {
      if (Failures.isTransient(e)) {
        throw lost(endpoint, e);
      }
      throw new Refusal(ServerChecks.explain(endpoint, e).message(), e);
    } finally {
      if (dump == null && connection != null) {
        Sessions.cut(connection);
      }
    }
  }

  private static void requireServer(
      Connection connection, Endpoint endpoint, String serverUuid, Position from)
      throws SQLException {
    String actual = Queries.string(connection, "SELECT @@server_uuid");
    if (!serverUuid.equalsIgnoreCase(actual)) {
      throw new Refusal(
          ("The binlog connection to %s reached the server with server_uuid %s, not %s, so"
                  + " position '%s' was not read. Point database.hostname at one server, not at a"
                  + " load balancer. After a failover, restart the task: it follows a new server by"
                  + " GTID, and otherwise says how to go on.")
              .formatted(endpoint.address(), actual, serverUuid, from));
    }
  }

  <T> T read(Handler<T> handler) throws IOException {
    return read(handler, refusal -> refusal);
  }

  /**
   * Calls the handler on this thread until it returns a result. What the handler throws comes out
   * unchanged.
   *
   * @param locate adds the reader's position to a refusal that the binlog stream causes
   */
  <T> T read(Handler<T> handler, UnaryOperator<Refusal> locate) throws IOException {
    while (!closed) {
      T result = handler.accept(next(locate));
      if (result != null) {
        return result;
      }
    }
    throw new EOFException("The binlog connection was closed");
  }

  private Event next(UnaryOperator<Refusal> locate) throws IOException {
    try {
      return packets.next();
    } catch (Refusal damaged) {
      throw locate.apply(damaged);
    } catch (SQLException error) {
      if (Failures.isTransient(error)) {
        throw lost(endpoint, error);
      }
      throw locate.apply(
          new Refusal(
              "MySQL at %s will not send its binlog (%s). %s"
                  .formatted(endpoint.address(), Failures.describe(error), remedy(error)),
              error));
    }
  }

  private static String remedy(SQLException error) {
    String message = String.valueOf(error.getMessage());
    if (error.getErrorCode() == MysqlErrorNumbers.ER_SPECIFIC_ACCESS_DENIED_ERROR) {
      return "Run GRANT REPLICATION SLAVE ON *.* for the account in database.user.";
    }
    if (message.contains("GTID-transaction when") || message.contains("GTID_MODE = ON")) {
      return "gtid_mode changed while transactions were unread. Set it to ON_PERMISSIVE or"
          + " OFF_PERMISSIVE until the connector has caught up, and restart the task.";
    }
    if (message.contains("AUTO_POSITION")) {
      return "A GTID position needs gtid_mode=ON for every transaction after it. "
          + Unreplicable.START_OVER;
    }
    return "The binlog was purged (raise binlog_expire_logs_seconds), reset or damaged, or the"
        + " position is not one of this server's. "
        + Unreplicable.FORCE_OFFER;
  }

  private static IOException lost(Endpoint endpoint, SQLException cause) {
    return new IOException(
        "No binlog connection to " + endpoint.address() + ": " + Failures.describe(cause), cause);
  }

  /** Safe from any thread; a {@link #read} that waits for the server fails at once. */
  @Override
  public void close() {
    closed = true;
    Sessions.cut(connection);
  }
}
