package dev.lockstep.admin.cutover;

import dev.lockstep.admin.connect.Cluster;
import dev.lockstep.admin.objects.Migration;
import dev.lockstep.admin.objects.ObjectDiff;
import dev.lockstep.common.mysql.Deadlocks;
import java.sql.SQLException;

/** What the checks and steps of a cut-over work with, including an admin's session on each side. */
record Move(Cluster cluster, Migration migration, CutoverOptions options, Server old, Server next)
    implements AutoCloseable {
  static Move open(Cluster cluster, Migration migration, CutoverOptions options)
      throws SQLException {
    Server old = Server.old(migration);
    try {
      return new Move(cluster, migration, options, old, Server.next(migration));
    } catch (SQLException | RuntimeException e) {
      old.close();
      throw e;
    }
  }

  ObjectDiff compareObjects() throws SQLException {
    return Deadlocks.retryQuery(
        () -> new ObjectDiff(migration, old.connection(), next.connection()));
  }

  /** Cuts both sessions, which frees their locks. Another thread may call it. */
  @Override
  public void close() {
    old.close();
    next.close();
  }
}
