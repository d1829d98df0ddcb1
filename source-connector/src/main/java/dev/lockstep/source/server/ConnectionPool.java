package dev.lockstep.source.server;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.mysql.Failures;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.mysql.Sessions;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Deque;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;

/**
 * A run's connections beside the binlog's, all to the run's own server, within {@code
 * max.connections}.
 *
 * <p>A <em>read</em> lease may be held while its thread waits for the stream. The one
 * <em>control</em> lease is for short queries and never is. So the binlog thread and the read
 * watchdog always get a connection soon, however few there are.
 */
public final class ConnectionPool {
  private static final long IDLE_NANOS = TimeUnit.SECONDS.toNanos(12);

  /** For this long after the server has had no free connection, one thread reads at a time. */
  private static final long SCARCE_NANOS = TimeUnit.MINUTES.toNanos(1);

  /** Each read may hold a chunk of 8 MB, and all together get an eighth of the heap. */
  private static final long HEAP_PER_READ = 64 << 20;

  private record Session(Connection connection, String lockName, long lastUsed) {}

  private final Sessions sessions;
  private final String serverUuid;
  private final int maxReads;
  private final Semaphore reads;
  private final Semaphore onlyRead = new Semaphore(1, true);
  private final Semaphore control = new Semaphore(1, true);

  /** The most recently used session comes first. */
  private final Deque<Session> idle = new ConcurrentLinkedDeque<>();

  /** The session that only control leases get, while it is {@linkplain Lease#pin pinned}. */
  private final Deque<Session> pinned = new ConcurrentLinkedDeque<>();

  private volatile long scarceUntil = System.nanoTime();

  public ConnectionPool(Sessions sessions, String serverUuid, int maxConnections) {
    this.sessions = sessions;
    this.serverUuid = serverUuid;
    long byHeap = Math.max(2, Runtime.getRuntime().maxMemory() / HEAP_PER_READ);
    this.maxReads = (int) Math.max(1, Math.min(byHeap, maxConnections - 2));
    this.reads = new Semaphore(maxReads, true);
  }

  /** One thread's right to one connection, which is opened on first use. */
  public final class Lease implements AutoCloseable {
    private final List<Semaphore> permits;
    private @Nullable Session session;
    private boolean pins;

    private Lease(Semaphore... permits) {
      this.permits = List.of(permits);
    }

    /**
     * Throws {@link IOException} if the address now leads to another server, which must end the
     * run.
     */
    public Connection connection() throws SQLException, IOException {
      if (session == null && permits.contains(control)) {
        session = pinned.poll();
        pins = session != null;
      }
      if (session == null) {
        closeStale();
        Session reused = idle.poll();
        session = reused != null ? reused : open();
      }
      return session.connection();
    }

    /** While pinned, the control lease's session is kept for the next control lease alone. */
    void pin(boolean keep) {
      pins = keep;
    }

    /** The named lock by which another connection finds this one's session on the server. */
    public String lockName() {
      return requireNonNull(session).lockName();
    }

    /** Ends the connection, with its snapshot and whatever is left of its result. */
    public void cut() {
      if (session != null) {
        Sessions.cut(session.connection());
        session = null;
      }
    }

    @Override
    public void close() {
      if (session != null && !Sessions.isClosed(session.connection())) {
        (pins ? pinned : idle)
            .push(new Session(session.connection(), session.lockName(), System.nanoTime()));
      }
      permits.forEach(Semaphore::release);
    }
  }

  public Lease forRead() throws InterruptedException {
    reads.acquire();
    if (System.nanoTime() - scarceUntil >= 0) {
      return new Lease(reads);
    }
    onlyRead.acquire();
    return new Lease(reads, onlyRead);
  }

  /** Returns null unless a read lease is free and the server has connections to spare. */
  public @Nullable Lease spareForRead() throws InterruptedException {
    return System.nanoTime() - scarceUntil >= 0 && reads.tryAcquire(0, TimeUnit.SECONDS)
        ? new Lease(reads)
        : null;
  }

  public int maxReads() {
    return maxReads;
  }

  public Lease forControl() throws InterruptedException {
    control.acquire();
    return new Lease(control);
  }

  /** A short question to the server. */
  @FunctionalInterface
  public interface Question<T> {
    T ask(Connection connection) throws SQLException;
  }

  /** Asks on the control lease. A failure is thrown unchecked, with its cause. */
  public <T> T ask(Question<T> question) throws InterruptedException {
    try (Lease lease = forControl()) {
      return question.ask(lease.connection());
    } catch (SQLException | IOException e) {
      throw new ConnectException(e);
    }
  }

  /**
   * A lease for a caller that opens a connection of its own. It is the control lease, unless a
   * pinned session takes up that lease's room.
   */
  public Lease roomForAnother() throws InterruptedException {
    Lease lease = forControl();
    while (!pinned.isEmpty()) {
      lease.close();
      // Reads may be waiting for the caller, so this cannot wait for a read lease alone.
      if (reads.tryAcquire(100, TimeUnit.MILLISECONDS)) {
        lease = new Lease(reads);
        break;
      }
      lease = forControl();
    }
    // The caller's connection must not exceed the limit, so an idle one makes room for it.
    if (idle.size() + maxReads - reads.availablePermits() > maxReads) {
      close(idle.pollLast());
    }
    return lease;
  }

  private void closeStale() {
    for (Session session : List.copyOf(idle)) {
      if (System.nanoTime() - session.lastUsed() > IDLE_NANOS && idle.remove(session)) {
        close(session);
      }
    }
  }

  private static void close(@Nullable Session session) {
    try {
      if (session != null) {
        session.connection().close();
      }
    } catch (SQLException e) {
      Sessions.cut(session.connection());
    }
  }

  private Session open() throws SQLException, IOException {
    Connection connection;
    try {
      connection = sessions.open();
    } catch (SQLException e) {
      if (Failures.isNoFreeConnection(e)) {
        scarceUntil = System.nanoTime() + SCARCE_NANOS;
      }
      throw e;
    }
    String uuid = new SourceServer(connection).uuid();
    if (!uuid.equals(serverUuid)) {
      throw new IOException(
          "The address now leads to server_uuid %s, while the binlog is read from %s"
              .formatted(uuid, serverUuid));
    }
    Queries.execute(connection, DeadWorkerGuard.LIMIT_WRITES + ", lock_wait_timeout = 1");
    String lockName = "lockstep-read-" + UUID.randomUUID();
    Queries.execute(connection, "DO GET_LOCK(?, 0)", lockName);
    return new Session(connection, lockName, 0);
  }
}
