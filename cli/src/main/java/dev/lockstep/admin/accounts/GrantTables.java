package dev.lockstep.admin.accounts;

import dev.lockstep.admin.accounts.Grant.Level;
import dev.lockstep.admin.accounts.Grant.Link;
import dev.lockstep.admin.accounts.Grant.Privilege;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.table.TableId;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Reads a server's accounts from the tables of the {@code mysql} database. They come as they are
 * without a fence: what is {@linkplain SuspendedPrivileges suspended} counts as granted, and
 * Lockstep's roles are left out.
 */
final class GrantTables {
  /** The names in the tables that are not the privileges' own. */
  private static final Map<String, String> ABBREVIATED =
      Map.of(
          "GRANT", "GRANT OPTION",
          "SHOW DB", "SHOW DATABASES",
          "CREATE TMP TABLE", "CREATE TEMPORARY TABLES",
          "REPL SLAVE", "REPLICATION SLAVE",
          "REPL CLIENT", "REPLICATION CLIENT");

  /** MySQL keeps a grant on a column that was dropped, but does not let it be given again. */
  private static final String COLUMNS =
      """
      SELECT User, Host, 'COLUMN', Column_priv, Db, Table_name, LOWER(Column_name)
      FROM mysql.columns_priv p WHERE EXISTS (SELECT 1 FROM information_schema.COLUMNS c
        WHERE CAST(c.TABLE_SCHEMA AS BINARY) = p.Db AND CAST(c.TABLE_NAME AS BINARY) = p.Table_name
          AND CAST(LOWER(c.COLUMN_NAME) AS BINARY) = LOWER(p.Column_name))
      """;

  private static final String TABLES =
      "SELECT User, Host, 'TABLE', Table_priv, Db, Table_name, '' FROM mysql.tables_priv";

  private static final String ROUTINES =
      "SELECT User, Host, Routine_type, Proc_priv, Db, LOWER(Routine_name), ''"
          + " FROM mysql.procs_priv";

  private static final String PARTIAL_REVOKES =
      """
      SELECT User, Host, 'PARTIAL_REVOKE', name, db, '', '' FROM mysql.user,
        JSON_TABLE(User_attributes, '$.Restrictions[*]' COLUMNS (
          db VARCHAR(64) CHARACTER SET utf8mb4 PATH '$.Database',
          NESTED PATH '$.Privileges[*]' COLUMNS (name VARCHAR(64) PATH '$'))) restrictions
      """;

  private final Connection connection;
  private final Map<AccountName, Set<Grant>> grants = new HashMap<>();

  private GrantTables(Connection connection) {
    this.connection = connection;
  }

  static NavigableMap<AccountName, Account> read(Connection connection) throws SQLException {
    GrantTables tables = new GrantTables(connection);
    tables.readGrants();
    Map<AccountName, Set<AccountName>> defaults = new HashMap<>();
    Queries.list(
            connection,
            "SELECT USER, HOST, DEFAULT_ROLE_USER, DEFAULT_ROLE_HOST FROM mysql.default_roles",
            row -> Map.entry(AccountName.read(row, 1), AccountName.read(row, 3)))
        .forEach(
            row ->
                defaults
                    .computeIfAbsent(row.getKey(), unused -> new HashSet<>())
                    .add(row.getValue()));
    NavigableMap<AccountName, Account> accounts = new TreeMap<>();
    Login.readAll(connection)
        .forEach(
            (name, login) -> {
              if (!SuspendedPrivileges.ROLES.contains(name)
                  && !name.equals(AccountWriter.UNFINISHED)) {
                accounts.put(
                    name, tables.account(name, login, defaults.getOrDefault(name, Set.of())));
              }
            });
    return accounts;
  }

  /** The grants on the function and the procedure of this name. */
  static Map<AccountName, Set<Grant>> onRoutine(Connection connection, TableId routine)
      throws SQLException {
    GrantTables tables = new GrantTables(connection);
    tables.add(
        ROUTINES + " WHERE Db = ? AND Routine_name = ?",
        GrantTables::listed,
        routine.database(),
        routine.name());
    return tables.grants;
  }

  private Account account(AccountName name, Login login, Set<AccountName> defaultRoles) {
    Set<Grant> held = SuspendedPrivileges.asIfRestored(grants.getOrDefault(name, Set.of()));
    boolean unfinished = held.remove(new Link(Level.ROLE, AccountWriter.UNFINISHED, false));
    Account account = new Account(name, login, held, Set.of(), unfinished);
    // A default role that is not granted has no effect.
    Set<AccountName> active = new HashSet<>(account.linked(Level.ROLE));
    active.retainAll(defaultRoles);
    return account.with(held, active);
  }

  private void readGrants() throws SQLException {
    add("SELECT User, Host, u.* FROM mysql.user u", row -> flagged(row, Level.GLOBAL, ""));
    add(
        "SELECT User, Host, d.* FROM mysql.db d",
        row -> flagged(row, Level.DATABASE, row.getString("Db")));
    add(
        "SELECT USER, HOST, PRIV, WITH_GRANT_OPTION = 'Y' FROM mysql.global_grants",
        row ->
            List.of(
                Privilege.dynamic(row.getString(3).toUpperCase(Locale.ROOT), row.getBoolean(4))));
    for (String query : List.of(PARTIAL_REVOKES, TABLES, COLUMNS, ROUTINES)) {
      add(query, GrantTables::listed);
    }
    add(
        "SELECT User, Host, Proxied_user, Proxied_host, With_grant FROM mysql.proxies_priv",
        row -> List.of(new Link(Level.PROXY, AccountName.read(row, 3), row.getBoolean(5))));
    add(
        "SELECT TO_USER, TO_HOST, FROM_USER, FROM_HOST, WITH_ADMIN_OPTION = 'Y' FROM"
            + " mysql.role_edges",
        row -> List.of(new Link(Level.ROLE, AccountName.read(row, 3), row.getBoolean(5))));
  }

  /** The query's first two columns name the account. */
  private void add(String query, Queries.RowMapper<List<Grant>> mapper, Object... arguments)
      throws SQLException {
    Queries.list(
            connection,
            query,
            row -> Map.entry(AccountName.read(row, 1), mapper.map(row)),
            arguments)
        .forEach(
            row ->
                grants
                    .computeIfAbsent(row.getKey(), unused -> new HashSet<>())
                    .addAll(row.getValue()));
  }

  /** Reads a row that has a column for each privilege. */
  private static List<Grant> flagged(ResultSet row, Level level, String database)
      throws SQLException {
    List<Grant> found = new ArrayList<>();
    for (int i = 1; i <= row.getMetaData().getColumnCount(); i++) {
      String column = row.getMetaData().getColumnLabel(i);
      if (column.endsWith("_priv") && row.getString(i).equals("Y")) {
        found.add(Privilege.of(level, privilege(column.replace("_priv", "")), database));
      }
    }
    return found;
  }

  /** Reads a row that has a list of privileges. */
  private static List<Grant> listed(ResultSet row) throws SQLException {
    Level level = Level.valueOf(row.getString(3));
    TableId object = new TableId(row.getString(5), row.getString(6));
    String column = row.getString(7);
    return Stream.of(row.getString(4).split(",", -1))
        .filter(name -> !name.isEmpty())
        .<Grant>map(name -> new Privilege(level, privilege(name), object, column, false))
        .toList();
  }

  private static String privilege(String stored) {
    String name = stored.toUpperCase(Locale.ROOT).replace('_', ' ');
    return ABBREVIATED.getOrDefault(name, name);
  }
}
