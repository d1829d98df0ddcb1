package dev.lockstep.common.mysql;

import com.mysql.cj.exceptions.MysqlErrorNumbers;
import com.mysql.cj.jdbc.NonRegisteringDriver;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import java.util.Properties;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.Importance;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.config.types.Password;
import org.jspecify.annotations.Nullable;

/**
 * A MySQL server and the account to use on it. Every session is set up here, so that nothing
 * depends on the defaults of the server or of the JVM.
 */
public final class Endpoint {
  public static final String HOSTNAME = "database.hostname";
  public static final String PORT = "database.port";
  public static final String USER = "database.user";
  public static final String PASSWORD = "database.password";

  public static final String LENIENT_SQL_MODE =
      "NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES,NO_ENGINE_SUBSTITUTION";
  public static final String SQL_MODE = "STRICT_ALL_TABLES," + LENIENT_SQL_MODE;

  /** The limit on connecting, and on each step of logging in. */
  public static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(5);

  private static final Duration SOCKET_TIMEOUT = Duration.ofSeconds(60);

  /** The settings of every session. None of them needs a privilege. */
  public static final String SESSION =
      """
      SET NAMES utf8mb4 COLLATE utf8mb4_0900_ai_ci, character_set_results = NULL,
        time_zone = '+00:00', sql_mode = '%s', max_sort_length = 16384, sql_safe_updates = OFF,
        sql_select_limit = 18446744073709551615, max_join_size = 18446744073709551615,
        sql_big_selects = ON, max_execution_time = 0, sql_auto_is_null = OFF,
        sql_quote_show_create = ON, explicit_defaults_for_timestamp = ON, lc_messages = 'en_US',
        net_write_timeout = 86400, wait_timeout = 28800, completion_type = 'NO_CHAIN',
        group_concat_max_len = 4294967295, sql_notes = ON,
        SESSION transaction_isolation = 'REPEATABLE-READ', autocommit = ON
        /*!80030 , show_gipk_in_create_table_and_information_schema = ON */
      """
          .formatted(SQL_MODE);

  /**
   * Matches a host name, an IPv4 address or an IPv6 address, and nothing that has another meaning
   * in a JDBC URL.
   */
  private static final Pattern HOST =
      Pattern.compile("[\\w.-]+|(?=.*:.*:)(?:[\\p{XDigit}:.]+|\\[[\\p{XDigit}:.]+])");

  private final String host;
  private final int port;
  private final String user;
  private final Supplier<Map<String, String>> currentConfig;
  private volatile Password password;
  private volatile boolean hasLoggedIn;
  private final Tls tls;

  private Endpoint(AbstractConfig config, Supplier<Map<String, String>> currentConfig) {
    this.currentConfig = currentConfig;
    host = config.getString(HOSTNAME).replace("[", "").replace("]", "");
    port = config.getInt(PORT);
    user = config.getString(USER);
    Password given = config.getPassword(PASSWORD);
    password = given == null ? new Password("") : given;
    tls = new Tls(config, host);
  }

  public static ConfigDef define(ConfigDef keys) {
    return Tls.define(
        keys.define(
                HOSTNAME,
                ConfigDef.Type.STRING,
                ConfigDef.NO_DEFAULT_VALUE,
                ConfigDef.LambdaValidator.with(Endpoint::checkHost, () -> "a host name or address"),
                Importance.HIGH,
                "The MySQL server's host name or IP address.")
            .define(
                PORT,
                ConfigDef.Type.INT,
                3306,
                ConfigDef.Range.between(1, 65535),
                Importance.HIGH,
                "The MySQL server's port.")
            .define(
                USER,
                ConfigDef.Type.STRING,
                ConfigDef.NO_DEFAULT_VALUE,
                ConfigDef.CompositeValidator.of(
                    new ConfigDef.NonNullValidator(), new ConfigDef.NonEmptyString()),
                Importance.HIGH,
                "The MySQL account to log in as.")
            .define(
                PASSWORD, ConfigDef.Type.PASSWORD, "", Importance.HIGH, "The account's password."));
  }

  public static Endpoint of(AbstractConfig config) {
    return new Endpoint(config, Map::of);
  }

  /**
   * Creates a task's endpoint. {@code currentConfig} asks the config providers again, so that a
   * rotated password is picked up.
   */
  public static Endpoint of(AbstractConfig config, Supplier<Map<String, String>> currentConfig) {
    return new Endpoint(config, currentConfig);
  }

