package dev.lockstep.admin.fence;

import dev.lockstep.admin.objects.AdminSession;
import dev.lockstep.common.mysql.Queries;
import java.sql.SQLException;
import java.util.List;

/** Somebody else's session on a fenced server. */
record Client(long id, String user, String host) {
  /** Runs a query for the sessions' ids, users and hosts. */
  static List<Client> list(AdminSession server, String query, Object... arguments)
      throws SQLException {
    return Queries.list(
        server.connection(),
        query,
        row -> new Client(row.getLong(1), row.getString(2), row.getString(3)),
        arguments);
  }

  @Override
  public String toString() {
    return "connection " + id + " (" + user + "@" + host + ")";
  }
}
