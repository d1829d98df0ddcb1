package dev.lockstep.source.binlog.client;

import com.github.shyiko.mysql.binlog.network.ServerException;
import dev.lockstep.common.Refusal;
import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.mysql.Failures;
import dev.lockstep.common.mysql.ServerChecks;
import dev.lockstep.common.position.Position;
import dev.lockstep.source.binlog.event.Event;
import dev.lockstep.source.binlog.event.Unreplicable;
import java.io.EOFException;
import java.io.IOException;
import java.sql.SQLException;
import java.sql.SQLRecoverableException;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A connection on which a server sends its binlog, and what each of its failures means. */
public final class DumpConnection implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(DumpConnection.class);
  private static final int ACCESS_DENIED = 1227;

  public interface Handler<T> {
    /** Returns null to be given the next event. */
    @Nullable T accept(Event event) throws IOException;
  }

  private final Endpoint endpoint;
  private final DumpSocket socket;
  private final DumpClient client;
  private volatile boolean closed;

  private DumpConnection(Endpoint endpoint, DumpSocket socket, DumpClient client) {
    this.endpoint = endpoint;
    this.socket = socket;
    this.client = client;
  }

  /** Without {@code follow}, the server ends the dump at the binlog's end. */
  public static DumpConnection open(
      Endpoint endpoint, String serverUuid, Position from, boolean follow) throws IOException {
    DumpSocket socket;
    try {
      socket = DumpSocket.open(endpoint);
    } catch (IOException e) {
      throw lost(endpoint, asSql(e));
    }
    return new DumpConnection(
        endpoint, socket, new DumpClient(endpoint, socket, serverUuid, from, follow));
  }

  public <T> T read(Handler<T> handler) throws IOException {
    return read(handler, refusal -> refusal);
  }

  /**
   * Logs in, and calls the handler on this thread until it returns a result. What the handler
   * throws comes out unchanged. A connection can be read only once.
   *
   * @param locate adds the reader's position to a refusal that the binlog stream causes
   */
  public <T> T read(Handler<T> handler, UnaryOperator<Refusal> locate) throws IOException {
    Outcome<T> outcome = new Outcome<>(handler);
    Exception broken = stream(event -> !closed && outcome.wantsMore(event));
    T result = outcome.result();
    if (result != null) {
      return result;
    }
    if (broken instanceof ServerException error) {
      SQLException serverError = asSql(error);
      if (Failures.isTransient(serverError)) {
        throw lost(endpoint, serverError);
      }
      throw locate.apply(
          new Refusal(
              "MySQL at %s will not send its binlog (%s). %s"
                  .formatted(
                      endpoint.address(), Failures.describe(serverError), remedy(serverError)),
              serverError));
    }
    if (broken instanceof RuntimeException e) {
      throw e instanceof Refusal refusal ? locate.apply(refusal) : e;
    }
    throw broken instanceof IOException e
        ? e
        : new EOFException("The server ended the binlog stream");
  }

  private @Nullable Exception stream(Predicate<Event> wantsMore) throws IOException {
    try {
      return RawEvents.read(client, wantsMore);
    } catch (IOException e) {
      SQLException failure = endpoint.afterFailedLogin(asSql(e));
      if (Failures.isTransient(failure)) {
        throw lost(endpoint, failure);
      }
      throw new Refusal(ServerChecks.explain(endpoint, failure).message(), failure);
    }
  }

  /** Converts to SQLException, so that {@link Failures} treats it like a JDBC failure. */
  private static SQLException asSql(IOException failure) {
    return failure instanceof ServerException error
        ? new SQLException(error.getMessage(), "HY000", error.getErrorCode())
        : new SQLRecoverableException("Communications link failure", failure);
  }

  private static String remedy(SQLException error) {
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
    try {
      socket.close();
    } catch (IOException e) {
      LOG.debug("Could not close the binlog connection", e);
    }
  }

  /** Carries what a handler returns or throws past the library. */
  private static final class Outcome<T> {
    private final Handler<T> handler;
    private @Nullable T result;
    private @Nullable Exception thrown;

    Outcome(Handler<T> handler) {
      this.handler = handler;
    }

    boolean wantsMore(Event event) {
      try {
        result = handler.accept(event);
        return result == null;
      } catch (Exception e) {
        thrown = e;
        return false;
      }
    }

    @Nullable T result() throws IOException {
      if (thrown instanceof RuntimeException e) {
        throw e;
      }
      if (thrown != null) {
        throw thrown instanceof IOException e ? e : new IOException(thrown);
      }
      return result;
    }
  }
}
