package dev.lockstep.admin.accounts;

import com.mysql.cj.exceptions.MysqlErrorNumbers;
import dev.lockstep.admin.accounts.Grant.Batch;
import dev.lockstep.admin.accounts.Grant.Level;
import dev.lockstep.admin.accounts.Grant.Privilege;
import dev.lockstep.common.mysql.Deadlocks;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.table.Names;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.Set;

/**
 * Runs the statements that create and alter a target's accounts. A new account has the role {@link
 * #UNFINISHED} until it has all of its grants, so that a later run may go on with it unasked.
 */
final class AccountWriter {
  static final AccountName UNFINISHED = new AccountName("lockstep_unfinished", "%");

  private static final Set<Integer> NO_SUCH_OBJECT =
      Set.of(
          MysqlErrorNumbers.ER_BAD_DB_ERROR,
          MysqlErrorNumbers.ER_NO_SUCH_TABLE,
          MysqlErrorNumbers.ER_BAD_FIELD_ERROR,
          MysqlErrorNumbers.ER_SP_DOES_NOT_EXIST);

  private final Connection connection;
  private final SuspendedPrivileges suspended;
  private final boolean fenced;

  AccountWriter(Connection connection) throws SQLException {
    this.connection = connection;
    this.suspended = new SuspendedPrivileges(connection);
    this.fenced = suspended.isInForce();
  }

  /** The account stays locked until {@link #setOptions}. */
  void create(Account account) throws SQLException {
    AccountName name = account.name();
    Login login = account.login();
    execute("CREATE ROLE IF NOT EXISTS " + UNFINISHED);
    if (login.isRole()) {
      execute("CREATE ROLE " + name);
      execute("GRANT %s TO %s".formatted(UNFINISHED, name));
    } else {
      // MySQL grants no role to an anonymous account.
      String mark = name.user().isEmpty() ? "" : " DEFAULT ROLE " + UNFINISHED;
      withHash("CREATE USER " + name + identified(login, login.hash()) + mark + " ACCOUNT LOCK");
    }
  }

  void setPassword(AccountName name, Login login) throws SQLException {
    String alter = "ALTER USER " + name;
    if (login.retainedHash().isEmpty()) {
      execute(alter + " DISCARD OLD PASSWORD");
      withHash(alter + identified(login, login.hash()));
    } else {
      withHash(alter + identified(login, login.retainedHash()));
      withHash(alter + identified(login, login.hash()) + " RETAIN CURRENT PASSWORD");
    }
  }

  private static String identified(Login login, String hash) {
    return " IDENTIFIED WITH "
        + Names.quote(login.plugin())
        + (hash.isEmpty() ? " AS ''" : " AS 0x" + hash);
  }

  /** A syntax error quotes the statement, so its message and its cause are dropped. */
  private void withHash(String statement) throws SQLException {
    try {
      execute(statement);
    } catch (SQLException e) {
      throw e.getErrorCode() == MysqlErrorNumbers.ER_PARSE_ERROR
          ? new SQLException(
              "The server cannot parse the statement", e.getSQLState(), e.getErrorCode())
          : e;
    }
  }

  void setOptions(Account account) throws SQLException {
    String alter = "ALTER USER " + account.name();
    Login login = account.login();
    if (!account.name().user().isEmpty()) {
      Set<AccountName> roles = account.defaultRoles();
      execute(alter + " DEFAULT ROLE " + (roles.isEmpty() ? "NONE" : AccountName.list(roles)));
    }
    execute(alter + " " + login.options());
    if (login.expired()) {
      execute(alter + " PASSWORD EXPIRE");
    }
    if (!login.attribute().isEmpty()) {
      Queries.execute(
          connection,
          "ALTER USER ?@? ATTRIBUTE ?",
          account.name().user(),
          account.name().host(),
          login.attribute());
    }
  }

  void take(AccountName name, Collection<Grant> grants) throws SQLException {
    List<Batch> batches = Batch.of(grants.stream().filter(grant -> !isSuspended(grant)).toList());
    // Revoking a wider grant takes narrower ones with it, which then could not be revoked.
    for (int i = batches.size() - 1; i >= 0; i--) {
      execute(batches.get(i).take(name));
    }
    for (Grant grant : grants.stream().filter(this::isSuspended).toList()) {
      suspended.forget(grant.what(), name);
    }
  }

  /** Returns false if a grant has to wait for the column or the routine that it is on. */
  boolean give(AccountName name, Collection<Grant> grants) throws SQLException {
    boolean all = true;
    for (Batch batch : Batch.of(grants.stream().filter(grant -> !isSuspended(grant)).toList())) {
      try {
        execute(batch.give(name));
      } catch (SQLException e) {
        if (!NO_SUCH_OBJECT.contains(e.getErrorCode())) {
          throw e;
        } else if (batch.first() instanceof Privilege table && table.level() == Level.TABLE) {
          giveOnAbsent(name, table, batch);
        } else {
          all = false;
        }
      }
    }
    for (Grant grant : grants.stream().filter(this::isSuspended).toList()) {
      suspended.promise(grant.what(), name, grant.grantable());
    }
    return all;
  }

  /** MySQL grants privileges on a table that does not exist only together with CREATE. */
  private void giveOnAbsent(AccountName name, Privilege table, Batch batch) throws SQLException {
    execute("GRANT CREATE, %s TO %s".formatted(batch, name));
    execute("REVOKE CREATE%s FROM %s".formatted(table.on(), name));
  }

  private boolean isSuspended(Grant grant) {
    return fenced && SuspendedPrivileges.MARKS.containsKey(grant.what());
  }

  void finish(AccountName name) throws SQLException {
    execute("REVOKE %s FROM %s".formatted(UNFINISHED, name));
  }

  /** Drops {@link #UNFINISHED} once no account has it. */
  void tidy() throws SQLException {
    String holder = "SELECT 1 FROM mysql.role_edges WHERE FROM_USER = ?";
    if (Queries.string(connection, holder, UNFINISHED.user()) == null) {
      execute("DROP ROLE IF EXISTS " + UNFINISHED);
    }
  }

  private void execute(String statement) throws SQLException {
    Deadlocks.retry(() -> Queries.execute(connection, statement));
  }
}
