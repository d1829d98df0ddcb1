package dev.lockstep.source.binlog.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.shyiko.mysql.binlog.BinaryLogClient;
import com.github.shyiko.mysql.binlog.GtidSet.Interval;
import com.github.shyiko.mysql.binlog.GtidSet.UUIDSet;
import com.github.shyiko.mysql.binlog.io.ByteArrayInputStream;
import com.github.shyiko.mysql.binlog.io.ByteArrayOutputStream;
import com.github.shyiko.mysql.binlog.network.ClientCapabilities;
import com.github.shyiko.mysql.binlog.network.SSLMode;
import com.github.shyiko.mysql.binlog.network.protocol.GreetingPacket;
import com.github.shyiko.mysql.binlog.network.protocol.PacketChannel;
import com.github.shyiko.mysql.binlog.network.protocol.ResultSetRowPacket;
import com.github.shyiko.mysql.binlog.network.protocol.command.ByteArrayCommand;
import com.github.shyiko.mysql.binlog.network.protocol.command.Command;
import com.github.shyiko.mysql.binlog.network.protocol.command.DumpBinaryLogCommand;
import com.github.shyiko.mysql.binlog.network.protocol.command.DumpBinaryLogGtidCommand;
import com.github.shyiko.mysql.binlog.network.protocol.command.QueryCommand;
import dev.lockstep.common.Refusal;
import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.mysql.ServerChecks;
import dev.lockstep.common.position.FilePosition;
import dev.lockstep.common.position.GtidSet;
import dev.lockstep.common.position.Position;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;
import java.util.logging.Level;
import java.util.logging.Logger;
import javax.net.ssl.SSLHandshakeException;
import org.jspecify.annotations.Nullable;

/**
 * The binlog library's client, set up for one dump from the expected server. It starts no thread,
 * never reconnects and keeps no position.
 */
final class DumpClient extends BinaryLogClient {
  /**
   * The library logs under this class's name. An unreferenced logger is garbage collected and loses
   * its level.
   */
  private static final Logger LIBRARY_LOG = Logger.getLogger(DumpClient.class.getName());

  private static final Duration HEARTBEAT = Duration.ofSeconds(1);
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

  static {
    LIBRARY_LOG.setLevel(Level.OFF);
  }

  private final Endpoint endpoint;
  private final String serverUuid;
  private final Position from;
  private final DumpSocket socket;
  private @Nullable LoginChannel login;
  private @Nullable EventInput input;

  /** The socket is the caller's to close. */
  DumpClient(
      Endpoint endpoint, DumpSocket socket, String serverUuid, Position from, boolean follow) {
    super(endpoint.host(), endpoint.port(), endpoint.user(), endpoint.password().value());
    this.endpoint = endpoint;
    this.socket = socket;
    this.serverUuid = serverUuid;
    this.from = from;
    setKeepAlive(false);
    setBlocking(follow);
    // The socket has timeouts of its own; the library's would take a thread.
    setConnectTimeout(0);
    // Without a file name, the library would query the server's current position.
    setBinlogFilename("");
    setSocketFactory(() -> socket);
    // DumpSocket verifies the server, as strictly as its mode asks.
    setSSLMode(endpoint.allowsTls() ? SSLMode.PREFERRED : SSLMode.DISABLED);
  }

  /**
   * The dump request has four bytes for the offset, so a position past 4 GiB is reached by reading
   * from the start of its file.
   */
  static long requestedOffset(FilePosition from) {
    return from.offset() >>> 32 == 0 ? from.offset() : FilePosition.FIRST_EVENT;
  }

  /** Available once the dump has been requested. */
  EventInput input() {
    return Objects.requireNonNull(input);
  }

  /**
   * Also installs the {@link LoginChannel}: checking the server's greeting is the only overridable
   * call that the library makes before it logs in.
   */
  @Override
  protected void checkError(byte[] packet) throws IOException {
    super.checkError(packet);
    if (login == null) {
      GreetingPacket greeting = new GreetingPacket(packet);
      ServerChecks.requireVersion(greeting.getServerVersion());
      if (endpoint.requiresTls()
          && (greeting.getServerCapabilities() & ClientCapabilities.SSL) == 0) {
        throw new SSLHandshakeException("SSL Connection required, but not provided by server.");
      }
      login = new LoginChannel(socket, channel, greeting, endpoint);
      channel = login;
    }
  }

  @Override
  protected void setupConnection() throws IOException {
    channel = Objects.requireNonNull(login).finish();
    execute(Endpoint.SESSION);
    socket.setReadTimeout(SILENCE);
    String actual = value("SELECT @@server_uuid");
    if (!serverUuid.equalsIgnoreCase(actual)) {
      throw new Refusal(
          ("The binlog connection to %s reached the server with server_uuid %s, not %s, so"
                  + " position '%s' was not read. Point database.hostname at one server, not at a"
                  + " load balancer. After a failover, restart the task: it follows a new server by"
                  + " GTID, and otherwise says how to go on.")
              .formatted(endpoint.address(), actual, serverUuid, from));
    }
    execute(SESSION.formatted(HEARTBEAT.toNanos(), UUID.randomUUID()));
  }

  private void execute(String sql) throws IOException {
    channel.write(new QueryCommand(sql));
    checkError(channel.read());
  }

  /**
   * Runs a query of one column and one row. An EOF packet follows the column definition, and
   * another the row.
   */
  private String value(String sql) throws IOException {
    execute(sql);
    checkError(channel.read());
    checkError(channel.read());
    byte[] row = channel.read();
    checkError(row);
    checkError(channel.read());
    return new ResultSetRowPacket(row).getValue(0);
  }

  @Override
  protected void requestBinaryLogStream() throws IOException {
    // For server id 0, the server ends the dump at the binlog's end.
    long id = isBlocking() ? ThreadLocalRandom.current().nextLong(1L << 30, 1L << 32) : 0;
    channel.write(from instanceof FilePosition at ? byFile(id, at) : byGtid(id, (GtidSet) from));
    EventInput events = new EventInput(socket.getInputStream());
    input = events;
    channel =
        new PacketChannel(socket) {
          @Override
          public ByteArrayInputStream getInputStream() {
            return events;
          }
        };
  }

  /** Appends the file name in UTF-8. The library would write it in the JVM's charset. */
  private static Command byFile(long id, FilePosition at) throws IOException {
    ByteArrayOutputStream command = new ByteArrayOutputStream();
    command.write(new DumpBinaryLogCommand(id, "", requestedOffset(at)).toByteArray());
    command.write(at.file().getBytes(UTF_8));
    return new ByteArrayCommand(command.toByteArray());
  }

  private static Command byGtid(long id, GtidSet read) {
    var set = new com.github.shyiko.mysql.binlog.GtidSet("");
    for (GtidSet.Origin origin : read.origins()) {
      long[] edges = read.intervals(origin);
      List<Interval> intervals = new ArrayList<>();
      for (int i = 0; i < edges.length; i += 2) {
        intervals.add(new Interval(edges[i], edges[i + 1] - 1));
      }
      set.putUUIDSet(new UUIDSet(origin.uuid(), origin.tag(), intervals));
    }
    return new DumpBinaryLogGtidCommand(id, "", FilePosition.FIRST_EVENT, set);
  }
}
