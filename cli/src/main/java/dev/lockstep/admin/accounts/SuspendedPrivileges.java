package dev.lockstep.admin.accounts;

import com.mysql.cj.exceptions.MysqlErrorNumbers;
import dev.lockstep.admin.accounts.Grant.Level;
import dev.lockstep.admin.accounts.Grant.Link;
import dev.lockstep.admin.accounts.Grant.Privilege;
import dev.lockstep.common.mysql.Queries;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/**
 * Takes SUPER and CONNECTION_ADMIN, which write in spite of {@code read_only}, from all accounts of
 * a server but its sinks', and gives them back.
 *
 * <p>An account is granted an empty role for each privilege that is taken from it. That record
 * outlasts a restart, follows RENAME USER and DROP USER, and cannot be forged by a sink's account.
 * No statement goes to the binlog, and each step can be repeated.
 *
 * <p>The admin's account loses the privileges too, since a procedure that it has defined would
 * write for any caller. It keeps them in a role that is inactive until SET ROLE, and so do the
 * other accounts that could grant them.
 */
public record SuspendedPrivileges(Connection connection) {
  /** The role in which the admin's account keeps the privileges. */
  public static final AccountName ADMIN_ROLE = role("lockstep_fence");

  /** Marks a sink's account, which has CONNECTION_ADMIN for as long as the others lack it. */
  private static final AccountName WRITER = role("lockstep_fence_writer");

  private static final String SUPER = "SUPER";
  private static final String CONNECTION_ADMIN = "CONNECTION_ADMIN";

  private static final AccountName HAD_SUPER = role("lockstep_fence_super");
  private static final AccountName HAD_CONNECTION_ADMIN = role("lockstep_fence_connection_admin");

  /** The role that stands for each privilege. Its admin option stands for the grant option. */
  static final Map<String, AccountName> MARKS =
      Map.of(SUPER, HAD_SUPER, CONNECTION_ADMIN, HAD_CONNECTION_ADMIN);

  static final List<AccountName> ROLES =
      List.of(ADMIN_ROLE, WRITER, HAD_SUPER, HAD_CONNECTION_ADMIN);

  /** The accounts in which {@link #ADMIN_ROLE} is inactive at login, and is inherited by nobody. */
  private static final String ABLE_TO_ADMINISTER =
      """
      SELECT User, Host FROM mysql.user
      WHERE account_locked = 'N' AND NOT @@activate_all_roles_on_login
        AND (User, Host) NOT IN (SELECT FROM_USER, FROM_HOST FROM mysql.role_edges)
      """;

  private record Holding(AccountName account, String privilege, boolean grantable) {}

  private static AccountName role(String name) {
    return new AccountName(name, "%");
  }

  /**
   * Gives an admin's session the privileges that are suspended from its account, if there are any.
   */
  public void activate() throws SQLException {
    String active = Queries.string(connection, "SELECT CURRENT_ROLE()");
    try {
      execute("SET ROLE " + ("NONE".equals(active) ? "" : active + ", ") + ADMIN_ROLE);
    } catch (SQLException e) {
      if (e.getErrorCode() != MysqlErrorNumbers.ER_ROLE_NOT_GRANTED) {
        throw e;
      }
    }
  }

  /** Whether privileges are suspended on this server. */
  public boolean isInForce() throws SQLException {
    try {
      return !Queries.list(
              connection, "SELECT 1 FROM mysql.user WHERE User = ?", row -> 1, ADMIN_ROLE.user())
          .isEmpty();
    } catch (SQLException e) {
      // An admin that may not read the accounts cannot have suspended anything.
      if (e.getErrorCode() == MysqlErrorNumbers.ER_TABLEACCESS_DENIED_ERROR) {
        return false;
      }
      throw e;
    }
  }

  /** The accounts and roles that {@link #suspend} would take a privilege from. */
  public Set<AccountName> holders() throws SQLException {
    return new TreeSet<>(holdings().stream().map(Holding::account).toList());
  }

