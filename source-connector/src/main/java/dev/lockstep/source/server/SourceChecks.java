package dev.lockstep.source.server;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.mysql.BinlogStatus;
import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.mysql.Grants;
import dev.lockstep.common.mysql.Problem;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.table.NameCase;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.table.TableFilter;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The source's preflight: does the binlog hold every change, and may the account read it? */
public final class SourceChecks {

  static final String DATABASES = "database.include.list";

  private final Connection connection;
  private final SourceServer server;
  private final Grants grants;
  private final Map<String, String> variables;
  private final List<Problem> problems = new ArrayList<>();

  private SourceChecks(Connection connection) throws SQLException {
    this.connection = connection;
    this.server = new SourceServer(connection);
    this.grants = Grants.of(connection);
    this.variables =
        server.variables(
            "log_bin",
            "binlog_format",
            "binlog_row_image",
            "binlog_row_metadata",
            "binlog_row_value_options",
            "log_replica_updates",
            "log_slave_updates");
  }

  public static List<Problem> run(Connection connection, TableFilter scope) throws SQLException {
    SourceChecks checks = new SourceChecks(connection);
    checks.settings();
    checks.grants(scope);
    checks.problems.addAll(ReadAccess.passedOver(connection, scope));
    if (checks.grants.has("REPLICATION CLIENT", null) || checks.grants.has("SUPER", null)) {
      checks.replica();
      checks.filters(scope);
    }
    if (!checks.server.gtidsOn()) {
      checks.commitLocks();
    }
    return List.copyOf(checks.problems);
  }

  private void settings() {
    if (!"ON".equals(variables.get("log_bin"))) {
      problems.add(new Problem(Endpoint.HOSTNAME, BinlogStatus.NO_BINLOG));
    }
    setting("binlog_format", "ROW", "changes are logged as statements");
    setting("binlog_row_image", "FULL", "rows are logged with columns missing");
    setting("binlog_row_metadata", "FULL", "rows are logged without their columns' names");
    setting("binlog_row_value_options", "", "JSON values are logged in part");
  }

  private void setting(String name, String needed, String otherwise) {
    // A server that has dropped a setting always behaves as needed.
    String actual = variables.getOrDefault(name, needed);
    if (!actual.equalsIgnoreCase(needed)) {
      problems.add(
          new Problem(
              Endpoint.HOSTNAME,
              "The source has %s=%s, so %s. %s Run this, then have its writers reconnect:"
                  .formatted(name, actual, otherwise, Refusal.IF_MANAGED),
              List.of("SET PERSIST %s = '%s';".formatted(name, needed)),
              maySet() ? Problem.Kind.FIXABLE : Problem.Kind.OTHER));
    }
  }

  /** Whoever changes a setting must also be able to tell when it has reached every writer. */
  private boolean maySet() {
    return (grants.has("SYSTEM_VARIABLES_ADMIN", null) || grants.has("SUPER", null))
        && EarlierWriters.areVisibleTo(grants);
  }

  private void grants(TableFilter scope) throws SQLException {
    for (String privilege : List.of("REPLICATION SLAVE", "REPLICATION CLIENT")) {
      if (!grants.has(privilege, null)) {
        problems.add(
            new Problem(
                Endpoint.USER,
                "The account lacks %s on *.*. Run:".formatted(privilege),
                "GRANT %s ON *.* TO %s;".formatted(privilege, grants.account())));
      }
    }
    problems.addAll(ReadAccess.problems(new Catalog(connection), grants, scope));
  }

  private void replica() throws SQLException {
    String name =
        variables.containsKey("log_replica_updates") ? "log_replica_updates" : "log_slave_updates";
    if ("OFF".equals(variables.get(name)) && !server.channels().isEmpty()) {
      problems.add(
          new Problem(
              Endpoint.HOSTNAME,
              "The source is a replica with %s=OFF, so its binlog lacks the changes that it receives. %s Run this, then restart it:"
                  .formatted(name, Refusal.IF_MANAGED),
              "SET PERSIST_ONLY %s = ON;".formatted(name)));
    }
  }

  private record Filters(String only, String ignored) {}

  private void filters(TableFilter scope) throws SQLException {
    NameCase names = new Catalog(connection).nameCase();
    for (Filters filters :
        Queries.list(
            connection,
            BinlogStatus.statusQuery(connection),
            row -> new Filters(row.getString("Binlog_Do_DB"), row.getString("Binlog_Ignore_DB")))) {
      // The server looks at its ignore list only when it has no do list.
      boolean byDoList = !filters.only.isEmpty();
      List<String> listed = List.of((byDoList ? filters.only : filters.ignored).split(","));
      if (byDoList && !scope.databases().wildcards().isEmpty()) {
        problems.add(
            new Problem(
                DATABASES,
                "The source logs changes only to %s, so a wildcard could take databases that it does not log. Name each database, or restart it without binlog-do-db."
                    .formatted(listed)));
      }
      List<String> databases = new ArrayList<>(scope.databases().names());
      listed.stream().map(names::fold).filter(scope::takesByWildcard).forEach(databases::add);
      for (String database : databases) {
        if (listed.stream().map(names::fold).anyMatch(names.fold(database)::equals) != byDoList) {
          problems.add(
              new Problem(
                  DATABASES,
                  "The source does not log changes to %s. Restart it %s=%s."
                      .formatted(
                          Names.quote(database),
                          byDoList ? "with binlog-do-db" : "without binlog-ignore-db",
                          database)));
        }
      }
    }
  }

  private void commitLocks() throws SQLException {
    try {
      CommitLocks.holders(connection);
    } catch (Refusal e) {
      problems.add(
          e.getCause() instanceof SQLException
              ? CommitLocks.denied(grants)
              : CommitLocks.NOT_RECORDED);
    }
  }
}
