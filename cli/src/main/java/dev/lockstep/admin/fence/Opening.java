package dev.lockstep.admin.fence;

import com.mysql.cj.exceptions.MysqlErrorNumbers;
import dev.lockstep.admin.accounts.SuspendedPrivileges;
import dev.lockstep.admin.check.Check;
import dev.lockstep.admin.objects.AdminGrants;
import dev.lockstep.admin.objects.AdminSession;
import java.sql.SQLException;

/** Lets the application write to a server, whether that was a standby or behind a {@link Fence}. */
public record Opening(AdminSession server) {
  private static final String PERSIST =
      "SET PERSIST super_read_only = OFF, PERSIST read_only = OFF";

  /** Changes nothing. {@code grants} is told what the admin's account needs. */
  public Check check(AdminGrants grants) throws SQLException {
    Check check = new Check("The new side can be opened for writes");
    if (server.is("@@read_only")) {
      grants.global("SYSTEM_VARIABLES_ADMIN", "CONNECTION_ADMIN");
    }
    if (new SuspendedPrivileges(server.connection()).isInForce()) {
      grants.toSuspend();
    }
    if (server.is("@@super_read_only")) {
      check.refuse(
          "%s is super_read_only, so neither a sink nor an admin can write there. Run this on it:"
              + " SET GLOBAL super_read_only = OFF;",
          server.address());
    } else if (grants.has("SELECT") && mayRestartReadOnly(grants)) {
      check.warn(
          "SET PERSIST is denied or may have no effect on %s. If its option file or command line"
              + " sets read_only, take that out, or the application is locked out at the next"
              + " restart.",
          server.address());
    }
    return check;
  }

  private boolean mayRestartReadOnly(AdminGrants grants) throws SQLException {
    boolean mayPersist = server.is("@@read_only") || grants.has("SYSTEM_VARIABLES_ADMIN");
    return !(mayPersist && server.loadsPersistedSettings())
        && server.is(
            "EXISTS (SELECT 1 FROM performance_schema.variables_info WHERE VARIABLE_NAME IN"
                + " ('read_only', 'super_read_only') AND VARIABLE_SOURCE <> 'COMPILED')");
  }

  /** Can run twice. The session must hold no table lock. */
  public void open() throws SQLException {
    if (server.is("@@super_read_only")) {
      server.execute("SET GLOBAL super_read_only = OFF");
    }
    new SuspendedPrivileges(server.connection()).restore();
    try {
      // Only a persisted value overrides an option file, where a former replica has read_only.
      server.execute(PERSIST);
    } catch (SQLException e) {
      if (e.getErrorCode() != MysqlErrorNumbers.ER_SPECIFIC_ACCESS_DENIED_ERROR
          || server.is("@@read_only")) {
        throw e;
      }
    }
  }
}
