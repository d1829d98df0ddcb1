package dev.lockstep.sink.mysql;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.config.Findings;
import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.mysql.Grants;
import dev.lockstep.common.mysql.Problem;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.mysql.ServerChecks;
import dev.lockstep.common.mysql.TransientCondition;
import dev.lockstep.common.table.NamedTables;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.table.RenameRules;
import dev.lockstep.common.table.TableFilter;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.config.SinkConfig;
import dev.lockstep.sink.config.TableSelection;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/** What the target's server and the sink's account must allow. */
public final class TargetChecks {
  private static final List<String> STATE_PRIVILEGES =
      List.of("SELECT", "INSERT", "UPDATE", "DELETE", "CREATE", "ALTER", "DROP");

  /** Without TRIGGER, MySQL hides the triggers that the sink must refuse. */
  private static final List<String> TABLE_PRIVILEGES =
      Stream.concat(STATE_PRIVILEGES.stream(), Stream.of("INDEX", "REFERENCES", "TRIGGER"))
          .toList();

  private TargetChecks() {}

  /** The checks for a sink that knows of its source only what its own config says. */
  public static List<Problem> server(Connection connection, SinkConfig config) throws SQLException {
    TableFilter unknown = new TableFilter(List.of(), List.of(), List.of());
    return server(connection, config, unknown, List.of()).problems();
  }

  /** The checks for a source that captures this scope, and is known to have these tables. */
  public static Findings server(
      Connection connection, SinkConfig config, TableFilter captured, List<TableId> tables)
      throws SQLException {
    List<Problem> problems =
        new ArrayList<>(
            ServerChecks.targetVersion(connection.getMetaData().getDatabaseProductVersion()));
    if (!problems.isEmpty()) {
      return new Findings(problems, List.of());
    }
    Grants grants = Grants.of(connection);
    readOnly(connection).ifPresent(problems::add);
    problems.addAll(onDatabase(grants, config.stateDatabase(), STATE_PRIVILEGES));
    problems.addAll(onSelection(grants, config.selection(), captured, tables));
    return new Findings(problems, onLaterDatabases(grants, captured));
  }

  /**
   * A database that is renamed, or of which no table is known, needs grants on the whole of it,
   * unless the sink's filter names its tables.
   */
  private static List<Problem> onSelection(
      Grants grants, TableSelection selection, TableFilter captured, List<TableId> tables) {
    RenameRules rename = selection.rename();
    Set<String> databases = new TreeSet<>(captured.databases().names());
    tables.forEach(table -> databases.remove(table.database()));
    databases.addAll(rename.databases().keySet());
    List<TableId> owned = new ArrayList<>(rename.tables().values());
    tables.stream().filter(selection.filter()::matches).map(rename::apply).forEach(owned::add);
    List<Problem> problems = new ArrayList<>();
    for (String database : databases) {
      String target = rename.apply(database);
      List<TableId> named = NamedTables.in(database, selection.filter());
      if (named != null) {
        named.stream().map(rename::apply).forEach(owned::add);
      } else {
        problems.addAll(onDatabase(grants, target, TABLE_PRIVILEGES));
        owned.removeIf(table -> table.database().equals(target));
      }
    }
    problems.addAll(onTables(grants, owned));
    return problems;
  }

  private static List<Problem> onLaterDatabases(Grants grants, TableFilter captured) {
    return captured.databases().wildcards().stream()
        .filter(wildcard -> !TABLE_PRIVILEGES.stream().allMatch(p -> grants.hasOnAll(p, wildcard)))
        .map(
            wildcard ->
                new Problem(
                    Endpoint.USER,
                    "The account may not write to every database that '%s' can match, so a new one would stop the sink until it gets a grant. Run this on the target:"
                        .formatted(wildcard),
                    grants.statementForAll(TABLE_PRIVILEGES, wildcard)))
        .toList();
  }

  /** What the account lacks to own these tables. */
  public static List<Problem> grants(Connection connection, Collection<TableId> tables)
      throws SQLException {
    return onTables(Grants.of(connection), tables);
  }

  /** At most one problem for each database, since one GRANT covers all of its tables. */
  private static List<Problem> onTables(Grants grants, Collection<TableId> tables) {
    Map<String, Problem> problems = new TreeMap<>();
    for (TableId table : new TreeSet<>(tables)) {
      List<String> missing =
          TABLE_PRIVILEGES.stream().filter(p -> !grants.hasOnTable(p, table)).toList();
      if (!missing.isEmpty()) {
        problems.putIfAbsent(
            table.database(),
            lacks(missing, table.toString(), grants.statement(TABLE_PRIVILEGES, table.database())));
      }
    }
    return List.copyOf(problems.values());
  }

  private static List<Problem> onDatabase(Grants grants, String database, List<String> privileges) {
    List<String> missing = privileges.stream().filter(p -> !grants.has(p, database)).toList();
    return missing.isEmpty()
        ? List.of()
        : List.of(
            lacks(missing, Names.quote(database) + ".*", grants.statement(privileges, database)));
  }

  private static Problem lacks(List<String> privileges, String object, String grant) {
    return new Problem(
        Endpoint.USER,
        "The account lacks %s on %s. Run this on the target:"
            .formatted(String.join(", ", privileges), object),
        grant);
  }

  /** For a task, a read-only target is a switchover that will end. */
  static void requireWritable(Connection connection) throws SQLException {
    Optional<Problem> problem = readOnly(connection);
    if (problem.isPresent()) {
      throw new TransientCondition(
          "it is read-only; if that is not a switchover, point database.hostname at a writable"
              + " server, or to keep it as a read_only standby, run there: "
              + String.join(" ", problem.get().statements()).replaceFirst(";$", ""));
    }
  }

  /** This is never FIXABLE, since the server may be a replica, or fenced by a cut-over. */
  private static Optional<Problem> readOnly(Connection connection) throws SQLException {
    if (isOn(connection, "innodb_read_only")) {
      return Optional.of(
          new Problem(
              Endpoint.HOSTNAME,
              "The target is read-only. Point the sink at a writable server, or run this and"
                  + " restart the target:",
              "SET PERSIST_ONLY innodb_read_only = OFF;"));
    }
    List<String> statements = new ArrayList<>();
    if (isOn(connection, "super_read_only")) {
      statements.add("SET PERSIST super_read_only = OFF, PERSIST read_only = ON;");
    }
    if (isOn(connection, "read_only")) {
      Grants grants = Grants.of(connection);
      if (!writesAnyway(grants)) {
        statements.add("GRANT CONNECTION_ADMIN ON *.* TO " + grants.account() + ";");
      }
    }
    String explanation =
        "The target is read-only. Point the sink at a writable server, or open this one with SET PERSIST read_only = OFF; to keep it as a standby that only the sink and admins can write to, run the following instead. %s"
            .formatted(Refusal.IF_MANAGED);
    return statements.isEmpty()
        ? Optional.empty()
        : Optional.of(new Problem(Endpoint.HOSTNAME, explanation, statements, Problem.Kind.OTHER));
  }

  private static boolean isOn(Connection connection, String variable) throws SQLException {
    return "1".equals(Queries.string(connection, "SELECT @@" + variable));
  }

  private static boolean writesAnyway(Grants grants) {
    return grants.has("CONNECTION_ADMIN", null) || grants.has("SUPER", null);
  }
}
