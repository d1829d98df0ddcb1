package dev.lockstep.admin.accounts;

import dev.lockstep.common.table.TableId;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.Set;

/** The grants on a routine, which MySQL drops with it. They are read before it is replaced. */
public final class RoutineGrants {
  private final Connection connection;
  private final Map<AccountName, Set<Grant>> grants;

  private RoutineGrants(Connection connection, Map<AccountName, Set<Grant>> grants) {
    this.connection = connection;
    this.grants = grants;
  }

  public static RoutineGrants read(Connection connection, TableId routine) throws SQLException {
    return new RoutineGrants(connection, GrantTables.onRoutine(connection, routine));
  }

  /** Whether there is nothing to restore, so that the admin needs no grant option. */
  public boolean isEmpty() {
    return grants.isEmpty();
  }

  public void restore() throws SQLException {
    for (Map.Entry<AccountName, Set<Grant>> held : grants.entrySet()) {
      new AccountWriter(connection).give(held.getKey(), held.getValue());
    }
  }
}
