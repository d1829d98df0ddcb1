package dev.lockstep.testbed.workload;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.mysql.Failures;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.testbed.process.Directories;
import dev.lockstep.testbed.server.MySqlServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import org.awaitility.Awaitility;

/**
 * An application that a cut-over moves. It inserts rows on the server that a file names, tries
 * again while it is refused, and remembers each id that it was given. As a pool does, it keeps its
 * connection until that fails, whatever the file says by then.
 */
public final class Application implements AutoCloseable {
  private static final String USER = "app";
  private static final int READ_ONLY = 1290;
  private static final int ACCOUNT_LOCKED = 3118;

  private final Path address = Directories.fresh("application").resolve("address");
  private final String insert;
  private final String user;
  private final String password;
  private final Set<Long> issued = new HashSet<>();
  private final Set<Long> acknowledged = ConcurrentHashMap.newKeySet();
  private final CompletableFuture<Void> running;
  private volatile boolean stopping;
  private volatile long longestPauseNanos;

  /** {@code insert} adds one row to a table with an AUTO_INCREMENT key. */
  public Application(MySqlServer server, String database, String insert) {
    this(server, database, insert, USER, "");
  }

  /** Logs in by an account that the caller has made. */
  public Application(
      MySqlServer server, String database, String insert, String user, String password) {
    this.insert = insert;
    this.user = user;
    this.password = password;
    try {
      Files.writeString(address, server.port() + " " + database);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    running =
        CompletableFuture.runAsync(this::work, task -> new Thread(task, "application").start());
  }

  /** The application's account has no privilege that overrides read_only. */
  public static void createAccount(MySqlServer server) {
    server.execute(
        "CREATE USER IF NOT EXISTS " + USER,
        "GRANT SELECT, INSERT, UPDATE, DELETE, EXECUTE ON *.* TO " + USER);
  }

  /** For {@code --switch-command}. */
  public String switchCommand(String database) {
    return "echo $LOCKSTEP_NEW_PORT %s > '%2$s.new' && mv '%2$s.new' '%2$s'"
        .formatted(database, address);
  }

  private void work() {
    long lastCommit = System.nanoTime();
    while (!stopping) {
      try {
        List<String> parts = List.of(Files.readString(address).strip().split(" ", -1));
        try (Connection connection =
            DriverManager.getConnection(
                MySqlServer.url(Integer.parseInt(parts.get(0))), user, password)) {
          connection.setCatalog(parts.get(1));
          connection.setAutoCommit(false);
          while (!stopping) {
            write(connection);
            long now = System.nanoTime();
            longestPauseNanos = Math.max(longestPauseNanos, now - lastCommit);
            lastCommit = now;
            LockSupport.parkNanos(Duration.ofMillis(10).toNanos());
          }
        }
      } catch (SQLException e) {
        if (e.getErrorCode() != READ_ONLY
            && e.getErrorCode() != ACCOUNT_LOCKED
            && !Failures.isTransient(e)) {
          throw new IllegalStateException(e);
        }
        LockSupport.parkNanos(Duration.ofMillis(20).toNanos());
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  /** The second row is rolled back, so the counter is always ahead of the table's highest id. */
  private void write(Connection connection) throws SQLException {
    long kept = insert(connection);
    connection.commit();
    acknowledged.add(kept);
    insert(connection);
    connection.rollback();
  }

  private long insert(Connection connection) throws SQLException {
    Queries.execute(connection, insert);
    long id = Long.parseLong(requireNonNull(Queries.string(connection, "SELECT LAST_INSERT_ID()")));
    if (!issued.add(id)) {
      throw new IllegalStateException("Id " + id + " was issued twice");
    }
    return id;
  }

  public void awaitMore(int count) {
    int goal = acknowledged.size() + count;
    Awaitility.await(count + " more writes")
        .pollInSameThread()
        .pollInterval(Duration.ofMillis(20))
        .atMost(Duration.ofMinutes(1))
        .until(
            () -> {
              if (running.isDone()) {
                running.join();
              }
              return acknowledged.size() >= goal;
            });
  }

  /** The ids of the writes that were acknowledged so far. */
  public Set<Long> acknowledged() {
    return Set.copyOf(acknowledged);
  }

  /** The longest time between two commits. */
  public Duration longestPause() {
    return Duration.ofNanos(longestPauseNanos);
  }

  /**
   * Throws unless the query gives the id of every write that was acknowledged. Returns their
   * number.
   */
  public int requireAllIn(MySqlServer server, String query) {
    Set<Long> lost = new TreeSet<>(acknowledged);
    int all = lost.size();
    server.column(query).forEach(id -> lost.remove(Long.valueOf(id)));
    if (!lost.isEmpty()) {
      throw new AssertionError("Acknowledged writes were lost: " + lost);
    }
    return all;
  }

  /** Throws if an id was issued twice. */
  public void stop() {
    stopping = true;
    running.join();
  }

  @Override
  public void close() {
    stop();
  }
}
