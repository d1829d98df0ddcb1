package dev.lockstep.admin.accounts;

import dev.lockstep.common.mysql.DatabasePattern;
import dev.lockstep.common.mysql.Queries;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/**
 * What one server makes of a GRANT or a CREATE USER.
 *
 * @param privileges the privileges that its version and its components know
 * @param plugins its active authentication plugins
 * @param wildcards whether % and _ in a grant on a database are wildcards, as they are unless
 *     {@code partial_revokes} is on
 * @param databases its databases, other than MySQL's own
 */
record Dialect(
    Set<String> privileges, Set<String> plugins, boolean wildcards, Set<String> databases) {
  static Dialect read(Connection connection) throws SQLException {
    return new Dialect(
        Set.copyOf(
            Queries.list(
                connection, "SHOW PRIVILEGES", row -> row.getString(1).toUpperCase(Locale.ROOT))),
        names(
            connection,
            "SELECT PLUGIN_NAME FROM information_schema.PLUGINS"
                + " WHERE PLUGIN_TYPE = 'AUTHENTICATION' AND PLUGIN_STATUS = 'ACTIVE'"),
        !"1".equals(Queries.string(connection, "SELECT 0 /*!80016 + @@partial_revokes */")),
        names(
            connection,
            "SELECT SCHEMA_NAME FROM information_schema.SCHEMATA WHERE SCHEMA_NAME NOT IN"
                + " ('mysql', 'sys', 'performance_schema', 'information_schema')"));
  }

  private static Set<String> names(Connection connection, String query) throws SQLException {
    return Set.copyOf(Queries.list(connection, query, row -> row.getString(1)));
  }

  /** This server's names for a privilege of another version; none if it has no such privilege. */
  List<String> namesOf(String privilege) {
    if (privileges.contains(privilege)) {
      return List.of(privilege);
    }
    // MySQL 8.2 has split one privilege into two.
    return switch (privilege) {
      case "SET_USER_ID" -> List.of("SET_ANY_DEFINER", "ALLOW_NONEXISTENT_DEFINER");
      case "SET_ANY_DEFINER" -> List.of("SET_USER_ID");
      default -> List.of();
    };
  }

  DatabasePattern pattern(String granted) {
    return new DatabasePattern(granted, wildcards);
  }

  /** The database whose name a grant spells out, if wildcards are read as themselves. */
  String literal(String granted) {
    return pattern(granted).literal();
  }

  /** How a grant names this database and no other. */
  String exactly(String database) {
    return wildcards ? DatabasePattern.escaped(database) : database;
  }
}