  /** The privileges that {@link #suspend} takes, and that the admin must be able to grant. */
  public List<String> privileges() throws SQLException {
    return holdings().stream().anyMatch(holding -> holding.privilege().equals(SUPER))
            || !marked(HAD_SUPER).isEmpty()
        ? List.of(SUPER, CONNECTION_ADMIN)
        : List.of(CONNECTION_ADMIN);
  }

  private List<Holding> holdings() throws SQLException {
    List<AccountName> writers = marked(WRITER).stream().map(Holding::account).toList();
    return granted().stream()
        .filter(holding -> !holding.account().isServersOwn())
        .filter(holding -> !holding.account().equals(ADMIN_ROLE))
        .filter(
            holding -> holding.privilege().equals(SUPER) || !writers.contains(holding.account()))
        .toList();
  }

  private List<Holding> granted() throws SQLException {
    return Queries.list(
        connection,
        """
        SELECT User, Host, 'SUPER', FALSE FROM mysql.user WHERE Super_priv = 'Y' UNION ALL
        SELECT USER, HOST, 'CONNECTION_ADMIN', WITH_GRANT_OPTION = 'Y' FROM mysql.global_grants
        WHERE PRIV = 'CONNECTION_ADMIN'
        """,
        row -> new Holding(AccountName.read(row, 1), row.getString(3), row.getBoolean(4)));
  }

  private List<Holding> marked(AccountName role) throws SQLException {
    String privilege = role.equals(HAD_SUPER) ? SUPER : CONNECTION_ADMIN;
    return Queries.list(
        connection,
        "SELECT TO_USER, TO_HOST, WITH_ADMIN_OPTION = 'Y' FROM mysql.role_edges WHERE FROM_USER ="
            + " ?",
        row -> new Holding(AccountName.read(row, 1), privilege, row.getBoolean(3)),
        role.user());
  }

  /** Whether {@link #suspend} has nothing left to do. */
  public boolean isComplete(Collection<String> sinkUsers) throws SQLException {
    return holdings().isEmpty()
        && granted().stream().map(Holding::account).toList().containsAll(accountsOf(sinkUsers));
  }

  /** Leaves only the accounts with these user names able to write under {@code read_only}. */
  public void suspend(Collection<String> sinkUsers) throws SQLException {
    if (isComplete(sinkUsers)) {
      return;
    }
    List<Holding> holdings = holdings();
    unlogged(
        () -> {
          execute("CREATE ROLE IF NOT EXISTS " + AccountName.list(ROLES));
          keepForAdmin(holdings);
          for (Holding holding : holdings) {
            execute(mark(holding.privilege(), holding.account(), holding.grantable()));
            execute("REVOKE %s ON *.* FROM %s".formatted(holding.privilege(), holding.account()));
          }
          for (AccountName sink : accountsOf(sinkUsers)) {
            execute("GRANT %s TO %s".formatted(WRITER, sink));
            execute("GRANT CONNECTION_ADMIN ON *.* TO " + sink);
          }
        });
  }

  /** Gives an account one of the privileges only once the server is opened again. */
  void promise(String privilege, AccountName account, boolean grantable) throws SQLException {
    unlogged(() -> execute(mark(privilege, account, grantable)));
  }

  /** Undoes {@link #promise}. */
  void forget(String privilege, AccountName account) throws SQLException {
    unlogged(() -> execute("REVOKE %s FROM %s".formatted(MARKS.get(privilege), account)));
  }

  /** An account's grants as they will be once the server is opened again. */
  static Set<Grant> asIfRestored(Set<Grant> grants) {
    Set<Grant> restored = new HashSet<>(grants);
    if (grants.contains(new Link(Level.ROLE, WRITER, false))) {
      restored.remove(Privilege.dynamic(CONNECTION_ADMIN, false));
    }
    for (Grant grant : grants) {
      if (grant instanceof Link link && ROLES.contains(link.other())) {
        restored.remove(link);
        if (link.other().equals(HAD_SUPER)) {
          restored.add(Privilege.of(Level.GLOBAL, SUPER, ""));
        } else if (link.other().equals(HAD_CONNECTION_ADMIN)) {
          restored.add(Privilege.dynamic(CONNECTION_ADMIN, link.grantable()));
        }
      }
    }
    return restored;
  }

