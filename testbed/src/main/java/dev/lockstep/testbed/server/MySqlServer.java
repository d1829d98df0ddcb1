package dev.lockstep.testbed.server;

import dev.lockstep.testbed.process.Child;
import dev.lockstep.testbed.process.Container;
import dev.lockstep.testbed.process.Directories;
import dev.lockstep.testbed.process.Ports;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * A real MySQL server on loopback, with GTIDs, full row metadata and relaxed durability unless its
 * options say otherwise. Root has no password; {@link Account} has the others.
 */
public final class MySqlServer implements AutoCloseable {
  /** An option of the testbed's own: the server can encrypt tables. Not for containers. */
  public static final String KEYRING = "--testbed-keyring";

  /** Begins another such option: a library for LD_PRELOAD follows. */
  public static final String PRELOAD = "--testbed-preload=";

  private static final String DEFAULT_VERSION = "8.4.2";
  private static final String OLDEST_VERSION = "8.0.33";
  private static final AtomicInteger DATABASES = new AtomicInteger();
  private static final List<String> DEFAULTS =
      List.of(
          "--mysqlx=OFF",
          "--log-bin=binlog",
          "--gtid-mode=ON",
          "--enforce-gtid-consistency=ON",
          "--binlog-row-metadata=FULL",
          "--character-set-server=utf8mb4",
          "--max-allowed-packet=256M",
          "--max-connections=500",
          "--innodb-buffer-pool-size=128M",
          "--loose-innodb-redo-log-capacity=32M",
          "--innodb-log-writer-threads=OFF",
          "--innodb-use-native-aio=OFF",
          "--innodb-doublewrite=OFF",
          "--innodb-flush-method=nosync",
          // Every commit reaches the operating system, so it survives a kill of the server.
          "--innodb-flush-log-at-trx-commit=2",
          "--sync-binlog=0");

  private final Launcher launcher;
  private final List<String> options = new ArrayList<>(DEFAULTS);
  private volatile int port = Ports.free();

  private MySqlServer(Launcher launcher, String... extraOptions) {
    this.launcher = launcher;
    options.add("--server-id=" + port);
    options.addAll(List.of(extraOptions));
  }

  /** Starts the version in the system property {@code mysql.version}, or else any. */
  public static MySqlServer start(String... extraOptions) {
    return startVersion(System.getProperty("mysql.version"), extraOptions);
  }

  /** As {@link #start}, but where the testbed picks the version, it picks its oldest. */
  public static MySqlServer startOldest(String... extraOptions) {
    return start(launcher(System.getProperty("mysql.version"), OLDEST_VERSION), extraOptions);
  }

  /** Starts this version; for null, the user's own MySQL if there is one. */
  public static MySqlServer startVersion(@Nullable String version, String... extraOptions) {
    return start(launcher(version, DEFAULT_VERSION), extraOptions);
  }

  private static MySqlServer start(Launcher launcher, String... extraOptions) {
    MySqlServer server = new MySqlServer(launcher, extraOptions);
    try {
      server.launch();
      return server;
    } catch (RuntimeException e) {
      server.close();
      throw e;
    }
  }

  private static Launcher launcher(@Nullable String asked, String fallback) {
    String version = asked == null ? fallback : asked;
    if (Container.isAskedFor()) {
      return new ContainerLauncher(version);
    }
    Optional<Installation> own = asked == null ? Installation.own() : Optional.empty();
    Optional<Installation> local = own.or(() -> Installation.cached(version));
    if (local.isPresent()) {
      return new LocalLauncher(local.get());
    }
    if (Container.engineAnswers()) {
      return new ContainerLauncher(version);
    }
    throw new IllegalStateException(
        "Found no MySQL to run. Install micromamba, which then fetches MySQL "
            + version
            + "; or start a Docker engine; or install MySQL (MariaDB is no substitute), set"
            + " MYSQL_HOME and leave mysql.version unset.");
  }

  public int port() {
    return port;
  }

  public long pid() {
    return launcher.pid();
  }

  public Path dataDirectory() {
    return launcher.dataDirectory();
  }

  /** Connects as root, in utf8mb4. */
  public Connection connect() throws SQLException {
    return DriverManager.getConnection(url(port), "root", "");
  }

  public Connection connect(Account account) throws SQLException {
    return DriverManager.getConnection(url(port), account.user(), account.password());
  }

  /** The JDBC URL, without TLS, of a server or a proxy on this loopback port. */
  public static String url(int port) {
    return "jdbc:mysql://%s:%d/?characterEncoding=UTF-8&sslMode=DISABLED&allowPublicKeyRetrieval=true"
        .formatted(Ports.HOST, port);
  }

  /** Runs the statements in order, in one new session. */
  public void execute(String... statements) {
    try (Connection connection = connect();
        Statement statement = connection.createStatement()) {
      statement.setEscapeProcessing(false);
      for (String sql : statements) {
        statement.execute(sql);
      }
    } catch (SQLException e) {
      throw new IllegalStateException(e.getMessage(), e);
    }
  }

