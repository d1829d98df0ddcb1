package dev.lockstep.source.binlog;

import com.mysql.cj.MysqlConnection;
import com.mysql.cj.NativeSession;
import dev.lockstep.common.Refusal;
import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.mysql.Failures;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.mysql.ServerChecks;
import dev.lockstep.common.position.Position;
import java.io.IOException;
import java.net.Socket;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A connection on which a server sends its binlog. The JDBC driver logs in, so accounts and TLS
 * work exactly as on every other connection; from the dump request on, the socket is read here.
 */
final class DumpConnection implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(DumpConnection.class);
  private static final Duration HEARTBEAT = Duration.ofSeconds(1);
  private static final Duration SILENCE = Duration.ofSeconds(15);
  private static final int ACCESS_DENIED = 1227;

  /**
   * The write timeout is the largest there is, so that back-pressure never cuts the reader off. A
   * server evicts an earlier client with the same UUID, and looks at ids only where there is none.
   * Servers before 8.0.26 read the older names.
   */
  private static final String SESSION =
      """
      SET net_write_timeout = 31536000,
        @source_binlog_checksum = 'CRC32', @master_binlog_checksum = 'CRC32',
        @source_heartbeat_period = %1$d, @master_heartbeat_period = %1$d,
        @replica_uuid = '%2$s', @slave_uuid = '%2$s'
      """;

  private final Endpoint endpoint;
  private final Connection connection;
  private final Packets packets;

  private DumpConnection(Endpoint endpoint, Connection connection, Packets packets) {
    this.endpoint = endpoint;
    this.connection = connection;
    this.packets = packets;
  }

  /** Unless it is to {@code follow}, the server ends the dump at the binlog's end. */
  static DumpConnection open(Endpoint endpoint, String serverUuid, Position from, boolean follow)
      throws IOException {
    try {
      Connection connection = endpoint.connect(SILENCE);
      try {
        requireServer(endpoint, connection, serverUuid, from);
        return new DumpConnection(endpoint, connection, request(connection, from, follow));
      } catch (SQLException | IOException | RuntimeException e) {
        abort(connection);
        throw e;
      }
    } catch (SQLException e) {
      if (Failures.isPassing(e)) {
        throw lost(endpoint, e);
      }
      throw new Refusal(ServerChecks.explain(endpoint, e).message(), e);
    }
  }

  private static void requireServer(
      Endpoint endpoint, Connection connection, String expected, Position from)
      throws SQLException {
    String actual = Queries.string(connection, "SELECT @@server_uuid");
    if (!expected.equalsIgnoreCase(actual)) {
      throw new Refusal(
          ("The binlog connection to %s reached the server with server_uuid %s, not %s, so"
                  + " position '%s' was not read. Point database.hostname at one server, not at a"
                  + " load balancer. After a failover, restart the task: it follows a new server by"
                  + " GTID, and otherwise needs force=true for a fresh start.")
              .formatted(endpoint.address(), actual, expected, from));
    }
  }

  private static Packets request(Connection connection, Position from, boolean follow)
      throws SQLException, IOException {
    Queries.execute(connection, SESSION.formatted(HEARTBEAT.toNanos(), UUID.randomUUID()));
    NativeSession session = (NativeSession) connection.unwrap(MysqlConnection.class).getSession();
    Socket socket = session.getProtocol().getSocketConnection().getMysqlSocket();
    long clientId = ThreadLocalRandom.current().nextLong(1L << 30, 1L << 32);
    socket.getOutputStream().write(DumpRequest.packet(from, clientId, follow));
    socket.getOutputStream().flush();
    return new Packets(socket.getInputStream());
  }

  Event next() throws IOException {
    try {
      return packets.next();
    } catch (SQLException e) {
      if (Failures.isPassing(e)) {
        throw lost(endpoint, e);
      }
      throw new Refusal(
          "MySQL at %s will not send its binlog (%s). %s"
              .formatted(endpoint.address(), Failures.describe(e), wayOut(e)),
          e);
    }
  }

  private static String wayOut(SQLException error) {
    String message = String.valueOf(error.getMessage());
    if (error.getErrorCode() == ACCESS_DENIED) {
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
        + " position is not one of this server's. Set force=true, or reset the connector's offsets,"
        + " to copy the tables again.";
  }

  private static IOException lost(Endpoint endpoint, SQLException cause) {
    return new IOException(
        "No binlog connection to " + endpoint.address() + ": " + Failures.describe(cause), cause);
  }

  /** Safe from any thread; a blocked {@link #next} fails at once. */
  @Override
  public void close() {
    abort(connection);
  }

  private static void abort(Connection connection) {
    try {
      connection.abort(Runnable::run);
    } catch (SQLException e) {
      LOG.debug("Could not close the binlog connection", e);
    }
  }
}
