package dev.lockstep.source.server;

import dev.lockstep.common.config.Preflight;
import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.mysql.Grants;
import dev.lockstep.common.mysql.Problem;
import dev.lockstep.common.mysql.Sessions;
import dev.lockstep.common.table.NamedTables;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.table.TableFilter;
import dev.lockstep.common.table.TableId;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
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

  /** Throws once a grant has been revoked. */
  public static void watch(ConnectionPool pool, Sessions sessions, TableFilter scope)
      throws InterruptedException {
    while (true) {
      Thread.sleep(PERIOD_MILLIS);
      // A new connection each time, since an open session keeps revoked global privileges and
      // roles.
      try (ConnectionPool.Lease room = pool.roomForAnother();
          Connection connection = sessions.open()) {
        Preflight.require(problems(Grants.of(connection), scope));
      } catch (SQLException e) {
        LOG.debug("The grants will be checked again", e);
      }
    }
  }

  static List<Problem> problems(Grants grants, TableFilter scope) {
    List<Problem> problems = new ArrayList<>();
    for (String database : scope.databases()) {
      if (grants.has("SELECT", database)) {
        continue;
      }
      String grant = grants.statement(List.of("SELECT"), database);
      List<TableId> named = NamedTables.in(database, scope);
      if (named == null) {
        problems.add(
            new Problem(
                Endpoint.USER,
                "The account lacks SELECT on %s.*, so MySQL may hide tables or columns that should be replicated. Name each table in table.include.list and grant SELECT on each, or run: %s"
                    .formatted(Names.quote(database), grant)));
        continue;
      }
      List<TableId> hidden = named.stream().filter(t -> !grants.hasOnTable("SELECT", t)).toList();
      if (!hidden.isEmpty()) {
        problems.add(
            new Problem(
                Endpoint.USER,
                "The account lacks SELECT on the whole of these tables in table.include.list: %s. Grant it on each, or run: %s"
                    .formatted(hidden, grant)));
      }
    }
    return problems;
  }
}
