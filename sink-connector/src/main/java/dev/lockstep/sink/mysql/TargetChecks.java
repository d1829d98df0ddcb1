package dev.lockstep.sink.mysql;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.mysql.Grants;
import dev.lockstep.common.mysql.Problem;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.mysql.ServerChecks;
import dev.lockstep.common.mysql.TransientCondition;
import dev.lockstep.common.table.NamedTables;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.table.RenameRules;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.config.SinkConfig;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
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

  /**
   * A renamed database whose tables the filter does not name needs grants on the whole database.
   */
  public static List<Problem> server(Connection connection, SinkConfig config) throws SQLException {
    List<Problem> problems =
        new ArrayList<>(
            ServerChecks.targetVersion(connection.getMetaData().getDatabaseProductVersion()));
    if (!problems.isEmpty()) {
      return problems;
    }
    Grants grants = Grants.of(connection);
    if (isReadOnly(connection)) {
      problems.add(
          new Problem(
              Endpoint.HOSTNAME,
              "The target is read-only. "
                  + Refusal.IF_MANAGED
                  + " Point the sink at a writable server, or run: SET PERSIST read_only = OFF;"));
    }
    problems.addAll(onDatabase(grants, config.stateDatabase(), STATE_PRIVILEGES));
    RenameRules rename = config.selection().rename();
    problems.addAll(onTables(grants, rename.tables().values()));
    rename
        .databases()
        .forEach(
            (source, target) -> {
              List<TableId> named = NamedTables.in(source, config.selection().filter());
              if (named != null) {
                problems.addAll(onTables(grants, named.stream().map(rename::apply).toList()));
              } else {
                problems.addAll(onDatabase(grants, target, TABLE_PRIVILEGES));
              }
            });
    return problems;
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
        "The account lacks %s on %s. Run this on the target: %s"
            .formatted(String.join(", ", privileges), object, grant));
  }

  /** For a task, a read-only target is a switchover that will end. */
  static void requireWritable(Connection connection) throws SQLException {
    if (isReadOnly(connection)) {
      throw new TransientCondition(
          "it is read-only; if that is not a switchover, point database.hostname at a writable"
              + " server");
    }
  }

  private static boolean isReadOnly(Connection connection) throws SQLException {
    if (!"0".equals(Queries.string(connection, "SELECT @@super_read_only OR @@innodb_read_only"))) {
      return true;
    }
    return "1".equals(Queries.string(connection, "SELECT @@read_only"))
        && !writesAnyway(Grants.of(connection));
  }

  private static boolean writesAnyway(Grants grants) {
    return grants.has("CONNECTION_ADMIN", null) || grants.has("SUPER", null);
  }
}
