package dev.lockstep.common.mysql;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.Refusal;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.UUID;

/** The preflight that source and sink share: can we log in, and is it a MySQL that we support? */
public final class ServerChecks {
  private static final String SUPPORTED =
      " Lockstep needs MySQL 8.0 or later, and not MariaDB. Point database.hostname at such a"
          + " server.";

  private ServerChecks() {}

  @FunctionalInterface
  public interface Checks {
    List<Problem> run(Connection connection) throws SQLException;
  }

  /** Connects and, if that works, runs {@code more}. A silent server is given up after 5 s. */
  public static List<Problem> check(Endpoint endpoint, Checks more) {
    List<Problem> stores = endpoint.tls().problems();
    if (!stores.isEmpty()) {
      return stores;
    }
    try (Connection connection = endpoint.connect(Endpoint.CONNECT_TIMEOUT)) {
      List<Problem> unusable = sessions(connection);
      return unusable.isEmpty() ? more.run(connection) : unusable;
    } catch (SQLException e) {
      return List.of(explain(endpoint, e));
    } catch (Refusal e) {
      return List.of(new Problem(Endpoint.HOSTNAME, String.valueOf(e.getMessage())));
    }
  }

  /** Returns {@code configured}, or the account's own connection limit if that is lower. */
  public static int connectionLimit(Connection connection, int configured) throws SQLException {
    int ofAccount =
        Integer.parseInt(
            requireNonNull(Queries.string(connection, "SELECT @@SESSION.max_user_connections")));
    return ofAccount == 0 ? configured : Math.min(configured, ofAccount);
  }

  /** Both connectors find their own sessions by named locks, and end them with KILL. */
  private static List<Problem> sessions(Connection connection) throws SQLException {
    // ProxySQL answers exactly this query itself, with an id of its own, and passes any other
    // spelling on to the server.
    if (!Objects.equals(
        Queries.string(connection, "SELECT CONNECTION_ID()"),
        Queries.string(connection, "SELECT CONNECTION_ID() + 0"))) {
      return List.of(
          new Problem(
              Endpoint.HOSTNAME,
              "This address is a proxy with connection ids of its own, such as ProxySQL, so"
                  + " Lockstep could not end its stale sessions there. Connect to the server"
                  + " itself, or set fast_forward=1 for this account in ProxySQL's mysql_users."));
    }
    try {
      Queries.execute(
          connection,
          "DO GET_LOCK(?, 0), RELEASE_ALL_LOCKS()",
          "lockstep-check-" + UUID.randomUUID());
      return List.of();
    } catch (SQLException e) {
      if (Failures.isTransient(e)) {
        throw e;
      }
      return List.of(
          new Problem(
              Endpoint.HOSTNAME,
              "The server denies GET_LOCK (%s), by which Lockstep finds its sessions. On XtraDB Cluster, set pxc_strict_mode=MASTER on the one node that the connector uses."
                  .formatted(Failures.describe(e))));
    }
  }

  public static List<Problem> version(Connection connection) throws SQLException {
    return version(connection.getMetaData().getDatabaseProductVersion());
  }

  /** The sink's upserts give the new row an alias, which MySQL accepts from 8.0.19 on. */
  public static List<Problem> targetVersion(String version) {
    return version.matches("8\\.0\\.(1[0-8]|[0-9])([^0-9].*)?")
        ? List.of(
            new Problem(
                Endpoint.HOSTNAME,
                "The target is version %s, and a sink needs MySQL 8.0.19 or later. Upgrade it."
                    .formatted(version)))
        : version(version);
  }

  /** Refuses a server by the version in its greeting. */
  public static void requireVersion(String version) {
    List<Problem> unsupported = version(version);
    if (!unsupported.isEmpty()) {
      throw new Refusal(unsupported.get(0).message());
    }
  }

  private static List<Problem> version(String version) {
    return version.contains("MariaDB") || version.matches("[0-7]\\..*")
        ? List.of(
            new Problem(Endpoint.HOSTNAME, "The server is version " + version + "." + SUPPORTED))
        : List.of();
  }

  /** Describes a failure to connect, on the config key that most likely fixes it. */
  public static Problem explain(Endpoint endpoint, SQLException failure) {
    String server = "MySQL at " + endpoint.address();
    if (Failures.offersNoTls(failure)) {
      return new Problem(Tls.MODE, endpoint.tls().notOffered(endpoint.address()));
    }
    if (Failures.isTls(failure)) {
      return new Problem(
          Tls.MODE,
          ("TLS with %s failed in mode %s: %s. For the server to be verified, its CA"
                  + " must be in database.ssl.truststore.location, and for VERIFY_IDENTITY its"
                  + " certificate must name %s. It must trust the CA of a client certificate.")
              .formatted(
                  server, endpoint.tls().mode(), Failures.rootMessage(failure), endpoint.host()));
    }
    String said = " (" + Failures.describe(failure) + ").";
    return switch (failure.getErrorCode()) {
      case 1045 ->
          new Problem(
                  Endpoint.PASSWORD,
                  server
                      + " refused the login"
                      + said
                      + " Check database.user and database.password. An account with REQUIRE SSL or"
                      + " X509 also needs database.ssl.mode or database.ssl.keystore.location.")
              .as(Problem.Kind.LOGIN_REFUSED);
      case 1130, 1820, 1862, 3118, 3955 ->
          new Problem(
              Endpoint.USER,
              server
                  + " refused the account"
                  + said
                  + " Use CREATE USER or ALTER USER to let it log in from the worker's host.");
      case 3159 ->
          new Problem(
              Tls.MODE,
              server + " accepts only TLS. Set database.ssl.mode to REQUIRED or stricter.");
      case 1193 ->
          new Problem(Endpoint.HOSTNAME, server + " lacks a system variable" + said + SUPPORTED);
      case 0 ->
          new Problem(
                  Endpoint.HOSTNAME,
                  "Cannot reach "
                      + server
                      + said
                      + " Check database.hostname and database.port, and that the server is up and"
                      + " open to the worker.")
              .as(Problem.Kind.UNREACHABLE);
      default -> new Problem(Endpoint.HOSTNAME, server + " could not be checked" + said);
    };
  }
}
