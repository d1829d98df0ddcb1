package dev.lockstep.admin.cutover;

import dev.lockstep.admin.connect.Cluster;
import dev.lockstep.admin.objects.AdminSession;
import dev.lockstep.admin.objects.Migration;
import dev.lockstep.admin.objects.ObjectDiff;
import java.sql.SQLException;

/** What the checks and steps of a cut-over work with, including an admin's session on each side. */
record Move(
    Cluster cluster,
    Migration migration,
    CutoverOptions options,
    AdminSession old,
    AdminSession next)
    implements AutoCloseable {
  static Move open(Cluster cluster, Migration migration, CutoverOptions options)
      throws SQLException {
    AdminSession old = openOld(migration);
    try {
      String lock = migration.sink().identity().privateName("new");
      return new Move(cluster, migration, options, old, migration.openTarget().holding(lock));
    } catch (SQLException | RuntimeException e) {
      old.close();
      throw e;
    }
  }

  static AdminSession openOld(Migration migration) throws SQLException {
    return migration.openSource().holding(migration.sink().identity().privateName("old"));
  }

  ObjectDiff compareObjects() throws SQLException {
    return new ObjectDiff(migration, old, next);
  }

  /** Cuts both sessions, which frees their locks. Another thread may call it. */
  @Override
  public void close() {
    old.close();
    next.close();
  }
}