  /** The rows of a query as text, by column label. */
  public List<Map<String, @Nullable String>> query(String sql, Object... parameters) {
    try (Connection connection = connect();
        PreparedStatement statement = connection.prepareStatement(sql)) {
      for (int i = 0; i < parameters.length; i++) {
        statement.setObject(i + 1, parameters[i]);
      }
      ResultSet result = statement.executeQuery();
      List<Map<String, @Nullable String>> rows = new ArrayList<>();
      while (result.next()) {
        Map<String, @Nullable String> row = new LinkedHashMap<>();
        for (int i = 1; i <= result.getMetaData().getColumnCount(); i++) {
          row.put(result.getMetaData().getColumnLabel(i), result.getString(i));
        }
        rows.add(row);
      }
      return rows;
    } catch (SQLException e) {
      throw new IllegalStateException(e.getMessage(), e);
    }
  }

  /** The first column of each row of a query, as text; NULL is {@code "null"}. */
  public List<String> column(String sql, Object... parameters) {
    return query(sql, parameters).stream()
        .map(row -> String.valueOf(row.values().iterator().next()))
        .toList();
  }

  /** The first value of a query that has a row. */
  public String value(String sql, Object... parameters) {
    return column(sql, parameters).get(0);
  }

  public boolean ignoresNameCase() {
    return !value("SELECT @@lower_case_table_names").equals("0");
  }

  /** The names of a database's tables, without its views; in lower case if case is ignored. */
  public List<String> tables(String database) {
    return column(
        "SELECT IF(@@lower_case_table_names, LOWER(table_name), table_name) FROM"
            + " information_schema.tables WHERE table_schema = ? AND table_type = 'BASE TABLE'"
            + " ORDER BY 1",
        database);
  }

  /** Creates a database whose name no other in this JVM has, or starts with. */
  public String freshDatabase() {
    return freshDatabase("");
  }

  /** The same, with a suffix of letters, digits and underscores that says what it is for. */
  public String freshDatabase(String suffix) {
    String name = "db%04d%s".formatted(DATABASES.incrementAndGet(), suffix);
    execute("CREATE DATABASE " + name);
    return name;
  }

  /** Runs SQL through the mysql client, with this database selected. */
  public void script(String database, String sql) {
    Path scratch = Directories.fresh("script");
    try {
      script(database, Files.writeString(scratch.resolve("script.sql"), sql));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    Directories.delete(scratch);
  }

  public void script(String database, Path file) {
    List<String> arguments =
        List.of(
            "--user=root",
            "--default-character-set=utf8mb4",
            "--comments",
            "--max-allowed-packet=256M",
            "--database=" + database);
    launcher.client(port, arguments, file);
  }

  /** A shell command that opens a session as root. */
  public String clientCommand() {
    return "%s -h %s -P %d -u root".formatted(launcher.clientProgram(), Ports.HOST, port);
  }

  /** The same for mysqldump. */
  public String dumpCommand() {
    return clientCommand().replaceFirst("mysql -h", "mysqldump --no-defaults -h");
  }

  /** What mysqldump prints with these arguments, which a shell splits. */
  public String dump(String arguments) {
    Path scratch = Directories.fresh("dump");
    Path file = scratch.resolve("dump.sql");
    Child.start(
            "mysqldump",
            List.of("sh", "-c", dumpCommand() + " " + arguments + " > '" + file + "'"),
            scratch.resolve("dump.log"))
        .awaitSuccess();
    try {
      return Files.readString(file);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** SIGKILL. */
  public void kill() {
    launcher.kill();
  }

  /** SIGSTOP: connections stay open, and nothing answers until {@link #kill}. */
  public void freeze() {
    List<String> command = List.of("sh", "-c", "kill -s STOP " + pid());
    Child.start("kill", command, Directories.fresh("signal").resolve("kill.log")).awaitSuccess();
  }

  /** An orderly shutdown. */
  public void stop() {
    launcher.stop();
  }

  /**
   * Stops the server if it runs, and starts it on the same port and data. The extra options follow
   * those of its first start, and hold until the next restart.
   */
  public void restart(String... extraOptions) {
    restartOn(port, extraOptions);
  }

  public void restartOn(int newPort, String... extraOptions) {
    stop();
    port = newPort;
    launch(extraOptions);
  }

  private void launch(String... extraOptions) {
    List<String> all = new ArrayList<>(options);
    all.addAll(List.of(extraOptions));
    launcher.start(port, all, this::answers);
  }

  private boolean answers() {
    try (Connection connection = connect()) {
      return connection.isValid(0);
    } catch (SQLException e) {
      // An error of the server's own, such as a demand for TLS, shows that it is up.
      return e.getErrorCode() > 0;
    }
  }

  /** Ends the server and deletes its data. Its log stays. */
  @Override
  public void close() {
    launcher.close();
  }
}
