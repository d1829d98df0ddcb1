package dev.lockstep.sink.mysql;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.mysql.Failures;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.mysql.Sessions;
import dev.lockstep.common.state.SessionWaits;
import dev.lockstep.common.state.SinkIdentity;
import dev.lockstep.common.state.StateRepository;
import dev.lockstep.common.stream.Wait;
import dev.lockstep.sink.state.Fenced;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLRecoverableException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One attempt's connections to the target.
 *
 * <p>Each session holds a named lock, by which {@link SessionWaits} finds it and a later task kills
 * it, ending its open transaction or its DDL. No statement has a time limit; {@link #watch} notices
 * when an answer will never come.
 */
public final class TargetConnections implements AutoCloseable {

  private static final Logger LOG = LoggerFactory.getLogger(TargetConnections.class);
  private static final long SILENCE_MILLIS = 10_000;

  private record Opened(Connection connection, String id) {}

  private final Endpoint endpoint;
  private final SinkIdentity sink;
  private final Sessions sessions;
  private final List<Opened> opened = new CopyOnWriteArrayList<>();
  private @Nullable Connection main;
  private volatile long lastAlive = System.currentTimeMillis();
  private final Map<Thread, Long> workingSince = new ConcurrentHashMap<>();
  private int silentProbes;

  public TargetConnections(Endpoint endpoint, SinkIdentity sink) {
    this.endpoint = endpoint;
    this.sink = sink;
    this.sessions = new Sessions(endpoint);
  }

  public SinkIdentity sink() {
    return sink;
  }

  /** The session that rows and the checkpoint are written in. */
  public Connection connection() throws SQLException {
    if (main == null) {
      main = openForRows();
    }
    return main;
  }

  /** A session for copied chunks, whose commits must show that this task is not stale. */
  Connection openForCopy(String purpose) throws SQLException {
    Connection connection = openForRows();
    if (!lock(connection, purpose, 10)) {
      // The next attempt ends that session, unless this task is stale.
      throw new SQLRecoverableException("An earlier session of this sink is still open");
    }
    if (!needsGapLocks(connection)) {
      // Chunks lock no gaps then, and reading ahead looks up no old row versions.
      connection.setTransactionIsolation(Connection.TRANSACTION_READ_UNCOMMITTED);
    }
    return connection;
  }

  /** With binlog_format=STATEMENT, InnoDB refuses to write at a level that locks no gaps. */
  static boolean needsGapLocks(Connection connection) throws SQLException {
    return "STATEMENT".equals(Queries.string(connection, "SELECT @@binlog_format"));
  }

  private Connection openForRows() throws SQLException {
    Connection connection = open();
    Queries.execute(connection, "SET SESSION foreign_key_checks = 0, unique_checks = 1");
    connection.setAutoCommit(false);
    return connection;
  }

  public Connection open() throws SQLException {
    Connection connection = sessions.openWithoutTimeout();
    opened.removeIf(earlier -> Sessions.isClosed(earlier.connection()));
    // Without the + 0, ProxySQL would answer with an id of its own.
    String id = requireNonNull(Queries.string(connection, "SELECT CONNECTION_ID() + 0"));
    opened.add(new Opened(connection, id));
    return connection;
  }

  /** A session for the snapshots of checksums. It writes nothing, so it can do without its lock. */
  Connection openForChecksums(String purpose) throws SQLException {
    Connection connection = open();
    lock(connection, purpose, 0);
    return connection;
  }

  /**
   * A session for one DDL statement. Commit on the main connection after opening it: that shows
   * this task is not fenced.
   */
  Connection openForDdl() throws SQLException {
    Connection connection = open();
    if (!lock(connection, SinkIdentity.DDL_SESSION, 10)) {
      throw new Fenced();
    }
    return connection;
  }

  /**
   * Ends every earlier session of this connector, so that what is read afterwards is final.
   *
   * @param epoch this task's, if it has had one; a stale task is {@link Fenced} before it does harm
   */
  public void takeOver(@Nullable Long epoch) throws SQLException {
    if (epoch != null && !new StateRepository(connection(), sink).checkpoint().isCurrent(epoch)) {
      throw new Fenced();
    }
    connection().rollback();
    evict(SinkIdentity.MAIN_SESSION);
    for (String purpose : sink.sessions(connection()).keySet()) {
      if (!purpose.equals(SinkIdentity.MAIN_SESSION)) {
        evict(purpose);
        Queries.execute(connection(), "DO RELEASE_LOCK(?)", sink.privateName(purpose));
      }
    }
  }

  private void evict(String purpose) throws SQLException {
    for (int wait = 0; !lock(connection(), purpose, wait); wait = 1) {
      alive();
      String holder =
          Queries.string(connection(), "SELECT IS_USED_LOCK(?)", sink.privateName(purpose));
      if (holder != null) {
        Sessions.kill(connection(), Long.parseLong(holder));
      }
    }
  }

  private boolean lock(Connection connection, String purpose, int seconds) throws SQLException {
    return "1"
        .equals(
            Queries.string(
                connection, "SELECT GET_LOCK(?, ?)", sink.privateName(purpose), seconds));
  }

  /** The named locks of all sessions that write. */
  List<String> sessionLocks() {
    return SinkIdentity.WRITING_SESSIONS.stream().map(sink::privateName).toList();
  }

  /** Tells {@link #watch} that the apply thread is not stuck. */
  public void alive() {
    lastAlive = System.currentTimeMillis();
  }

  /**
   * For a checksum or an index build, which runs on its own thread, so that {@link #alive} says
   * nothing of it.
   */
  <T> T watched(Jdbc.Query<T> work) throws SQLException {
    workingSince.put(Thread.currentThread(), System.currentTimeMillis());
    try {
      return work.get();
    } finally {
      workingSince.remove(Thread.currentThread());
    }
  }

  /**
   * Returns what the sessions wait for, if anything. Closes them if the apply thread has long been
   * stuck and three probes in a row find the server unreachable or none of them active.
   */
  public @Nullable Wait watch() {
    long now = System.currentTimeMillis();
    boolean working = true;
    Wait wait = null;
    if (now - workingSince.values().stream().reduce(lastAlive, Math::min)
        >= SessionWaits.LOCK_THRESHOLD.toMillis()) {
      try (Connection probe = endpoint.connect(Endpoint.CONNECT_TIMEOUT)) {
        working = serverIsWorking(probe);
        wait = working ? waitSeenBy(probe) : null;
      } catch (SQLException e) {
        // A server that answers with an error, such as too many connections, may well be working.
        working = e.getErrorCode() > 0;
      }
    }
    if (working || now - lastAlive < SILENCE_MILLIS) {
      silentProbes = 0;
    } else if (++silentProbes == 3) {
      LOG.warn("The target {} has stopped answering", endpoint.address());
      silentProbes = 0;
      close();
    }
    return wait;
  }

  /** A slow performance_schema must not make a working server count as silent. */
  private @Nullable Wait waitSeenBy(Connection probe) {
    try {
      return new SessionWaits(probe, sink).longest();
    } catch (SQLException e) {
      LOG.debug("Could not read what the sessions wait for: {}", Failures.describe(e));
      return null;
    }
  }

  private boolean serverIsWorking(Connection probe) throws SQLException {
    // A session that was active a moment ago is between two statements of a long piece of work.
    String ids = opened.stream().map(session -> "," + session.id()).collect(Collectors.joining());
    String working =
        "SELECT 1 FROM information_schema.processlist WHERE (command <> 'Sleep' OR time < 5) AND id"
            + " IN "
            + "(0"
            + ids
            + ")";
    return Queries.string(probe, working) != null;
  }

  @Override
  public void close() {
    sessions.close();
  }
}