  private static void checkHost(String key, @Nullable Object value) {
    if (value == null || !HOST.matcher(value.toString()).matches()) {
      // The value stays out of the message: a pasted URL may hold a password.
      throw new ConfigException(
          key + " takes a host name or an IP address alone. The port goes in " + PORT + ".");
    }
  }

  public String host() {
    return host;
  }

  public int port() {
    return port;
  }

  public String user() {
    return user;
  }

  boolean allowsTls() {
    return tls.mode() != Tls.Mode.DISABLED;
  }

  Tls tls() {
    return tls;
  }

  public String address() {
    return (host.contains(":") ? '[' + host + ']' : host) + ':' + port;
  }

  /** A session on which a statement fails when the server is silent for 60 seconds. */
  public Connection connect() throws SQLException {
    return connect(SOCKET_TIMEOUT);
  }

  /** A session with its own limit on the server's silence; zero is no limit. */
  public Connection connect(Duration socketTimeout) throws SQLException {
    Connection connection = logIn();
    try {
      ServerChecks.requireVersion(connection.getMetaData().getDatabaseProductVersion());
      Queries.execute(connection, SESSION);
      connection.setNetworkTimeout(Runnable::run, Math.toIntExact(socketTimeout.toMillis()));
      return connection;
    } catch (SQLException | RuntimeException e) {
      connection.abort(Runnable::run);
      throw e;
    }
  }

  private Connection logIn() throws SQLException {
    for (boolean first = true; ; first = false) {
      Password tried = password;
      try {
        Connection connection =
            new NonRegisteringDriver()
                .connect("jdbc:mysql://" + address() + "/", driverProperties());
        hasLoggedIn = true;
        return connection;
      } catch (SQLException e) {
        SQLException failure = afterFailedLogin(e);
        if (!first || tried.equals(password)) {
          throw failure;
        }
      }
    }
  }

  /**
   * Reads the password again if the server has refused it. Returns the failure to throw, which is
   * transient for an account that has logged in before: the server and the config provider do not
   * get a new password at the same moment.
   */
  private SQLException afterFailedLogin(SQLException failure) {
    if (Failures.offersNoTls(failure)) {
      return new SQLException(tls.notOffered(address()), failure.getSQLState(), failure);
    }
    if (failure.getErrorCode() != MysqlErrorNumbers.ER_ACCESS_DENIED_ERROR) {
      return failure;
    }
    try {
      String current = currentConfig.get().get(PASSWORD);
      password = current == null ? password : new Password(current.trim());
    } catch (KafkaException e) {
      return new TransientCondition(
          "the login was refused, and the config provider cannot be read for a new password");
    }
    return hasLoggedIn ? new TransientCondition(failure) : failure;
  }

  /** Connector/J's settings for this endpoint, the password among them. */
  Properties driverProperties() {
    Properties driver = new Properties();
    driver.setProperty("user", user);
    driver.setProperty("password", password.value());
    driver.setProperty("connectTimeout", Long.toString(CONNECT_TIMEOUT.toMillis()));
    driver.setProperty("socketTimeout", Long.toString(CONNECT_TIMEOUT.toMillis()));
    driver.setProperty("tcpKeepAlive", "true");
    driver.setProperty("characterEncoding", "UTF-8");
    driver.setProperty("connectionTimeZone", "UTC");
    // The driver picks its way of escaping strings from the mode that it finds while connecting.
    driver.setProperty("sessionVariables", "sql_mode='" + SQL_MODE + "'");
    // Without this, the driver lowers net_write_timeout for each streamed result.
    driver.setProperty("netTimeoutForStreamingResults", "0");
    // Without this, the driver asks the server before each write whether the session is read-only.
    driver.setProperty("readOnlyPropagatesToServer", "false");
    // Without this, the driver reads from the TLS socket twice for each row of a result.
    driver.setProperty("useUnbufferedInput", "false");
    driver.setProperty("useReadAheadInput", "false");
    // caching_sha2_password needs the server's RSA key where there is no TLS.
    driver.setProperty("allowPublicKeyRetrieval", "true");
    LocalInfile.configure(driver);
    driver.setProperty("allowMultiQueries", "false");
    driver.setProperty("useAffectedRows", "false");
    driver.setProperty("tinyInt1isBit", "false");
    driver.setProperty("yearIsDateType", "false");
    driver.setProperty("connectionAttributes", "program_name:lockstep");
    tls.configure(driver);
    return driver;
  }

  @Override
  public String toString() {
    return address();
  }
}
