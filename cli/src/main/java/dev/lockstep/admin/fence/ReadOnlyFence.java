package dev.lockstep.admin.fence;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Progress;
import dev.lockstep.admin.accounts.AccountName;
import dev.lockstep.admin.accounts.SuspendedPrivileges;
import dev.lockstep.admin.check.Check;
import dev.lockstep.admin.objects.AdminGrants;
import dev.lockstep.admin.objects.AdminSession;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.mysql.Sessions;
import dev.lockstep.common.table.TableId;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.Set;

/**
 * Fences a whole server with {@code super_read_only}. For a sink it is loosened to {@code
 * read_only}, and the privileges that would pass that are {@linkplain SuspendedPrivileges
 * suspended} from everyone else.
 */
public final class ReadOnlyFence implements Fence {
  private final AdminSession server;
  private final SuspendedPrivileges suspended;
  private String raisedAt = "";

  public ReadOnlyFence(AdminSession server) {
    this.server = server;
    this.suspended = new SuspendedPrivileges(server.connection());
  }

  @Override
  public Check check(AdminGrants grants, Collection<String> sinkUsers) throws SQLException {
    Check check = new Check("The fence will hold on the old side");
    grants.global("SYSTEM_VARIABLES_ADMIN", "CONNECTION_ADMIN", "XA_RECOVER_ADMIN");
    if (!grants.has("SELECT")) {
      return check;
    }
    if (!server.loadsPersistedSettings()) {
      check.warn(
          "%s has persisted_globals_load off, or seems to run with --no-defaults, so it would"
              + " restart without its fence. Start it with read_only=ON from now on.",
          server.address());
    }
    if (hasOtherPrimaries()) {
      check.refuse(
          "Other members of the cluster of %s take writes, and read_only would not stop them. Give"
              + " --fence-command and --unfence-command.",
          server.address());
    }
    if (grants.has("XA_RECOVER_ADMIN") && hasPreparedXa()) {
      check.refuse(openXa());
    }
    if (!sinkUsers.isEmpty()) {
      grants.toSuspend();
      warnOfAccounts(check, sinkUsers);
    }
    return check;
  }

  private boolean hasOtherPrimaries() throws SQLException {
    return server.is(
        """
        EXISTS (SELECT 1 FROM performance_schema.replication_group_members
          WHERE MEMBER_ROLE = 'PRIMARY' AND MEMBER_ID <> @@server_uuid)
        OR EXISTS (SELECT 1 FROM performance_schema.global_status
          WHERE VARIABLE_NAME = 'wsrep_cluster_size' AND VARIABLE_VALUE > 1)
        """);
  }

  private void warnOfAccounts(Check check, Collection<String> sinkUsers) throws SQLException {
    Set<AccountName> holders = suspended.holders();
    holders.removeIf(holder -> sinkUsers.contains(holder.user()));
    if (!holders.isEmpty()) {
      check.warn(
          "While a sink writes to %s, these accounts lose SUPER and CONNECTION_ADMIN there, and"
              + " their open sessions are ended: %s. The admin can write after SET ROLE %s.",
          server.address(), AccountName.list(holders), SuspendedPrivileges.ADMIN_ROLE.user());
    }
    String admin = server.endpoint().user();
    if (sinkUsers.contains(admin) || server.is("@@activate_all_roles_on_login")) {
      check.warn(
          "The fence will not stop user '%s' on %s, nor the procedures that it has defined, since"
              + " %s. The application must use neither.",
          admin,
          server.address(),
          sinkUsers.contains(admin) ? "a sink logs in by it" : "activate_all_roles_on_login is on");
    }
  }

  @Override
  public void raise(Collection<String> sinkUsers) throws SQLException {
    // No account can be altered once the server is super_read_only.
    if (!sinkUsers.isEmpty() && !server.is("@@super_read_only")) {
      suspended.suspend(sinkUsers);
    }
    server.execute("SET GLOBAL super_read_only = ON");
    raisedAt = server.position();
  }

