package dev.lockstep.source.server;

import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.config.Preflight;
import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.mysql.Grants;
import dev.lockstep.common.mysql.Problem;
import dev.lockstep.common.mysql.Sessions;
import dev.lockstep.common.state.StateDatabases;
import dev.lockstep.common.state.StateTable;
import dev.lockstep.common.table.DatabaseList;
import dev.lockstep.common.table.NamedTables;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.table.TableFilter;
import dev.lockstep.common.table.TableId;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Checks that the account may read all that is captured. MySQL does not list the tables and columns
 * that an account has no privilege on, so they would be left out without an error.
 */
public final class ReadAccess {
  private static final Logger LOG = LoggerFactory.getLogger(ReadAccess.class);
  private static final long PERIOD_MILLIS = 10_000;

  private ReadAccess() {}

  /** Throws once a grant has been revoked, or a state database has got another table. */
  public static void watch(ConnectionPool pool, Sessions sessions, TableFilter scope)
      throws InterruptedException {
    while (true) {
      Thread.sleep(PERIOD_MILLIS);
      // A new connection each time, since an open session keeps revoked global privileges and
      // roles.
      try (ConnectionPool.Lease room = pool.roomForAnother();
          Connection connection = sessions.open()) {
        Preflight.require(problems(new Catalog(connection), Grants.of(connection), scope));
        Preflight.require(passedOver(connection, scope));
      } catch (SQLException e) {
        LOG.debug("The grants will be checked again", e);
      }
    }
  }

  /** Refuses to pass over a state database in which an application has tables too. */
  static List<Problem> passedOver(Connection connection, TableFilter scope) throws SQLException {
    List<String> databases = new ArrayList<>(scope.databases().stateDatabases());
    if (!databases.isEmpty()) {
      // One that is no state database any more comes back when the stream gets to that point.
      databases.retainAll(new StateDatabases(connection).names());
    }
    List<TableId> others =
        new Catalog(connection)
            .tables(databases).stream()
                .filter(table -> !StateTable.isNamed(table.name()))
                .filter(scope.in(DatabaseList.named(databases))::matches)
                .toList();
    return others.isEmpty()
        ? List.of()
        : List.of(
            new Problem(
                SourceChecks.DATABASES,
                "No wildcard takes a database that has a sink's checkpoint or table_status table, so other tables there (%d, such as %s) would not be replicated. Name the database in database.include.list and put the sink's tables in table.exclude.list, or move these other tables elsewhere, or add %s to table.exclude.list to leave them out."
                    .formatted(
                        others.size(),
                        others.get(0),
                        TableFilter.patternOfAllIn(others.get(0).database()))));
  }

  public static List<Problem> problems(Catalog catalog, Grants grants, TableFilter scope)
      throws SQLException {
    List<Problem> problems = new ArrayList<>();
    for (String wildcard : scope.databases().wildcards()) {
      if (!grants.hasOnAll("SELECT", wildcard)) {
        problems.add(
            new Problem(
                Endpoint.USER,
                "The account lacks SELECT on all that '%s' can match, so MySQL may hide databases that should be replicated. Name each database in database.include.list, or run:"
                    .formatted(wildcard),
                grants.statementForAll(List.of("SELECT"), wildcard)));
      }
    }
    Set<String> databases = new LinkedHashSet<>(scope.databases().names());
    // A narrower grant or a partial revoke overrides the grant for a wildcard.
    Stream.concat(catalog.databases(scope.databases()).stream(), grants.databases().stream())
        .filter(scope::takesByWildcard)
        .forEach(databases::add);
    for (String database : databases) {
      if (grants.has("SELECT", database)) {
        continue;
      }
      String grant = grants.statement(List.of("SELECT"), database);
      List<TableId> named = NamedTables.in(database, scope);
      if (named == null) {
        problems.add(
            new Problem(
                Endpoint.USER,
                "The account lacks SELECT on %s.*, so MySQL may hide tables or columns that should be replicated. Name each table in table.include.list and grant SELECT on each, or run:"
                    .formatted(Names.quote(database)),
                grant));
        continue;
      }
      List<TableId> hidden = named.stream().filter(t -> !grants.hasOnTable("SELECT", t)).toList();
      if (!hidden.isEmpty()) {
        problems.add(
            new Problem(
                Endpoint.USER,
                "The account lacks SELECT on the whole of these tables in table.include.list: %s. Grant it on each, or run:"
                    .formatted(hidden),
                grant));
      }
    }
    return problems;
  }
}
