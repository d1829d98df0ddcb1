package dev.lockstep.source.server;

import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.ddl.SessionSettings;
import dev.lockstep.common.mysql.Grants;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.table.TableId;
import java.sql.Connection;
import java.sql.SQLException;
import java.text.Normalizer;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What the source shows of its views, stored functions and triggers, through which a statement can
 * write to any table.
 */
public final class StoredPrograms {
  private static final String OF_TABLE =
      "SELECT TABLE_TYPE FROM information_schema.TABLES WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ?";
  private static final String TRIGGERS_ARE_LISTED =
      """
      SELECT 1 FROM performance_schema.setup_objects
      WHERE OBJECT_TYPE = 'TRIGGER' AND OBJECT_SCHEMA = '%' AND OBJECT_NAME = '%' AND ENABLED = 'YES'
        AND (SELECT VARIABLE_VALUE FROM performance_schema.global_status WHERE VARIABLE_NAME = 'Performance_schema_program_lost') = '0'
        AND (SELECT VARIABLE_VALUE FROM performance_schema.global_status WHERE VARIABLE_NAME = 'Uptime') >= UNIX_TIMESTAMP() - ?
      """;
  private static final String LOADED_TRIGGERS =
      "SELECT 1 FROM performance_schema.events_statements_summary_by_program WHERE OBJECT_TYPE ="
          + " 'TRIGGER' AND OBJECT_SCHEMA = ? LIMIT 1";

  private final Grants grants;
  private final Set<String> functions;
  private final Set<String> views;

  public StoredPrograms(Connection connection) throws SQLException {
    grants = Grants.of(connection);
    functions =
        names(
            connection,
            "SELECT ROUTINE_SCHEMA, ROUTINE_NAME FROM information_schema.ROUTINES WHERE"
                + " ROUTINE_TYPE = 'FUNCTION' AND ROUTINE_SCHEMA <> 'sys'");
    views =
        names(
            connection,
            "SELECT TABLE_SCHEMA, TABLE_NAME FROM information_schema.VIEWS WHERE TABLE_SCHEMA <>"
                + " 'sys'");
  }

  private static Set<String> names(Connection connection, String query) throws SQLException {
    return Set.copyOf(
        Queries.list(
            connection, query, row -> key(new TableId(row.getString(1), row.getString(2)))));
  }

  /** Routines' names match whatever their case and accents. */
  private static String key(TableId name) {
    return Normalizer.normalize(name.toString(), Normalizer.Form.NFD)
        .toLowerCase(Locale.ROOT)
        .replaceAll("\\P{ASCII}", "");
  }

  /** How a statement with these calls and names may run a stored function; null if it cannot. */
  public @Nullable String functionIn(Set<TableId> calls, Set<TableId> names) {
    if (!grants.has("SELECT", null)) {
      return "the account cannot see the server's stored functions and views, which takes GRANT"
          + " SELECT ON *.* TO "
          + grants.account();
    }
    Optional<String> called =
        calls.stream()
            .filter(call -> functions.contains(key(call)))
            .findAny()
            .map(call -> "it calls the stored function " + call);
    return called
        .or(
            () ->
                names.stream()
                    .filter(name -> !functions.isEmpty() && views.contains(key(name)))
                    .findAny()
                    .map(
                        view ->
                            "it reads the view %s, which may call a stored function"
                                .formatted(view)))
        .orElse(null);
  }

  /** How a session's write to this name may have changed another table; null if it cannot have. */
  public @Nullable String reachOf(Connection connection, TableId table, SessionSettings session)
      throws SQLException {
    String type = Queries.string(connection, OF_TABLE, table.database(), table.name());
    if (type == null) {
      // No other session can see a temporary table.
      return session.usedTemporaryTable()
          ? null
          : "it writes to %s, which is gone, so its triggers are unknown".formatted(table);
    } else if (!type.equals("BASE TABLE")) {
      return "it writes to the view " + table;
    } else if (grants.hasOnTable("TRIGGER", table)) {
      return new Catalog(connection).triggers(table).isEmpty()
          ? null
          : "it writes to %s, which has a trigger".formatted(table);
    }
    // Without that privilege, performance_schema still lists each trigger that has run since the
    // server's start, but not its table.
    boolean none =
        Queries.string(connection, TRIGGERS_ARE_LISTED, session.timestampSeconds()) != null
            && Queries.string(connection, LOADED_TRIGGERS, table.database()) == null;
    return none
        ? null
        : "it writes to %1$s, which may have a trigger. If it has none, let the account see that and restart the task: GRANT TRIGGER ON %1$s TO %2$s"
            .formatted(table, grants.account());
  }
}