  /** Looks at each stage of an XA transaction before the next, so that none can slip through. */
  @Override
  public void requireHolds() throws SQLException {
    if (!server.is("@@super_read_only")) {
      throw Failure.error(
          "Something has turned super_read_only off on %s. Stop the tool that manages that server"
              + " for the time of the cut-over.",
          server.address());
    } else if (hasActiveXa() || hasPreparedXa()) {
      throw openXa();
    } else if (!server.position().equals(raisedAt)) {
      throw Failure.error(
          "%s has logged a transaction behind its fence, after %s. Find its writer with"
              + " mysqlbinlog, and stop it.",
          server.address(), raisedAt);
    }
  }

  private boolean hasActiveXa() throws SQLException {
    return server.is(
        "EXISTS (SELECT 1 FROM performance_schema.events_transactions_current WHERE STATE ="
            + " 'ACTIVE' AND XID_GTRID IS NOT NULL AND XA_STATE IN ('ACTIVE', 'IDLE'))");
  }

  private boolean hasPreparedXa() throws SQLException {
    return Queries.string(server.connection(), "XA RECOVER") != null;
  }

  private Failure openXa() {
    return Failure.error(
        "An XA transaction is open on %s, and could commit in spite of super_read_only. Have it"
            + " committed or rolled back; XA RECOVER lists the prepared ones.",
        server.address());
  }

  @Override
  public void lift() throws SQLException {
    server.execute("SET GLOBAL read_only = OFF");
    suspended.restore();
  }

  @Override
  public void persist() throws SQLException {
    server.execute("SET PERSIST super_read_only = ON");
  }

  @Override
  public void leave(Progress progress) {
    // The server holds this fence by itself.
  }

  /** The server need not be fenced yet. */
  @Override
  public void loosenFor(Collection<String> sinkUsers) throws SQLException {
    if (!server.is("@@super_read_only")) {
      suspended.suspend(sinkUsers);
      server.execute("SET GLOBAL read_only = ON");
    } else if (!suspended.isComplete(sinkUsers)) {
      suspendBehindLocks(sinkUsers);
    }
    endPrivilegedSessions(List.of());
    server.execute("SET PERSIST read_only = ON, PERSIST super_read_only = OFF");
  }

  /** Table locks stand in for {@code super_read_only}, which must be off to alter an account. */
  private void suspendBehindLocks(Collection<String> sinkUsers) throws SQLException {
    List<TableId> tables =
        Queries.list(
            server.connection(),
            "SELECT TABLE_SCHEMA, TABLE_NAME FROM information_schema.TABLES WHERE TABLE_TYPE ="
                + " 'BASE TABLE' AND TABLE_SCHEMA NOT IN ('mysql', 'performance_schema', 'sys')",
            row -> new TableId(row.getString(1), row.getString(2)));
    endPrivilegedSessions(List.of());
    try (AdminSession locks = server.another()) {

      locks.lock(tables.stream(), "READ");
      server.execute("SET GLOBAL super_read_only = OFF");
      try {
        suspended.suspend(sinkUsers);
      } finally {
        endPrivilegedSessions(List.of(locks.id()));
        server.execute("SET GLOBAL super_read_only = ON");
      }
    }
  }

  /** A session keeps SUPER from its login on. Lockstep's own sessions and replicas' are spared. */
  private void endPrivilegedSessions(List<Long> spared) throws SQLException {
    Set<String> users = suspended.formerUsers();
    for (Client client :
        Client.list(
            server,
            """
            SELECT ID, USER, HOST FROM information_schema.PROCESSLIST
            WHERE ID <> CONNECTION_ID() AND COMMAND NOT IN ('Binlog Dump', 'Binlog Dump GTID', 'Daemon')
              AND
            """
                + Sessions.NOT_OURS)) {
      if (users.contains(client.user()) && !spared.contains(client.id())) {
        Sessions.kill(server.connection(), client.id());
      }
    }
  }
}