  private static String mark(String privilege, AccountName account, boolean grantable) {
    return "GRANT %s TO %s%s"
        .formatted(MARKS.get(privilege), account, grantable ? " WITH ADMIN OPTION" : "");
  }

  private void keepForAdmin(List<Holding> holdings) throws SQLException {
    Set<AccountName> admins =
        new TreeSet<>(
            Queries.list(connection, ABLE_TO_ADMINISTER, row -> AccountName.read(row, 1)));
    admins.retainAll(holdings.stream().filter(Holding::grantable).map(Holding::account).toList());
    admins.add(AccountName.current(connection));
    execute(
        "GRANT %s ON *.* TO %s WITH GRANT OPTION"
            .formatted(String.join(", ", privileges()), ADMIN_ROLE));
    execute("GRANT %s TO %s".formatted(ADMIN_ROLE, AccountName.list(admins)));
    activate();
  }

  /** Puts every account back as it was. The server must not be {@code super_read_only}. */
  public void restore() throws SQLException {
    if (!isInForce()) {
      return;
    }
    unlogged(
        () -> {
          for (Holding sink : marked(WRITER)) {
            execute("REVOKE CONNECTION_ADMIN ON *.* FROM " + sink.account());
          }
          for (AccountName role : MARKS.values()) {
            for (Holding holding : marked(role)) {
              execute(
                  "GRANT %s ON *.* TO %s%s"
                      .formatted(
                          holding.privilege(),
                          holding.account(),
                          holding.grantable() ? " WITH GRANT OPTION" : ""));
            }
          }
          execute("DROP ROLE IF EXISTS " + AccountName.list(ROLES));
          execute("SET ROLE DEFAULT");
        });
  }

  /**
   * The user names whose open sessions may still have the privileges: by their own account, by a
   * role, or as a proxy.
   */
  public Set<String> formerUsers() throws SQLException {
    Set<String> users = new TreeSet<>();
    MARKS.values().forEach(role -> users.add(role.user()));
    holders().forEach(holder -> users.add(holder.user()));
    List<Map.Entry<String, String>> edges =
        Queries.list(
            connection,
            """
            SELECT FROM_USER, TO_USER FROM mysql.role_edges UNION
            SELECT Proxied_user, User FROM mysql.proxies_priv UNION
            SELECT role.User, anyone.User FROM mysql.user role, mysql.user anyone
            WHERE role.User <> '' AND INSTR(@@mandatory_roles, role.User)
            """,
            row -> Map.entry(row.getString(1), row.getString(2)));
    for (int known = 0; known < users.size(); ) {
      known = users.size();
      edges.stream()
          .filter(edge -> users.contains(edge.getKey()))
          .forEach(edge -> users.add(edge.getValue()));
    }
    return users;
  }

  private List<AccountName> accountsOf(Collection<String> users) throws SQLException {
    List<AccountName> accounts =
        new ArrayList<>(
            Queries.list(
                connection, "SELECT User, Host FROM mysql.user", row -> AccountName.read(row, 1)));
    accounts.removeIf(account -> !users.contains(account.user()));
    return accounts;
  }

  private interface Statements {
    void run() throws SQLException;
  }

  /** Keeps the statements from the server's replicas, and leaves its position as it is. */
  private void unlogged(Statements statements) throws SQLException {
    execute("SET SESSION sql_log_bin = OFF");
    try {
      statements.run();
    } finally {
      execute("SET SESSION sql_log_bin = ON");
    }
  }

  private void execute(String statement) throws SQLException {
    Queries.execute(connection, statement);
  }
}
