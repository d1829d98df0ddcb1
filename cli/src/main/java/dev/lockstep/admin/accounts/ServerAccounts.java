package dev.lockstep.admin.accounts;

import dev.lockstep.admin.accounts.Grant.Level;
import dev.lockstep.admin.accounts.Grant.Privilege;
import dev.lockstep.common.mysql.Grants;
import dev.lockstep.common.mysql.Queries;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.List;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;

/**
 * One server's accounts, as they were when it was read.
 *
 * @param activatesAllRoles whether a session begins with all of its account's roles
 */
record ServerAccounts(
    Connection connection,
    NavigableMap<AccountName, Account> accounts,
    Dialect dialect,
    boolean activatesAllRoles) {
  static ServerAccounts read(Connection connection) throws SQLException {
    return new ServerAccounts(
        connection,
        GrantTables.read(connection),
        Dialect.read(connection),
        "1".equals(Queries.string(connection, "SELECT @@activate_all_roles_on_login")));
  }

  boolean has(AccountName name) {
    return accounts.containsKey(name);
  }

  /** These accounts, and all that they reach by links of these levels. */
  List<Account> reachedFrom(Collection<AccountName> names, Level... levels) {
    Set<AccountName> reached = new TreeSet<>();
    Deque<AccountName> left = new ArrayDeque<>(names);
    while (!left.isEmpty()) {
      Account account = accounts.get(left.pop());
      if (account != null && reached.add(account.name())) {
        List.of(levels).forEach(level -> left.addAll(account.linked(level)));
      }
    }
    return reached.stream().map(accounts::get).toList();
  }

  private Collection<AccountName> activeRoles(Account account) {
    return activatesAllRoles ? account.linked(Level.ROLE) : account.defaultRoles();
  }

  /** What a session of the account has at its login, and a stored object that runs as it. */
  Set<Grant> atLogin(Account account) {
    Set<Grant> grants =
        reachedFrom(activeRoles(account), Level.ROLE).stream()
            .flatMap(role -> role.grants().stream())
            .collect(Collectors.toSet());
    grants.addAll(account.grants());
    return grants;
  }

  /** The same as {@link #atLogin}, in a form that knows how the levels add up. */
  Grants effective(Account account) throws SQLException {
    return Grants.of(connection, account.name().toString(), AccountName.list(activeRoles(account)));
  }

  /** Those of the grants that the account has neither itself, nor by a role or a wider grant. */
  List<Grant> lacking(Account account, Collection<? extends Grant> grants) throws SQLException {
    Set<Grant> held = atLogin(account);
    List<Grant> others =
        grants.stream()
            .filter(grant -> !held.contains(grant) && !held.contains(grant.withGrantOption()))
            .map(Grant.class::cast)
            .toList();
    if (others.isEmpty()) {
      return others;
    }
    Grants effective = effective(account);
    return others.stream()
        .filter(grant -> !(grant instanceof Privilege privilege && covers(effective, privilege)))
        .toList();
  }

  private boolean covers(Grants effective, Privilege privilege) {
    String name = privilege.name();
    return !name.equals("GRANT OPTION")
        && switch (privilege.level()) {
          case DATABASE -> effective.has(name, dialect.literal(privilege.database()));
          case TABLE, COLUMN -> effective.hasOnTable(name, privilege.object());
          case FUNCTION, PROCEDURE -> effective.has(name, privilege.database());
          default -> false;
        };
  }
}
